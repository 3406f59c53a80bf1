"""Which one policy row each claim belongs to."""

from dataclasses import dataclass

import numpy as np

from app.data.columns import Flags, Floats, Positions
from app.data.preparation.calendar import FIRST_DAY, LAST_DAY
from app.data.preparation.keys import first_rows


@dataclass(frozen=True)
class Match:
    row: Positions
    """-1 for a claim that no row covers."""
    has_policy: Flags
    is_ambiguous: Flags


def match_by_key(policy_key: Positions, claim_key: Positions) -> Match:
    """Of several rows with a claim's key, the first."""
    size = int(max(policy_key.max(initial=0), claim_key.max(initial=0))) + 1
    row = first_rows(policy_key, size)[claim_key]
    rows_with_key = np.bincount(policy_key[policy_key >= 0], minlength=size + 1)
    return Match(row, row >= 0, rows_with_key[claim_key] > 1)


def match_by_date(policy_key: Positions, first: Floats, last: Floats, claim_key: Positions, loss: Floats) -> Match:
    """Of several rows that cover a loss, the latest to start, or if that has ended, the last to end.

    Each key has its own stretch of one time line, so a sort does the work however many rows share a key.
    """
    has_policy = match_by_key(policy_key, claim_key).has_policy
    last = np.where(np.isnan(last), LAST_DAY, last)
    rows = np.flatnonzero((policy_key >= 0) & (first <= last) & np.isin(policy_key, claim_key))
    if not len(rows):
        return Match(np.full(len(loss), -1), has_policy, np.zeros(len(loss), dtype=bool))
    stretch = LAST_DAY - FIRST_DAY + 1
    rows = rows[np.argsort(policy_key[rows] * stretch + first[rows], kind="stable")]
    starts, ends = (policy_key[rows] * stretch + days[rows] for days in (first, last))
    moment = claim_key * stretch + loss
    started = np.searchsorted(starts, moment, side="right")
    covering = started - np.searchsorted(np.sort(ends), moment)
    last_to_end = np.maximum.accumulate(np.where(ends == np.maximum.accumulate(ends), np.arange(len(rows)), 0))
    chosen = np.where(ends[started - 1] >= moment, started - 1, last_to_end[started - 1])
    return Match(np.where(covering > 0, rows[chosen], -1), has_policy, covering > 1)

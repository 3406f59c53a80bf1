"""Which rows of a claims file add to the count, and which to the amount."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.data.columns import Flags, Floats, Positions
from app.data.preparation.cover_matching import Match
from app.data.preparation.reconciliation import Reconciliation
from app.data.preparation.recoveries import ROUNDING, net_recoveries
from app.result import Notice, show

Nil = Literal["leave_out", "count"]
Negative = Literal["net", "leave_out", "deduct", "count"]
_NEGATIVE_TREATMENTS: dict[Negative, str] = {
    "net": "Netted against other claims",
    "leave_out": "Left out",
    "deduct": "Deducted, not counted",
    "count": "Counted and deducted",
}
_CONSEQUENCES = {
    "identical": "repeat another row in every column. Check whether they are real",
    "no_policy": "have no policy, so no model prices them",
    "outside_cover": "are not dated within their policy's cover, so no model prices them",
    "ambiguous": "fit several policy rows, and each is given to one. Add a key or the dates to tell the rows apart",
    "no_amount": "have no amount, so their cost is not priced",
    "negative": "are negative",
}


@dataclass(frozen=True)
class ClaimRows:
    """For each row of the claims file."""

    claim: Positions
    """The first row of the same claim."""
    peril: Positions
    match: Match
    is_identical: Flags
    has_amount: Flags

    def by_claim(self, values: Floats | Flags) -> Floats:
        """The total of each row's claim."""
        return np.bincount(self.claim, values)[self.claim].astype(float)


def account_for_matching(
    account: Reconciliation, rows: ClaimRows, *, keeps_identical: bool, has_ids: bool, has_dates: bool
) -> Flags:
    """Gives the rows that are matched."""
    match, treatment = rows.match, "Kept" if keeps_identical else "Left out"
    account.account(
        "identical", "Identical rows", rows.is_identical, treatment, count=keeps_identical, amount=keeps_identical
    )
    live: Flags = ~rows.is_identical | keeps_identical
    if has_ids:
        further = live & (rows.claim != np.arange(len(live)))
        account.account("repeated_id", "Repeated claim id", further, "Added to its claim", count=False, amount=True)
    account.leave_out("no_policy", "No policy", live & ~match.has_policy)
    if has_dates:
        account.leave_out("outside_cover", "Outside cover, or undated", live & match.has_policy & (match.row < 0))
    live &= match.row >= 0
    account.total("matched", "Matched")
    account.account(
        "ambiguous", "Several policy rows", live & match.is_ambiguous, "Given to one row", count=True, amount=True
    )
    return live


def account_for_amounts(account: Reconciliation, rows: ClaimRows, live: Flags, nil: Nil, negative: Negative) -> str:
    """Gives what becomes of the price through negative claims, in words."""
    whole, is_blank = rows.by_claim(account.amount), rows.by_claim(rows.has_amount) == 0
    is_nil = np.abs(whole) <= ROUNDING * rows.by_claim(np.abs(account.amount))
    counts_nil, nil_treatment = nil == "count", "Counted" if nil == "count" else "Left out"
    for code, label, which in (("nil", "Nil", is_nil & ~is_blank), ("no_amount", "No amount", is_blank)):
        account.account(code, label, live & which, nil_treatment, count=counts_nil, amount=False)
    is_negative, treatment = live & ~is_nil & (whole < 0), _NEGATIVE_TREATMENTS[negative]
    account.account(
        "negative", "Negative", is_negative, treatment, count=negative == "count", amount=negative != "leave_out"
    )
    if negative == "leave_out":
        return " Left out, they do not lower the price."
    if negative != "net":
        return " A row's total may be negative, which a model of amounts refuses or filters out."
    if not is_negative.any():
        return ""

    netted = net_recoveries(account.amount, is_negative, rows.match.row, rows.peril)
    share = show(netted.spread_share, "percent")
    account.part("netted_in_policy", "Of which within the policy", -netted.within_policy, "Off its own claims")
    account.part("netted_in_book", "Of which across the book", -netted.spread, f"{share} off all claims")
    is_cancelled = live & ~is_nil & ~is_negative & (rows.by_claim(netted.amount) == 0)
    treatment = "Counted" if counts_nil else "Not counted"
    account.account("cancelled", "Netted to nil", is_cancelled, treatment, count=counts_nil, amount=True)
    account.amount = netted.amount
    rest = f", and the rest takes {share} off all claims" if netted.spread else ""
    return f" They are netted within their policy{rest}, so that models price the net cost."


def notices_of(account: Reconciliation, about_negatives: str) -> list[Notice]:
    return [
        Notice(
            code=f"{code}_claims",
            message=f"Claims worth {show(line['amount'], 'money')} ({show(line['claims'], 'count')} in all) {words}."
            + about_negatives * (code == "negative"),
        )
        for code, words in _CONSEQUENCES.items()
        if (line := account.lines.get(code)) and line["claims"]
    ]

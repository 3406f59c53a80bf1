"""The checks of a dataset's quality. Those that read outcomes never see the test rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.analyses.dataset.subject import Book
from app.data.columns import Flags, Floats, Positions
from app.data.dataset import Dataset
from app.errors import counted, listed

Weight = Literal["serious", "check", "note"]
_FEW_CLAIMS, _FEW_ROWS = 10, 30
# A leap year's cover, counted in years of 365 days, is a little over 1.
_A_YEAR = 1.01
_SIGNS_OF_A_LEAK = ("claim", "pure premium", "known only after")


@dataclass(frozen=True)
class Finding:
    check: str
    weight: Weight
    column: str | None
    what: str
    advice: str
    data: Dataset
    """The rows that were checked."""
    rows: Positions


def findings_of(book: Book) -> list[Finding]:
    checks = (_exposures, _claims, _leaks, _duplicates, _missing, _thin_levels)
    found = [finding for check in checks for finding in check(book) if len(finding.rows)]
    return sorted(found, key=lambda finding: ("serious", "check", "note").index(finding.weight))


def _exposures(book: Book) -> Iterator[Finding]:
    data, column, premium = book.dataset, book.roles.exposure, book.roles.premium
    if premium:
        advice = "Net refunds against their policies. Loss ratios leave these rows out."
        rows = np.flatnonzero(data.numbers(premium) <= 0)
        yield Finding("no_premium", "check", premium, "The premium is zero or negative.", advice, data, rows)
    if not column:
        return
    exposure = data.numbers(column)
    advice = "Net cancellations against their policies, or filter the rows out. A model refuses them."
    rows = np.flatnonzero(exposure < 0)
    yield Finding("negative_exposure", "serious", column, "The exposure is negative.", advice, data, rows)
    advice = "Check the dates of cover. Models leave these rows out."
    yield Finding(
        "zero_exposure", "check", column, "The exposure is zero.", advice, data, np.flatnonzero(exposure == 0)
    )
    # Where long exposures are usual, the rows are groups of policies or terms of several years.
    if len(rows := np.flatnonzero(exposure > _A_YEAR)) < data.rows / 20:
        what = "The exposure is over a year, though nearly every other row's is not."
        advice = "Check the dates of cover, and cap the exposure at 1 if these are errors."
        yield Finding("long_exposure", "check", column, what, advice, data, rows)


def _claims(book: Book) -> Iterator[Finding]:
    data, roles = book.unsealed, book.roles

    def finding(check: str, weight: Weight, column: str, what: str, advice: str, rows: Flags) -> Finding:
        return Finding(check, weight, column, what, advice, data, np.flatnonzero(rows))

    for column in filter(None, (roles.claim_count, roles.claim_amount)):
        advice = "Net recoveries and reversals against their claims, or filter the rows out. A model refuses them."
        yield finding("negative_claims", "serious", column, "The value is negative.", advice, data.numbers(column) < 0)
    if roles.exposure:
        advice = "Restore their exposure. Models leave these rows out, so the claims go unpriced."
        rows = (_claims_of(book) > 0) & ~(data.numbers(roles.exposure) > 0)
        yield finding("claims_without_exposure", "serious", roles.exposure, "Claims have no exposure.", advice, rows)
    if not roles.claim_count:
        return
    count = data.numbers(roles.claim_count)
    advice = "Check that this column is a count, not a frequency. Developed counts may be fractions."
    rows = count > np.floor(count)
    yield finding("fractional_count", "check", roles.claim_count, "The count is a fraction.", advice, rows)
    if roles.claim_amount:
        column = roles.claim_amount
        has_amount = np.abs(data.numbers(column)) > 0
        advice = "Correct the counts. Frequency times severity misses these amounts."
        rows = has_amount & ~(count > 0)
        yield finding("amount_without_claim", "serious", column, "There is an amount but no claim.", advice, rows)
        advice = (
            "If these are nil claims, count them in both frequency and severity or in neither. If open, add reserves."
        )
        rows = ~has_amount & (count > 0)
        yield finding("claim_without_amount", "check", column, "There is a claim but no amount.", advice, rows)


def _claims_of(book: Book) -> Floats:
    data, roles = book.unsealed, book.roles
    claims = np.fmax(data.numbers(roles.claim_count), 0) if roles.claim_count else np.zeros(data.rows)
    return np.fmax(claims, data.numbers(roles.claim_amount) > 0) if roles.claim_amount else claims


def _leaking(book: Book) -> dict[str, str]:
    return {
        column: reason
        for column, reason in book.unfit.items()
        if column not in book.roles.assigned().values() and any(sign in reason for sign in _SIGNS_OF_A_LEAK)
    }


def _leaks(book: Book) -> Iterator[Finding]:
    data, claimed = book.unsealed, _claims_of(book) > 0
    named = (book.roles.claim_count, book.roles.claim_amount, *book.whole_amounts)
    outcomes = [re.sub(r"(_capped|_adjusted|_uncapped)+$", "", name) for name in named if name]
    for column, reason in _leaking(book).items():
        # Such as a peril's claims: nobody takes these for factors.
        if any(f"{column}_".startswith(f"{outcome}_") for outcome in outcomes):
            continue
        rows = np.flatnonzero(claimed if claimed.any() else data.series(column).notna())
        advice = "Keep it out of rating models: it is not known when a policy is priced."
        yield Finding("leak", "check", column, f"The column leaks the outcome. {reason}", advice, data, rows)


def _duplicates(book: Book) -> Iterator[Finding]:
    data, policy = book.dataset, book.roles.policy_id
    distinct = {each.name: each.distinct for each in book.columns if each.name != data.split}

    def repeats(names: list[str], among: Positions) -> Positions:
        # The most varied columns go first, and usually leave few rows to compare in full.
        names = sorted(names, key=lambda name: -distinct[name])
        if distinct[names[0]] == data.rows:
            return among[:0]
        for count in (2, 6):
            among = among[data.subset(among).frame(names[:count]).duplicated(keep=False)]
        return among[data.subset(among).frame(names).duplicated()]

    copies = repeats(list(distinct), np.arange(data.rows))
    advice = (
        "Remove the copies if the extract repeated them."
        + " Without a policy id, they may be alike by chance." * (not policy)
    )
    what = "The row repeats an earlier one in every column."
    yield Finding("duplicate_row", "serious" if policy else "check", None, what, advice, data, copies)
    if policy:
        key = [policy, *book.year_columns[:1]]
        others = data.series(policy).notna().to_numpy(copy=True)
        others[copies] = False
        what = f"The row has the same {' and '.join(key)} as an earlier one."
        advice = "Check that these are changes of cover or separate risks, and that their claims are not counted twice."
        yield Finding("duplicate_policy", "note", policy, what, advice, data, repeats(key, np.flatnonzero(others)))


def _missing(book: Book) -> Iterator[Finding]:
    roles, factors = book.roles, book.factors
    outcomes = {roles.claim_count, roles.claim_amount, *_leaking(book)}
    for column in (each.name for each in book.columns if each.missing):
        data = book.unsealed if column in outcomes else book.dataset
        weight: Weight = "check" if column in factors else "note"
        advice = "Find out why. As a factor, missing is a level of its own: see its one-way."
        if column in (roles.exposure, roles.claim_count, roles.claim_amount, roles.premium):
            weight, advice = (
                "serious",
                "Fill them in, with 0 if empty means none. Rates and models leave these rows out.",
            )
        rows = np.flatnonzero(data.series(column).isna())
        yield Finding("missing", weight, column, "The value is missing.", advice, data, rows)


def _thin_levels(book: Book) -> Iterator[Finding]:
    data, claims = book.unsealed, _claims_of(book)
    least, noun = (_FEW_CLAIMS, "claims") if claims.any() else (_FEW_ROWS, "rows")
    for column in (name for name in book.factors if data.types[name] == "text"):
        coded = data.coded(column)
        rows = np.bincount(coded.codes, minlength=coded.size)
        is_thin = (rows > 0) & ((np.bincount(coded.codes, claims, coded.size) if claims.any() else rows) < least)
        thin = coded.labels(np.flatnonzero(is_thin))
        what = f"Fewer than {least} {noun} in {counted(len(thin), 'level')}: {listed(thin)}."
        advice = "Group them with similar levels before fitting."
        yield Finding("thin_levels", "note", column, what, advice, data, np.flatnonzero(is_thin[coded.codes]))

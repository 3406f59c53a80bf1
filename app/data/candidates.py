"""The columns that must never be proposed as rating factors, because they are not known when a policy is priced."""

import numpy as np
import pandas as pd
lazy from scipy.special import bdtrc

from app.data.column_names import UNKNOWN, ideas_in
from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.data.roles import Roles, role_in_words
from app.data.sampling import sample_of

# Fewer rows than this can agree with an outcome by chance.
_ENOUGH_ROWS = 20
IS_AN_ID = "It is an id."


def unfit_as_factors(dataset: Dataset, roles: Roles) -> dict[str, str]:
    """A reason for each such column, in the dataset's order."""
    sample = sample_of(dataset)
    role_of = {column: role for role, column in roles.assigned().items()}
    claimed = _rows_with_claims(sample, roles)
    originals = _originals(sample, roles)

    def reason_against(name: str) -> str | None:
        if name in role_of:
            return f"It is the {role_in_words(role_of[name])}."
        if name == dataset.split:
            return "It is the split into training and validation rows."
        distinct = sample.series(name).nunique(dropna=False)
        # The sample can miss a rare level.
        if distinct <= 1 and dataset.series(name).nunique(dropna=False) <= 1:
            return "It is the same in every row."
        if _is_id(sample, name, distinct):
            return IS_AN_ID
        if _marks_claims(sample, name, claimed):
            return "It shows which rows had claims."
        for words, original in originals.items():
            if sample.types[name] == "number" and _repeats(sample.numbers(name), original):
                return f"It repeats the {words}."
        return _reason_in_name(sample, name, distinct, roles)

    return {name: reason for name in dataset.types if (reason := reason_against(name))}


def _rows_with_claims(sample: Dataset, roles: Roles) -> Flags:
    claimed = np.zeros(sample.rows, dtype=np.bool_)
    for name in filter(None, (roles.claim_count, roles.claim_amount)):
        claimed |= np.nan_to_num(sample.numbers(name)) != 0
    return claimed


def _originals(sample: Dataset, roles: Roles) -> dict[str, Floats]:
    """What a column might be a copy of."""
    originals = {
        role_in_words(role): sample.numbers(name)
        for role in ("claim_amount", "claim_count", "exposure", "premium")
        if (name := getattr(roles, role))
    }
    for words, total, volume in [
        ("average claim", "claim amount", "claim count"),
        ("claim frequency", "claim count", "exposure"),
        ("pure premium", "claim amount", "exposure"),
    ]:
        if total in originals and volume in originals:
            originals[words] = originals[total] / np.where(originals[volume] > 0, originals[volume], np.nan)
    return originals


def _is_id(sample: Dataset, name: str, distinct: int) -> bool:
    ideas = ideas_in(name)
    if "id" in ideas and ideas <= {"id", "number", "policy", "client", "risk", "claim", "row"}:
        return True
    if distinct < _ENOUGH_ROWS or sample.types[name] == "date":
        return False
    if sample.types[name] == "text":
        return distinct > max(100, sample.rows / 2) or (distinct == sample.rows and bool(ideas - {UNKNOWN}))
    numbers = sample.numbers(name)
    if not (numbers == np.round(numbers)).all():
        return False
    if ideas & {"id", "number", "row"} and ideas <= {"id", "number", "row", "policy", "client", "risk", "claim"}:
        return distinct > sample.rows / 15
    # Sums insured are skewed, and a table with one row for each age is short.
    is_evenly_spread = abs(np.median(numbers) - (numbers.min() + numbers.max()) / 2) < 0.05 * np.ptp(numbers)
    is_in_order = (np.diff(numbers) > 0).all()
    return distinct == sample.rows > 120 and bool(is_in_order or (is_evenly_spread and distinct > 5000))


def _marks_claims(sample: Dataset, name: str, claimed: Flags) -> bool:
    """Whether the column rests at one value, or is empty, except on rows with claims."""
    if not claimed.any() or (~claimed).sum() < _ENOUGH_ROWS:
        return False
    codes, values = sample.series(name).factorize(use_na_sentinel=False)
    resting = int(np.bincount(codes[~claimed]).argmax())
    # In a grouped file the only cells without claims may be those of one thin level.
    if claimed.mean() > 0.5 and not (pd.isna(values[resting]) or values[resting] == 0):
        return False
    marked = codes != resting
    with_claims = (marked & claimed).sum()
    if with_claims == 0 or with_claims < 0.95 * marked.sum():
        return False
    return bool(bdtrc(with_claims - 1, marked.sum(), claimed.mean()) < 1e-4)


def _repeats(numbers: Floats, original: Floats) -> bool:
    """Whether the column is the original, perhaps capped, rescaled, indexed or logged."""
    rows = np.flatnonzero(np.isfinite(numbers) & np.isfinite(original) & (original != 0))
    if len(rows) < _ENOUGH_ROWS:
        return False
    rows = rows[:: 1 + len(rows) // 2000]
    ours, theirs = pd.Series(numbers[rows]), pd.Series(original[rows])
    equal = np.isclose(ours, theirs, rtol=1e-4, atol=0)
    if ours[equal].nunique() > 10 and equal.mean() > 0.25 and (ours <= theirs)[~equal].all():
        return True
    if min(ours.nunique(), theirs.nunique()) <= 10:
        return bool(equal.all() and ours.nunique() > 2)
    return bool(ours.rank().corr(theirs.rank()) > 0.99)


def _reason_in_name(sample: Dataset, name: str, distinct: int, roles: Roles) -> str | None:
    ideas, column_type = ideas_in(name), sample.types[name]
    # A handful of values is how the premium is paid, not how much it is.
    if "premium" in ideas and column_type == "number" and distinct > 12:
        return "It is another premium."
    if "prior" in ideas:
        return None
    if "lapse" in ideas:
        return "It is known only after the period of cover."
    if column_type == "date" and ideas & {"start", "end"} and UNKNOWN not in ideas:
        return "It is a date of the period of cover."
    if ideas & {"claim", "loss"} and "years" not in ideas:
        is_measure = column_type == "number" and ideas & {"count", "number", "amount", "cost", "derived"}
        # Without claims to compare it with, the name is all there is to go on.
        is_unchecked = not (roles.claim_count or roles.claim_amount) and UNKNOWN not in ideas
        if is_measure or is_unchecked:
            return "It is an outcome of claims."
    return None

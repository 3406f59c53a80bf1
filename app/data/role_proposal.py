"""Roles proposed from names and checked against values. A wrong proposal is worse than none, so doubt gives none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from app.data.column_names import UNKNOWN, ideas_in
from app.data.columns import ColumnType, Floats
from app.data.dataset import Dataset
from app.data.roles import Roles
from app.data.sampling import sample_of


class Evidence(IntEnum):
    NONE = 0
    HINT = 1
    """Too little alone: a claim count or amount that its partner must confirm."""
    FAIR = 2
    GOOD = 3
    STRONG = 4


@dataclass
class _Column:
    name: str
    sample: Dataset

    @cached_property
    def ideas(self) -> frozenset[str]:
        return ideas_in(self.name)

    def says(self, any_of: str, besides: str = "") -> bool:
        """Whether the name has one of these ideas, and no other but those allowed besides."""
        wanted = set(any_of.split())
        return bool(self.ideas & wanted) and self.ideas <= wanted.union(besides.split())

    @property
    def type(self) -> ColumnType:
        return self.sample.types[self.name]

    @cached_property
    def numbers(self) -> Floats:
        return np.nan_to_num(self.sample.numbers(self.name))

    @cached_property
    def is_quantity(self) -> bool:
        # Real files have a few negatives: recoveries, refunds and reversals.
        return self.type == "number" and bool((self.numbers > 0).sum() > 3 * (self.numbers < 0).sum())

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.numbers == np.round(self.numbers)).all())

    @cached_property
    def typical(self) -> float:
        return float(np.median(self.numbers[self.numbers > 0]))

    @property
    def is_mostly_zero(self) -> bool:
        return bool((self.numbers == 0).mean() > 0.5)

    @property
    def distinct(self) -> int:
        return self.sample.series(self.name).nunique()


def propose_roles(dataset: Dataset) -> Roles:
    if dataset.rows == 0:
        return Roles()
    sample = sample_of(dataset)
    free = {name: _Column(name, sample) for name in dataset.types if name != dataset.split}

    def weigh(judge: Callable[[_Column], Evidence]) -> dict[str, Evidence]:
        return {name: evidence for name, column in free.items() if (evidence := judge(column))}

    def take(judge: Callable[[_Column], Evidence]) -> str | None:
        name = _clear_best(weigh(judge))
        return None if name is None else free.pop(name).name

    count, amount = _count_and_amount(weigh(_as_claim_count), weigh(_as_claim_amount), free)
    events = [column for column in free.values() if column.name == count or column.says("lapse", "count number")]
    free = {name: column for name, column in free.items() if name not in (count, amount)}
    return Roles(
        claim_count=count,
        claim_amount=amount,
        exposure=take(lambda column: _as_exposure(column, events)),
        premium=take(_as_premium),
        date=take(_as_date),
        policy_id=take(_as_policy_id),
    )


def _clear_best(evidence: Mapping[str, Evidence], at_least: Evidence = Evidence.FAIR) -> str | None:
    """None on a tie, as between the counts of two perils."""
    most = max([at_least, *evidence.values()])
    best = [name for name, each in evidence.items() if each == most]
    return best[0] if len(best) == 1 else None


def _count_and_amount(
    counts: Mapping[str, Evidence], amounts: Mapping[str, Evidence], columns: Mapping[str, _Column]
) -> tuple[str | None, str | None]:
    pairs = [
        (count, amount)
        for count in counts
        for amount in amounts
        if count != amount and _on_same_rows(columns[count], columns[amount], min(counts[count], amounts[amount]))
    ]
    count, amount = _clear_best(counts), _clear_best(amounts)
    if pairs:
        # A peril's own pair must not displace columns that are plainly named as the totals.
        paired_counts = {each: counts[each] for each, _ in pairs}
        if count is None or counts[count] < Evidence.STRONG:
            count = _clear_best(paired_counts, Evidence.HINT)
        if amount is None or amounts[amount] < Evidence.STRONG:
            amount = _clear_best({each: amounts[each] for other, each in pairs if other == count}, Evidence.HINT)
    if count is None or amount is None or (count, amount) in pairs:
        return count, amount
    # They contradict each other, so only a name that leaves no doubt stands.
    return (
        count if counts[count] == Evidence.STRONG or counts[count] > amounts[amount] else None,
        amount if amounts[amount] == Evidence.STRONG and amount != count else None,
    )


def _on_same_rows(count: _Column, amount: _Column, weaker_name: Evidence) -> bool:
    claimed, paid = count.numbers != 0, amount.numbers != 0
    if weaker_name == Evidence.HINT and claimed.mean() > 0.9:
        return False  # Any two full columns agree.
    both = (claimed & paid).sum()
    # Claims closed at nil are common; money without a claim is not.
    return bool(both >= 0.95 * paid.sum() and both >= 0.4 * claimed.sum())


def _as_claim_count(column: _Column) -> Evidence:
    if not column.says("claim loss accident count number", f"years policy {UNKNOWN}"):
        return Evidence.NONE
    if not column.is_quantity or not column.is_whole:
        return Evidence.NONE
    if column.says("count number", "claim loss accident") and column.ideas & {"claim", "loss", "accident"}:
        is_claim_reference = "number" in column.ideas and column.distinct > 0.9 * np.count_nonzero(column.numbers) > 20
        return Evidence.NONE if is_claim_reference and _runs_in_sequence(column) else Evidence.STRONG
    if column.typical >= 100 or "loss" in column.ideas:
        return Evidence.NONE
    if column.numbers.max() == 1 and not column.name.casefold().endswith(("s", "sinistri", "skador")):
        return Evidence.NONE  # "claim" with only 0 and 1 says whether, not how many.
    return Evidence.GOOD if column.says("claim") else Evidence.HINT


def _runs_in_sequence(column: _Column) -> bool:
    """Reference numbers are spread evenly, while the counts of a grouped file are skewed."""
    filled = column.numbers[column.numbers > 0]
    return bool(column.typical - filled.min() > 0.35 * np.ptp(filled))


def _as_claim_amount(column: _Column) -> Evidence:
    if not column.says("claim loss amount cost", f"years policy written current {UNKNOWN}") or not column.is_quantity:
        return Evidence.NONE
    if column.is_whole and column.typical < 20:
        return Evidence.NONE
    if column.says("loss", "claim amount cost") or (column.says("claim", "amount cost") and len(column.ideas) > 1):
        return Evidence.STRONG
    if column.says("claim"):
        is_money = column.typical >= 100 and (column.is_mostly_zero or not column.is_whole)
        return Evidence.GOOD if is_money else Evidence.NONE
    if column.says("amount") or (column.says("cost", "amount") and column.is_mostly_zero):
        return Evidence.FAIR
    return Evidence.HINT


def _as_exposure(column: _Column, events: list[_Column]) -> Evidence:
    if not column.says("exposure duration years volume count", f"earned policy risk number days {UNKNOWN}"):
        return Evidence.NONE
    if not column.is_quantity or column.is_mostly_zero:
        return Evidence.NONE
    if column.says("exposure", "earned years policy risk"):
        return Evidence.STRONG
    if "exposure" in column.ideas:
        return Evidence.GOOD if UNKNOWN not in column.ideas or column.typical <= 1 else Evidence.NONE
    if UNKNOWN in column.ideas or "days" in column.ideas:
        return Evidence.NONE
    # A duration may be how long the customer has stayed. Exposure is parts of a year, or the size of a group.
    if column.ideas & {"duration", "years"} and not column.is_whole and column.typical <= 1.01:
        return Evidence.GOOD
    return Evidence.FAIR if any(_is_size_of_groups(column, each) for each in events) else Evidence.NONE


def _is_size_of_groups(column: _Column, events: _Column) -> bool:
    if not events.is_quantity or events.typical < 2 or min(column.distinct, events.distinct) < 3:
        return False
    return bool(column.numbers.sum() > events.numbers.sum() and np.corrcoef(column.numbers, events.numbers)[0, 1] > 0.5)


def _as_premium(column: _Column) -> Evidence:
    if not column.says("premium", "earned current written amount policy years") or not column.is_quantity:
        return Evidence.NONE
    if column.is_whole and column.numbers.max() <= 12:
        return Evidence.NONE  # A flag or a class, as for a premium brand.
    if "earned" in column.ideas:
        return Evidence.STRONG
    return Evidence.FAIR if "written" in column.ideas else Evidence.GOOD


def _as_date(column: _Column) -> Evidence:
    if column.type != "date":
        return Evidence.NONE
    if column.says("start", "date policy risk exposure"):
        return Evidence.STRONG
    if column.says("date years", "policy exposure"):
        return Evidence.GOOD
    # On a policy file the date of loss is filled only where there is a claim.
    is_loss_date = column.says("claim loss accident", "date")
    return Evidence.FAIR if is_loss_date and column.sample.series(column.name).notna().mean() > 0.9 else Evidence.NONE


def _as_policy_id(column: _Column) -> Evidence:
    if not column.says("policy id", "number") or column.type == "date":
        return Evidence.NONE
    if column.type == "number" and not column.is_whole:
        return Evidence.NONE
    rows = column.sample.rows
    if column.ideas >= {"policy", "id"}:
        return Evidence.STRONG if column.distinct > rows / 100 else Evidence.NONE
    # A policy may have a row for each year, but "policy" with few values is a product, and "policy_nb" a count.
    if column.distinct < min(rows, max(20, rows / 15)):
        return Evidence.NONE
    return Evidence.GOOD if "policy" in column.ideas else Evidence.FAIR

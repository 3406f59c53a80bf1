"""The policies on which a plan's totals are worked out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from scipy import optimize

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.data.filters import Filter
from app.data.preparation.scoring import ScoringSteps
from app.errors import InvalidInput
from app.frozen import Frozen


class BookColumns(Frozen):
    dataset: str
    exposure: str | None = None
    losses: tuple[str, ...] = ()
    """Summed. Whole amounts, not capped ones, so that the plan is held against all that was paid."""
    claim_count: str | None = None
    segment: tuple[Filter, ...] = ()
    """The conditions on rating columns under which the models were fitted. Other rows are no part of the book."""
    counts_claims: bool = False
    """Whether the losses are numbers of claims, as those of a frequency model are."""

    @property
    def losses_name(self) -> str:
        return "claims" if self.counts_claims else "losses"


@dataclass(frozen=True)
class Book:
    data: Dataset
    columns: BookColumns
    preparation: ScoringSteps
    """The steps that made the dataset's columns."""

    def check(self) -> None:
        named = [("exposure", self.columns.exposure), *(("losses", column) for column in self.columns.losses)]
        for field, column in named:
            if column:
                self.data.require_numbers(column, field)
        if self.columns.claim_count:
            self.data.require_numbers(self.columns.claim_count, "claim_count")
        if not self.is_in_segment.any():
            raise InvalidInput("No row is in the book's segment.", "Choose another dataset.", field="dataset")

    @property
    def is_in_segment(self) -> Flags:
        kept = (condition.keeps(self.data, "segment") for condition in self.columns.segment)
        return np.asarray(np.all([np.ones(self.data.rows, dtype=bool), *kept], axis=0))

    @property
    def exposure(self) -> Floats:
        """Zero where it is missing or negative: such a row earns nothing, but its claims still count."""
        column, segment = self.columns.exposure, self.columns.segment
        return self.data.remember(
            ("book exposure", column, segment),
            lambda: np.where(self.is_in_segment, np.fmax(self.data.numbers(column), 0) if column else 1.0, 0),
        )

    @property
    def losses(self) -> Floats:
        return self._sum(*self.columns.losses)

    @property
    def claims(self) -> Floats:
        column = self.columns.claim_count
        return self._sum(column) if column else (self.losses > 0).astype(np.float64)

    def _sum(self, *columns: str) -> Floats:
        def total() -> Floats:
            return np.where(
                self.is_in_segment, sum((np.nan_to_num(self.data.numbers(each)) for each in columns), 0.0), 0
            )

        return self.data.remember(("book total", columns, self.columns.segment), total)


def scale_to_reach(total_at: Callable[[float], float], target: float) -> float:
    """The factor on the base rate that gives this total. Solved for, since minimums, caps and rounding bend it."""
    low, high = np.log(1e-9), np.log(1e9)
    if not total_at(np.exp(low)) < target < total_at(np.exp(high)):
        raise InvalidInput(
            f"No base rate gives a total of {target:,.0f}.",
            "The minimum premium, fixed expense, cap or floor may rule it out.",
        )
    # Usually the total is nearly proportional to the base rate, and a narrow bracket saves most passes.
    guess = np.log(target / total_at(1.0)) if total_at(1.0) > 0 else 0.0
    if total_at(np.exp(guess - 0.1)) < target < total_at(np.exp(guess + 0.1)):
        low, high = guess - 0.1, guess + 0.1
    return float(np.exp(optimize.brentq(lambda log_scale: total_at(np.exp(log_scale)) - target, low, high, xtol=1e-12)))

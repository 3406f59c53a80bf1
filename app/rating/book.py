"""The policies on which a plan's totals are worked out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.frozen import Frozen


class BookColumns(Frozen):
    dataset: str
    exposure: str | None = None
    losses: tuple[str, ...] = ()
    """Summed. Whole amounts, not capped ones, so that the plan is held against all that was paid."""
    claim_count: str | None = None


@dataclass(frozen=True)
class Book:
    data: Dataset
    columns: BookColumns

    def check(self) -> None:
        named = [("exposure", self.columns.exposure), *(("losses", column) for column in self.columns.losses)]
        for field, column in named:
            if column:
                self.data.require_numbers(column, field)

    @property
    def exposure(self) -> Floats:
        """Zero where it is missing or negative: such a row earns nothing, but its claims still count."""
        column = self.columns.exposure
        return self.data.remember(
            ("book exposure", column),
            lambda: np.fmax(self.data.numbers(column), 0) if column else np.ones(self.data.rows),
        )

    @property
    def losses(self) -> Floats:
        def total() -> Floats:
            return sum(
                (np.nan_to_num(self.data.numbers(column)) for column in self.columns.losses), np.zeros(self.data.rows)
            )

        return self.data.remember(("book losses", self.columns.losses), total)

    @property
    def claims(self) -> Floats:
        column = self.columns.claim_count
        return np.nan_to_num(self.data.numbers(column)) if column else (self.losses > 0).astype(np.float64)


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

"""The same policies under two plans."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.rating.book import scale_to_reach
from app.rating.on_book import PlanOnBook
from app.rating.tariff import Tariff


@dataclass(frozen=True)
class Rerating:
    """Its arrays hold only the rows that are compared."""

    proposed: PlanOnBook
    current: PlanOnBook

    @cached_property
    def is_compared(self) -> Flags:
        rows = (self.proposed.book.exposure > 0) & is_rated(self.proposed) & is_rated(self.current)
        if not rows.any():
            cause = f"No row with exposure is rated by both {self.proposed.name} and {self.current.name}."
            raise InvalidInput(cause, "Choose another dataset.", field="dataset")
        return rows

    def kept(self, values: Floats) -> Floats:
        return values if self.is_compared.all() else values[self.is_compared]

    def rows_of(self, plan: PlanOnBook) -> Dataset:
        return plan.data.where(self.is_compared)

    @cached_property
    def exposure(self) -> Floats:
        return self.kept(self.proposed.book.exposure)

    @cached_property
    def before(self) -> Floats:
        return self.kept(self.current.rates) * self.exposure

    @cached_property
    def after(self) -> Floats:
        return self.kept(self.proposed.rates) * self.exposure

    @cached_property
    def change(self) -> Floats:
        # Rounded so that a change of exactly 0% or 10% falls on the same side of an edge in every row.
        return np.round(self.after / self.before - 1, 12)

    @property
    def overall_change(self) -> float:
        return float(self.after.sum() / self.before.sum() - 1)

    def at_scale(self, scale: float) -> Floats:
        """The proposed premiums with the base rate multiplied by this."""
        tariff = self.proposed.plan.selected
        if not isinstance(tariff, Tariff):
            return self.after * scale
        return tariff.pricing.premium(self._loss_cost * scale) * self.exposure

    @cached_property
    def _loss_cost(self) -> Floats:
        return self.kept(self.proposed.loss_cost)


def is_rated(plan: PlanOnBook) -> Flags:
    return np.isfinite(plan.rates) & (plan.rates > 0)


@dataclass(frozen=True)
class Capping:
    """Limits on each policy's change, as shares of its current premium."""

    rerating: Rerating
    cap: float | None
    floor: float | None

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        before = self.rerating.before
        return (
            before * (0 if self.floor is None else 1 + self.floor),
            before * (np.inf if self.cap is None else 1 + self.cap),
        )

    def premiums(self, scale: float = 1.0) -> Floats:
        return np.clip(self.rerating.at_scale(scale), *self.bounds)

    def balancing_scale(self) -> float | None:
        """The factor on the base rate that restores the proposed total. None if the limits rule that out."""
        target = float(self.rerating.after.sum())
        if abs(self.premiums().sum() / target - 1) < 1e-12:
            return 1.0
        try:
            return scale_to_reach(lambda scale: float(self.premiums(scale).sum()), target)
        except InvalidInput:
            return None

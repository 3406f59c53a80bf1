"""The same policies under two plans."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.rating.book import scale_to_reach
from app.rating.limits import ChangeLimits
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

    @property
    def is_against_own_current(self) -> bool:
        return self.current.id == self.proposed.plan.current

    @property
    def intended_total(self) -> float:
        """The proposed total, within the limits that its base rate was solved for."""
        limits = self.proposed.plan.solved_within if self.is_against_own_current else ChangeLimits()
        return float(self.within(limits).sum())

    def within(self, limits: ChangeLimits, scale: float = 1.0) -> Floats:
        """The proposed premiums under these limits, with the base rate multiplied by `scale`."""
        tariff = self.proposed.plan.selected
        if scale == 1 or not isinstance(tariff, Tariff):
            return limits.hold(self.after * scale, self.before)
        return limits.hold(tariff.pricing.premium(self._loss_cost * scale) * self.exposure, self.before)

    def scale_for(self, total: float, limits: ChangeLimits) -> float:
        """The factor on the base rate that gives this total under these limits."""
        if abs(self.within(limits).sum() / total - 1) < 1e-12:
            return 1.0
        return scale_to_reach(lambda scale: float(self.within(limits, scale).sum()), total)

    @cached_property
    def _loss_cost(self) -> Floats:
        return self.kept(self.proposed.loss_cost)


def is_rated(plan: PlanOnBook) -> Flags:
    return np.isfinite(plan.rates) & (plan.rates > 0)

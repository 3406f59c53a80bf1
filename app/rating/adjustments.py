"""The ways in which an actuary adjusts a plan. Each comes to a patch of plain numbers."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationError
from scipy import optimize

from app.data.columns import MISSING, Floats
from app.errors import InvalidInput, invalid_fields, listed, unknown_name
from app.frozen import Frozen
from app.rating.book import scale_to_reach
from app.rating.on_book import PlanOnBook
from app.rating.plan import Patch, TablePatch
from app.rating.tables import RateTable
from app.rating.tariff import Pricing, Tariff
from app.result import show


class _Adjustment(Frozen):
    reason: str = Field(default="", max_length=2000)

    @abstractmethod
    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        """What it changes, and that in words."""


class _TableAdjustment(_Adjustment):
    table: str

    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        tariff = subject.plan.tariff
        placed = tariff.table_named(self.table)
        table = placed.table
        values, words = self.adjust(np.array(table.relativities), table, subject)
        # The base stays at 1, and the base rate takes up the difference.
        base = values[table.base] / table.relativities[table.base]
        patch = TablePatch(relativities=(values / base).tolist(), fallback=table.fallback and table.fallback / base)
        base_rates = {placed.peril: tariff.perils[placed.peril].base_rate * base}
        return Patch(tables={self.table: patch}, base_rates=base_rates), f"{self.table}: {words}"

    @abstractmethod
    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]: ...


class Override(_TableAdjustment):
    kind: Literal["override"] = "override"
    relativities: dict[str, PositiveFloat] = Field(min_length=1)
    """By level."""
    reason: str = Field(min_length=1, max_length=2000)

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        changes = []
        for level, value in self.relativities.items():
            place = table.find(level)
            changes.append(f"{table.labels[place]} from {values[place]:.3f} to {value:.3f}")
            values[place] = value
        return values, f"overrode {listed(changes, 8)}"


class Smooth(_TableAdjustment):
    """Whittaker–Henderson smoothing of the log relativities, in which thin levels move most."""

    kind: Literal["smooth"] = "smooth"
    strength: float = Field(default=1.0, gt=0, le=1e6)

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        count, weight = _ordered_levels(table, subject)
        if count < 3 or count > 1000:
            raise InvalidInput("Smoothing needs between 3 and 1,000 levels in order.", field="table")
        bends = np.diff(np.eye(count), 2, axis=0)
        smooth = np.exp(
            np.linalg.solve(np.diag(weight) + self.strength * bends.T @ bends, weight * np.log(values[:count]))
        )
        values[:count] = smooth * (weight @ values[:count]) / (weight @ smooth)
        return values, f"smoothed with strength {self.strength:g}"


class Monotone(_TableAdjustment):
    """Pools neighbours that run the wrong way, at their exposure-weighted average."""

    kind: Literal["monotone"] = "monotone"
    direction: Literal["increasing", "decreasing"]

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        count, weight = _ordered_levels(table, subject)
        values[:count] = optimize.isotonic_regression(
            values[:count], weights=weight, increasing=self.direction == "increasing"
        ).x
        return values, f"made {self.direction}"


class CapMove(_TableAdjustment):
    """Keeps each relativity within a share of the current plan's."""

    kind: Literal["cap_move"] = "cap_move"
    most: float = Field(ge=0, lt=1)

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        current = _current(values, table, subject)
        return np.clip(
            values, current * (1 - self.most), current * (1 + self.most)
        ), f"kept within {self.most * 100:g}% of current"


class Blend(_TableAdjustment):
    """Z × selected + (1 − Z) × current, where Z is the square root of the level's claims over the standard."""

    kind: Literal["blend"] = "blend"
    full_credibility_claims: PositiveFloat = 1082

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        grouping, current = table.grouping(subject.data), _current(values, table, subject)
        exposure, claims = grouping.totals(subject.book.exposure, subject.book.claims)
        credibility = np.sqrt(np.clip(claims / self.full_credibility_claims, 0, 1))
        # Both sets are first put on the same average, so that the answer does not depend on which level is the base.
        current = current * (exposure @ values) / (exposure @ current)
        words = f"blended toward current, fully credible at {self.full_credibility_claims:,g} claims"
        return credibility * values + (1 - credibility) * current, words


class Fallback(_Adjustment):
    """The relativity for a row that has no level in a table. Without one, such a row is not rated."""

    kind: Literal["fallback"] = "fallback"
    table: str
    relativity: PositiveFloat | None = None

    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        patch = TablePatch(
            relativities=subject.plan.tariff.table_named(self.table).table.relativities, fallback=self.relativity
        )
        outcome = "are not rated" if self.relativity is None else f"take {self.relativity:g}"
        return Patch(tables={self.table: patch}), f"{self.table}: unknown levels {outcome}"


class SetPeril(_Adjustment):
    """A peril's base rate or large-loss loading."""

    kind: Literal["peril"] = "peril"
    peril: str | None = None
    """Needed only if there are several."""
    base_rate: PositiveFloat | None = None
    large_loss_loading: NonNegativeFloat | None = None

    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        names = [peril.name for peril in subject.plan.tariff.perils]
        name = names[0] if self.peril is None and len(names) == 1 else self.peril or ""
        if name not in names:
            raise unknown_name("peril", name, names, "peril")
        place, loading = names.index(name), self.large_loss_loading
        words = [f"base rate {show(self.base_rate)}"] * bool(self.base_rate) + [
            f"large-loss loading {show(loading, 'percent')}"
        ] * (loading is not None)
        if not words:
            raise InvalidInput("Nothing would change.", "Give a base rate or a loading.", field="base_rate")
        patch = Patch(
            base_rates={place: self.base_rate} if self.base_rate else {},
            large_loss_loadings={} if loading is None else {place: loading},
        )
        return patch, f"{name}: {' and '.join(words)}"


class SetPricing(_Adjustment):
    """New values for some of the steps from loss cost to premium."""

    kind: Literal["pricing"] = "pricing"
    changes: dict[str, Any] = Field(default_factory=dict)

    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        old = subject.plan.tariff.pricing
        try:
            new = old.replace(**self.changes)
        except ValidationError as error:
            raise invalid_fields(error) from None
        if new.trend != old.trend and new.trend_source == old.trend_source:
            new = new.replace(trend_source=self.reason[:500])
        changed = [name for name, value in new if value != getattr(old, name) and name != "trend_source"]
        if new == old:
            raise InvalidInput("Nothing would change.", "Change a value first.")
        words = ", ".join(
            f"{str(Pricing.model_fields[name].title).lower()} {getattr(new, name):,.6g}" for name in changed
        )
        return Patch(pricing=new), f"Set {words or 'the source of the trend'}"


class Balance(_Adjustment):
    """Scales the base rates: the loss cost to the book's actual losses, or the premium to the current plan's."""

    kind: Literal["balance"] = "balance"
    to: Literal["losses", "current"]
    change: float = Field(default=0.0, gt=-1, le=100)
    """The overall change wanted, such as 0.05."""

    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        tariff, cost = subject.plan.tariff, subject.loss_cost
        if self.to == "losses":
            actual, modelled = subject.book.losses[~np.isnan(cost)].sum(), subject.total(cost)
            if actual <= 0 or modelled <= 0:
                raise InvalidInput(
                    "The book has no losses to balance to.", "Check its columns on the overview.", field="to"
                )
            scale, aim = actual * (1 + self.change) / modelled, "the book's actual losses"
        else:
            current = subject.required_current().rates
            both = ~np.isnan(cost + current)
            cost, exposure = cost[both], subject.book.exposure[both]
            target = float(current[both] @ exposure) * (1 + self.change)
            scale = scale_to_reach(lambda scale: float(tariff.pricing.premium(cost * scale) @ exposure), target)
            aim = "the current premium"
        by = f" {show(self.change, 'change')}" if self.change else ""
        return _scaled(tariff, scale), f"Balanced to {aim}{by}: base rate × {scale:.4f}"


def _scaled(tariff: Tariff, scale: float) -> Patch:
    return Patch(base_rates={place: peril.base_rate * scale for place, peril in enumerate(tariff.perils)})


def _ordered_levels(table: RateTable, subject: PlanOnBook) -> tuple[int, Floats]:
    """How many levels are in order, which leaves out the missing one, and their exposure over its average."""
    if len(table.axes) > 1:
        raise InvalidInput(
            f"'{table.name}' has two columns, so its cells have no one order.", "Override them.", field="table"
        )
    count = len(table.relativities) - (table.labels[-1] == MISSING)
    exposure = (
        table.grouping(subject.data).total(subject.book.exposure)[:count] if subject.known_book else np.ones(count)
    )
    return count, exposure / (exposure.mean() or 1) + 1e-6


def _current(values: Floats, table: RateTable, subject: PlanOnBook) -> Floats:
    """Where the current plan says nothing, the level stays as it is."""
    current = subject.current_relativities(table) * values[table.base]
    if np.isnan(current).all():
        raise InvalidInput(
            f"The current plan gives no relativities for '{table.name}'.", "Override them.", field="table"
        )
    return np.where(np.isnan(current), values, current)


Adjustment = Annotated[
    Override | Smooth | Monotone | CapMove | Blend | Fallback | SetPeril | SetPricing | Balance,
    Field(discriminator="kind"),
]
ADJUSTMENT_KINDS: dict[str, type[Frozen]] = {
    kind.model_fields["kind"].default: kind for kind in get_args(get_args(Adjustment)[0])
}

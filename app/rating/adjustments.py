"""The ways in which an actuary adjusts a plan. Each comes to a patch of plain numbers."""

from abc import abstractmethod
from math import isclose
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationError
lazy from scipy import optimize

from app.data.columns import MISSING, Flags, Floats
from app.errors import InvalidInput, invalid_fields, listed, unknown_name
from app.frozen import Frozen
from app.rating.current import current_relativities
from app.rating.limits import ChangeLimits
from app.rating.on_book import PlanOnBook
from app.rating.plan import Patch, TablePatch
from app.rating.rerating import Rerating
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

    def _current(self, values: Floats, subject: PlanOnBook) -> Floats:
        """Where the current plan says nothing, the level stays as it is."""
        placed = subject.plan.tariff.table_named(self.table)
        current = current_relativities(subject, placed) * values[placed.table.base]
        if np.isnan(current).all():
            cause = f"The current plan gives no relativities for '{self.table}'."
            raise InvalidInput(cause, "Override them.", field="table")
        return np.where(np.isnan(current), values, current)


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
        ordered, weight = _ordered_levels(table, subject)
        if not 3 <= len(weight) <= 1000:
            raise InvalidInput("Smoothing needs between 3 and 1,000 levels in order.", field="table")
        bends = np.diff(np.eye(len(weight)), 2, axis=0)
        smooth = np.exp(
            np.linalg.solve(np.diag(weight) + self.strength * bends.T @ bends, weight * np.log(values[ordered]))
        )
        values[ordered] = smooth * (weight @ values[ordered]) / (weight @ smooth)
        return values, f"smoothed with strength {self.strength:g}"


class Monotone(_TableAdjustment):
    """Pools neighbours that run the wrong way, at their exposure-weighted average."""

    kind: Literal["monotone"] = "monotone"
    direction: Literal["increasing", "decreasing"]

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        ordered, weight = _ordered_levels(table, subject)
        is_rising = self.direction == "increasing"
        values[ordered] = optimize.isotonic_regression(values[ordered], weights=weight, increasing=is_rising).x
        return values, f"made {self.direction}"


class Flatten(_TableAdjustment):
    """Gives a run of levels their exposure-weighted average, as for the thin end of a curve."""

    kind: Literal["flatten"] = "flatten"
    first: str
    last: str

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        ordered, weight = _ordered_levels(table, subject)
        first, last = sorted(map(table.find, (self.first, self.last)))
        places = np.flatnonzero(ordered)
        run = (places >= first) & (places <= last)
        if run.sum() < 2:
            raise InvalidInput("Flattening needs two or more levels.", "Choose different ends.", field="last")
        values[places[run]] = average = np.average(values[places[run]], weights=weight[run])
        return values, f"flattened {table.labels[first]} to {table.labels[last]} at {average:.3f}"


class CapMove(_TableAdjustment):
    """Keeps each relativity within a share of the current plan's."""

    kind: Literal["cap_move"] = "cap_move"
    most: float = Field(ge=0, lt=1)

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        current = self._current(values, subject)
        return np.clip(
            values, current * (1 - self.most), current * (1 + self.most)
        ), f"kept within {self.most * 100:g}% of current"


class Blend(_TableAdjustment):
    """Z × selected + (1 − Z) × current, where Z is the square root of the level's claims over the standard."""

    kind: Literal["blend"] = "blend"
    full_credibility_claims: PositiveFloat = 1082

    def adjust(self, values: Floats, table: RateTable, subject: PlanOnBook) -> tuple[Floats, str]:
        grouping, current = table.grouping(subject.data), self._current(values, subject)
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
        # A form sends back the values that it showed, to twelve figures.
        new = new.replace(**{name: was for name, was in old if _is_same(was, getattr(new, name))})
        if new.trend != old.trend and new.trend_source == old.trend_source:
            new = new.replace(trend_source=self.reason[:500])
        changed = [name for name, value in new if value != getattr(old, name) and name != "trend_source"]
        if new == old:
            raise InvalidInput("Nothing would change.", "Change a value first.")
        words = ", ".join(_in_words(name, getattr(new, name)) for name in changed)
        return Patch(pricing=new), f"Set {words or 'the source of the trend'}"


class Balance(_Adjustment):
    """Scales the base rates: the loss cost to the book's actual losses, or the premium to the current plan's."""

    kind: Literal["balance"] = "balance"
    to: Literal["losses", "current"]
    change: float = Field(default=0.0, gt=-1, le=100)
    """The overall change wanted, such as 0.05."""

    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        limits = subject.plan.limits if self.to == "current" else ChangeLimits()
        if self.to == "losses":
            cost = subject.loss_cost
            actual, modelled = subject.book.losses[~np.isnan(cost)].sum(), subject.total(cost)
            if actual <= 0 or modelled <= 0:
                raise InvalidInput(
                    "The book has no losses to balance to.", "Check its columns on the overview.", field="to"
                )
            scale, aim = (
                float(actual * (1 + self.change) / modelled),
                f"the book's actual {subject.book.columns.losses_name}",
            )
        else:
            pair = Rerating(subject, subject.required_current())
            scale, aim = pair.scale_for(pair.before.sum() * (1 + self.change), limits), "the current premium"
        by = f" {show(self.change, 'change')}" * bool(self.change) + f", within {limits.in_words}" * limits.are_set
        return _scaled(subject.plan.tariff, scale, limits), f"Balanced to {aim}{by}: base rate × {scale:.4f}"


class SetLimits(ChangeLimits, _Adjustment):
    """A cap and a floor on each policy's change from the current plan. They reach renewals, and not quotes."""

    kind: Literal["limits"] = "limits"
    rebalance: bool = False
    """Also moves the base rate, for quotes too, so that renewals still reach the plan's total."""

    def settle(self, subject: PlanOnBook) -> tuple[Patch, str]:
        if not self.are_set and not subject.plan.limits.are_set:
            raise InvalidInput("Nothing would change.", "Give a cap or a floor.", field="cap")
        words = f"Held renewals within {self.in_words}" if self.are_set else "Removed the cap and floor"
        if not self.rebalance:
            if self.are_set:
                subject.required_current()
            return Patch(limits=self.limits), words
        pair = Rerating(subject, subject.required_current())
        scale = pair.scale_for(pair.intended_total, self.limits)
        patch = _scaled(subject.plan.tariff, scale, self.limits).replace(limits=self.limits)
        return patch, f"{words}, and restored the total: base rate × {scale:.4f}"


def _in_words(item: str, value: float) -> str:
    shown = f"{value * 100:.6g}%" if item in ("variable_expense", "profit") else f"{value:,.6g}"
    return f"{str(Pricing.model_fields[item].title).lower()} {shown}"


def _is_same(old: object, new: object) -> bool:
    return isinstance(old, float) and isinstance(new, float) and isclose(old, new, rel_tol=1e-11)


def _scaled(tariff: Tariff, scale: float, within: ChangeLimits) -> Patch:
    base_rates = {place: peril.base_rate * scale for place, peril in enumerate(tariff.perils)}
    return Patch(base_rates=base_rates, solved_within=within)


def _ordered_levels(table: RateTable, subject: PlanOnBook) -> tuple[Flags, Floats]:
    """Which levels are in order, which leaves out the missing one, and their exposure over its average."""
    if len(table.axes) > 1:
        raise InvalidInput(
            f"'{table.name}' has two columns, so its cells have no one order.", "Override them.", field="table"
        )
    ordered = np.array([label != MISSING for label in table.labels])
    exposure = (table.grouping(subject.data).total(subject.book.exposure) if subject.known_book else 1.0 * ordered)[
        ordered
    ]
    return ordered, exposure / (exposure.mean() or 1) + 1e-6


Adjustment = Annotated[
    Override | Smooth | Monotone | Flatten | CapMove | Blend | Fallback | SetPeril | SetPricing | Balance | SetLimits,
    Field(discriminator="kind"),
]

"""A plan together with its book and the current plan: what adjustments and analyses are given."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.glm.estimation import estimate
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.terms.term import spans_of
from app.rating.book import Book
from app.rating.plan import RatingPlan
from app.rating.tables import RateTable
from app.rating.tariff import Peril, Tariff


@dataclass(frozen=True)
class PlanOnBook:
    id: str
    revision: int
    name: str
    plan: RatingPlan
    known_book: Book | None
    """None if it has none, or the dataset has been deleted."""
    current: "PlanOnBook | None" = None
    """On the same book."""

    @property
    def cache_key(self) -> tuple[str, Hashable]:
        book = self.known_book and self.known_book.columns
        return self.id, (self.revision, book, self.current and self.current.cache_key)

    def choices(self, source: str) -> dict[str, str]:
        return {placed.key: placed.key for placed in self.plan.tariff.tables()}

    @property
    def book(self) -> Book:
        if self.known_book is None:
            raise InvalidInput("This plan has no dataset to work on.", "Choose its book on the overview.", field="book")
        return self.known_book

    def on(self, book: Book) -> "PlanOnBook":
        return replace(self, known_book=book, current=self.current and self.current.on(book))

    @cached_property
    def data(self) -> Dataset:
        """The book's rows, with the columns that the plan needs."""
        return self.plan.prepared(self.book.data)

    @property
    def rates(self) -> Floats:
        return self.book.data.remember(
            ("plan rates", self.id, self.revision), lambda: self.plan.selected.rates(self.data)
        )

    @property
    def loss_cost(self) -> Floats:
        return self.book.data.remember(
            ("plan cost", self.id, self.revision), lambda: self.plan.tariff.loss_cost(self.data)
        )

    def total(self, rates: Floats, rows: Flags | None = None) -> float:
        """Over the rows that have a rate."""
        return float(np.nansum(rates * self.book.exposure, where=True if rows is None else rows))

    def required_current(self) -> "PlanOnBook":
        if self.current is None:
            raise InvalidInput(
                "This plan has no current plan to go by.", "Choose one on the overview.", field="current"
            )
        return self.current

    def current_relativities(self, table: RateTable) -> Floats:
        """The current plan's, at this table's levels and against its base. NaN for a level with no exposure."""
        current = self.required_current()
        if not isinstance(current.plan.selected, Tariff):
            peril = next(each for each in self.plan.tariff.perils if table in each.tables)
            key = ("implied", self.id, peril.name, current.id, self.book.columns)
            implied = self.book.data.remember(key, lambda: self._implied_by_premiums(peril))
            return implied.get(table.columns, np.full(len(table.relativities), np.nan))
        # Each row's relativity on these columns alone, the perils weighted by their cost.
        costs = [peril.loss_cost(current.data) for peril in current.plan.tariff.perils]
        own = np.zeros(self.data.rows)
        for peril, cost in zip(current.plan.tariff.perils, costs, strict=True):
            alike = [each.look_up(current.data) for each in peril.tables if set(each.columns) == set(table.columns)]
            own += np.prod(alike, axis=0) * np.nansum(cost * self.book.exposure)
        weight = np.where(np.isnan(own), 0, self.book.exposure)
        exposure, total = table.grouping(self.data).totals(weight, np.nan_to_num(own) * weight)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(total / exposure / (total[table.base] / exposure[table.base]))

    def _implied_by_premiums(self, peril: Peril) -> dict[tuple[str, ...], Floats]:
        """Premiums come with no tables, so a multiplicative model on this plan's levels recovers them."""
        rates, exposure = self.required_current().rates, self.book.exposure
        axes = [table.axes[0] for table in peril.tables if len(table.axes) == 1]
        usable = ~np.isnan(rates) & (exposure > 0)
        for axis in axes:
            usable &= axis.grouping(self.data).levels() >= 0
        if not usable.any():
            return {}
        rate, weight = rates[usable], exposure[usable]
        rows = Observations(
            self.data.where(usable), rate * weight, weight, rate, weight, rate * weight, None, [], "positive", object()
        )
        found = estimate(rows, Distribution("gamma", "log"), axes)
        values = np.where(np.isin(found.statuses, ("base", "estimated")), np.exp(found.optimum.coefficients), np.nan)
        return {axis.columns: values[span] for axis, span in zip(axes, spans_of(axes), strict=True)}

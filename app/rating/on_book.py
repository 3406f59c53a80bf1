"""A plan together with its book and the current plan: what adjustments and analyses are given."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.rating.book import Book
from app.rating.derived import doubts, with_derived
from app.rating.plan import RatingPlan
from app.result import Notice


@dataclass(frozen=True)
class PlanOnBook:
    id: str
    revision: int
    name: str
    plan: RatingPlan
    known_book: Book | None
    """None if it has none, or the dataset has been deleted."""
    current: PlanOnBook | None = None
    """On the same book."""

    @property
    def cache_key(self) -> tuple[str, Hashable]:
        book = self.known_book and self.known_book.columns
        return self.id, (self.revision, self.name, book, self.current and self.current.cache_key)

    def choices(self, source: str) -> dict[str, str]:
        return {placed.key: placed.key for placed in self.plan.tariff.tables()}

    @property
    def book(self) -> Book:
        if self.known_book is None:
            raise InvalidInput("This plan has no dataset to work on.", "Choose its book on the overview.", field="book")
        return self.known_book

    @cached_property
    def data(self) -> Dataset:
        """The book's rows, with the columns that the plan needs."""
        needed = self.plan.indicated.needed_columns
        return with_derived(self.book.data, self.book.preparation, needed, self.plan.preparation)

    @property
    def doubts(self) -> list[Notice]:
        needed = self.plan.indicated.needed_columns
        return doubts(self.book.preparation, needed, self.plan.preparation, f"that of {self.name}")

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

    def required_current(self) -> PlanOnBook:
        if self.current is None:
            raise InvalidInput(
                "This plan has no current plan to go by.", "Choose one on the overview.", field="current"
            )
        return self.current

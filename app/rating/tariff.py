"""What is charged: for each peril a base rate times tables, then the steps from loss cost to premium."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from app.data.columns import ColumnType, Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput, unknown_name
from app.frozen import Frozen
from app.glm.observations import Offset
from app.rating.tables import RateTable
from app.stats.prediction import Prediction, Remark


class Peril(Frozen):
    name: str
    base_rate: PositiveFloat
    tables: tuple[RateTable, ...] = ()
    offsets: tuple[Offset, ...] = ()
    """Columns that hold a row's own relativity, such as a deductible factor."""
    large_loss_loading: NonNegativeFloat = 0.0
    """The cost above the cap, as a share of the cost below it."""

    def loss_cost(self, data: Dataset) -> Floats:
        cost = np.full(data.rows, self.base_rate * (1 + self.large_loss_loading))
        for table in self.tables:
            cost *= table.look_up(data)
        for offset in self.offsets:
            cost *= multiplier_of(offset, data)
        return cost


def multiplier_of(offset: Offset, data: Dataset) -> Floats:
    """NaN where it is missing or not positive."""
    data.require_numbers(offset.column)
    with np.errstate(over="ignore"):
        values = data.numbers(offset.column) if offset.scale == "multiplier" else np.exp(data.numbers(offset.column))
    return np.where((values > 0) & np.isfinite(values), values, np.nan)


class Pricing(Frozen):
    """Premium = (loss cost × trend + fixed expense) ÷ (1 − variable expense − profit), then the minimum and rounding.

    All are for one unit of exposure.
    """

    trend: PositiveFloat = Field(default=1.0, title="Trend factor")
    trend_source: str = Field(default="", max_length=500, title="Source of the trend")
    fixed_expense: NonNegativeFloat = Field(default=0.0, title="Fixed expense")
    variable_expense: float = Field(default=0.0, ge=0, lt=1, title="Variable expense")
    """A share of premium."""
    profit: float = Field(default=0.0, gt=-1, lt=1, title="Profit")
    """A share of premium."""
    minimum_premium: NonNegativeFloat = Field(default=0.0, title="Minimum premium")
    rounding: NonNegativeFloat = Field(default=0.0, title="Round to")
    """To the nearest multiple of this, halves up. Zero for none."""

    @model_validator(mode="after")
    def _leaves_something_for_claims(self) -> Self:
        if self.variable_expense + self.profit >= 1:
            raise InvalidInput(
                "Expenses and profit take the whole premium.", "Give shares such as 0.15.", field="profit"
            )
        if self.rounding and abs((steps := self.minimum_premium / self.rounding) - round(steps)) > 1e-6:
            cause = "Rounding would take the minimum premium off its value."
            raise InvalidInput(cause, "Make the minimum a multiple of the rounding.", field="minimum_premium")
        return self

    def before_minimum(self, loss_cost: Floats) -> Floats:
        return (loss_cost * self.trend + self.fixed_expense) / (1 - self.variable_expense - self.profit)

    def premium(self, loss_cost: Floats) -> Floats:
        premium = np.maximum(self.before_minimum(loss_cost), self.minimum_premium)
        if not self.rounding:
            return premium
        # The nudge keeps an exact half, which binary fractions can leave just short, rounding up everywhere.
        return np.round(np.floor(premium / self.rounding + 0.5 + 1e-9) * self.rounding, 10)


@dataclass(frozen=True)
class PlacedTable:
    key: str
    """The table's name, after its peril's if there are several."""
    peril: int
    place: int
    table: RateTable


class Tariff(Frozen):
    kind: Literal["tables"] = "tables"
    perils: tuple[Peril, ...] = Field(min_length=1)
    pricing: Pricing = Pricing()
    column_types: dict[str, ColumnType]
    """Of the columns that rating reads."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        keys = [placed.key for placed in self.tables()]
        if len(set(keys)) < len(keys) or len({peril.name for peril in self.perils}) < len(self.perils):
            raise ValueError("Two tables or two perils have the same name")
        if untyped := set(self.needed_columns) - set(self.column_types):
            raise ValueError(f"The column '{min(untyped)}' has no type")
        return self

    @property
    def needed_columns(self) -> list[str]:
        columns = [column for placed in self.tables() for column in placed.table.columns]
        return list(dict.fromkeys(columns + [offset.column for peril in self.perils for offset in peril.offsets]))

    def tables(self) -> list[PlacedTable]:
        return [
            PlacedTable(f"{peril.name}: {table.name}" if len(self.perils) > 1 else table.name, index, place, table)
            for index, peril in enumerate(self.perils)
            for place, table in enumerate(peril.tables)
        ]

    def table_named(self, key: str) -> PlacedTable:
        by_key = {placed.key: placed for placed in self.tables()}
        if key not in by_key:
            raise unknown_name("table", key, by_key, "table")
        return by_key[key]

    def loss_cost(self, data: Dataset) -> Floats:
        """Per unit of exposure, with large losses and before trend. NaN where a row cannot be rated."""
        return np.asarray(sum(peril.loss_cost(data) for peril in self.perils))

    def rates(self, data: Dataset) -> Floats:
        return self.pricing.premium(self.loss_cost(data))

    def predict(self, data: Dataset) -> Prediction:
        rate = self.rates(data)
        unrated = np.flatnonzero(~np.isfinite(rate))
        remarks = []
        for table in (placed.table for placed in self.tables()):
            if table.fallback or len(unrated):
                remarks += table.remarks(data, None if table.fallback else unrated)
        if len(unrated):
            for offset in (offset for peril in self.perils for offset in peril.offsets):
                rows = np.flatnonzero(np.isnan(multiplier_of(offset, data)))
                remarks.append(Remark(rows, f"'{offset.column}' is missing or not positive.", is_error=True))
            remarks.append(Remark(unrated, "The premium is not a finite number.", is_error=True))
        return Prediction(rate, []).with_remarks(remarks)


class PremiumColumn(Frozen):
    """The premiums in a dataset. They can be compared with, but not quoted or adjusted."""

    kind: Literal["premium"] = "premium"
    column: str
    earned_over: str | None = None
    """The exposure column, if the premium is for each row's own period. None if it is per unit of exposure."""

    @property
    def needed_columns(self) -> list[str]:
        return [self.column, *filter(None, [self.earned_over])]

    @property
    def column_types(self) -> dict[str, ColumnType]:
        return dict.fromkeys(self.needed_columns, "number")

    def rates(self, data: Dataset) -> Floats:
        for column in self.needed_columns:
            data.require_numbers(column)
        with np.errstate(divide="ignore", invalid="ignore"):
            rate = data.numbers(self.column) / (data.numbers(self.earned_over) if self.earned_over else 1)
        return np.where((rate > 0) & np.isfinite(rate), rate, np.nan)

"""Bring each year's claims to one level, by a rate of trend and by development factors."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from app.data.column_names import ideas_in
from app.data.columns import Floats, label_of
from app.data.preparation.keys import free_name
from app.data.preparation.large_losses import amount_column
from app.data.preparation.step import JoinedClaims, NewColumn, OtherTables, Outcome, Stage, Step
from app.errors import InvalidInput, listed
from app.frozen import Frozen
from app.result import Result, heading, result_of, show, table_of_columns

_EARLIEST, _LATEST = 1900, 2200


class YearFactor(Frozen):
    year: int = Field(ge=_EARLIEST, le=_LATEST)
    factor: float | None = Field(default=None, gt=0, le=1000)


class TrendAndDevelop(Step):
    """Adds a column of amounts times each year's factor, which takes over the column's role."""

    title: ClassVar[str] = "Trend and develop"
    kind: Literal["trend"] = "trend"
    column: str | None = None
    """The claim amount unless given."""
    year: str
    """A column of years, or of dates."""
    rate: float | None = Field(default=None, gt=-1, lt=1)
    """The trend a year: 0.05 for 5%."""
    to_year: int | None = Field(default=None, ge=_EARLIEST, le=_LATEST)
    factors: tuple[YearFactor, ...] = ()
    """If any year has a factor, every year must. They multiply the trend."""
    name: NewColumn = "claim_amount_adjusted"

    def describe(self) -> str:
        parts = [f"trend of {100 * self.rate:.4g}% a year to {self.to_year}"] if self.rate is not None else []
        parts += ["development factors"] if self._given else []
        return f"Adjust {self.column or 'the claim amount'} by {self.year}: {' and '.join(parts)}"

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        """The rate and the factors are the actuary's to give."""
        column = stage.roles.claim_amount
        named = [
            name for name in stage.frame.columns if stage.data.types[name] == "number" and "years" in ideas_in(name)
        ]
        years = [name for name in named if _EARLIEST <= stage.frame[name].min() <= stage.frame[name].max() <= _LATEST]
        values: dict[str, Any] = {
            "column": column,
            "name": free_name(stage.frame.columns, f"{column or 'amount'}_adjusted"),
        }
        if year := stage.roles.date or next(iter(years), None):
            found = [
                int(each) for each in np.unique(np.floor(stage.data.numbers(year))) if _EARLIEST <= each <= _LATEST
            ]
            values |= {
                "year": year,
                "to_year": max(found, default=None),
                "factors": [{"year": each} for each in found[-30:]],
            }
        return values

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        column = amount_column(stage, self.column)
        stage.data.require_numbers(self.year, "year", or_dates=True)
        year, amounts = np.floor(stage.data.numbers(self.year)), stage.data.numbers(column)
        has_year = (year >= _EARLIEST) & (year <= _LATEST)
        if (lost := ~has_year & (np.abs(amounts) > 0)).any() or not has_year.any():
            raise InvalidInput(
                f"'{self.year}' gives no calendar year for row {lost.argmax() + 1}.",
                "Choose a column of years or dates, or filter out such rows.",
                field="year",
            )
        codes, years = pd.factorize(np.where(has_year, year, np.nan), sort=True)
        factors = self._factors(years)
        factor = np.append(factors, 1)[codes]

        uncapped, claims = dict(stage.uncapped), dict(stage.claims)
        sources = {self.name: column}
        if column in uncapped:
            uncapped[self.name] = f"{self.name}_uncapped"
            sources[uncapped[self.name]] = uncapped[column]
        added = {name: pd.Series(stage.data.numbers(source) * factor) for name, source in sources.items()}
        for name, source in sources.items():
            if single := stage.claims.get(source):
                claims[name] = JoinedClaims(single.row, single.amount * factor[single.row])
        made = replace(stage.with_columns(added), uncapped=uncapped, claims=claims)
        made = made.with_roles(**{role: self.name for role, held in stage.roles.assigned().items() if held == column})
        before = np.bincount(codes + 1, np.nan_to_num(amounts) * stage.is_unsealed, len(years) + 1)[1:].astype(float)
        report = _report(column, years, factors, before, is_split=bool(stage.split))
        return Outcome(made, report, self.replace(column=column, factors=self._given))

    @property
    def _given(self) -> tuple[YearFactor, ...]:
        return tuple(each for each in self.factors if each.factor is not None)

    def _factors(self, years: Floats) -> Floats:
        if self.rate is None and not self._given:
            raise InvalidInput(
                "There is nothing to adjust by.", "Give a rate of trend, factors, or both.", field="rate"
            )
        factors = np.ones(len(years))
        if self.rate is not None:
            if self.to_year is None:
                raise InvalidInput("A trend needs a year to run to.", "Give that year.", field="to_year")
            factors = (1 + self.rate) ** (self.to_year - years)
        if given := {each.year: each.factor for each in self._given}:
            if len(given) < len(self._given):
                raise InvalidInput("A year has two factors.", "Keep one for each year.", field="factors.0.year")
            if absent := [label_of(year) for year in years if year not in given]:
                raise InvalidInput(
                    f"There is no factor for {listed(absent)}.",
                    "Give every year a factor: 1 leaves it as it is.",
                    field="factors.0.year",
                )
            factors = factors * np.array([given[int(year)] for year in years])
        return factors


def _report(column: str, years: Floats, factors: Floats, before: Floats, *, is_split: bool) -> Result:
    columns = {
        heading("year", "Year", "text"): years,
        heading("factor", "Factor", "ratio"): factors,
        heading("before", "Before", "money"): before,
        heading("after", "After", "money"): before * factors,
    }
    totals = f"from {show(float(before.sum()), 'money')} to {show(float(before @ factors), 'money')}"
    conclusion = f"The factors take {column} {totals}{', test rows aside' if is_split else ''}."
    return result_of(conclusion, {}, {"years": table_of_columns("Factors by year", columns)})

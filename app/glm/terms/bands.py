"""A number cut into bands, each with its own relativity."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from app.data.columns import MISSING, CodedColumn, Flags, Floats, Positions, label_of
from app.data.dataset import Dataset
from app.errors import listed
from app.glm.observations import Observations
from app.glm.terms.levels import LevelTerm, LevelTermSpec
from app.glm.terms.ranges import outside_range
from app.glm.terms.term import MOST_PARAMETERS, Term
from app.stats.bands import band_labels, band_of
from app.stats.binning import credible_cuts
from app.stats.prediction import Remark


class Bands(LevelTerm):
    kind: Literal["bands"] = "bands"
    cuts: list[float]
    low: float
    high: float

    def level_of_code(self, coded: CodedColumn) -> Positions:
        band = band_of(coded.numbers(), self.cuts)
        return np.where(band < self.width, band, -1)

    @property
    def is_ordered(self) -> bool:
        return True

    def lower_bounds(self) -> Sequence[float | None]:
        return [None, *self.cuts, None][: self.width]

    def remarks(self, data: Dataset) -> list[Remark]:
        return [*super().remarks(data), *outside_range(data, self.column, self.low, self.high)]

    def stand_in(self, index: int, coefficients: Floats, has_estimate: Flags, is_multiplicative: bool) -> float:
        neighbours = [band for band in range(len(self.cuts) + 1) if has_estimate[band]]
        if index > len(self.cuts) or not neighbours:
            return super().stand_in(index, coefficients, has_estimate, is_multiplicative)
        return float(coefficients[min(neighbours, key=lambda band: (abs(band - index), -self.weights[band]))])

    def stand_in_rule(self) -> str:
        return "the nearest band with claims" + f", or {MISSING} at the average" * (self.levels[-1] == MISSING)


class BandsSpec(LevelTermSpec):
    menu_name = "Bands"
    kind: Literal["bands"] = "bands"
    cuts: tuple[float, ...] | None = Field(default=None, max_length=MOST_PARAMETERS)
    """The lower bound of each band after the first. Unless given, round cuts that keep each band credible."""

    @field_validator("cuts")
    @classmethod
    def _in_order(cls, cuts: tuple[float, ...] | None) -> tuple[float, ...] | None:
        return None if cuts is None else tuple(sorted(set(cuts)))

    def describe(self) -> str:
        return "bands" + (f" cut at {listed(map(label_of, self.cuts), 12)}" if self.cuts else "")

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Bands:
        observations.data.require_numbers(self.column, or_dates=True)
        numbers = observations.data.coded(self.column).numbers()
        weight, _ = observations.totals_by_code(self.column)
        seen = numbers[:-1][weight[:-1] > 0]
        cuts = default_cuts(observations, self.column) if self.cuts is None else list(self.cuts)
        bands = Bands(
            name=self.title,
            column=self.column,
            levels=band_labels(cuts, numbers) + [MISSING] * bool(weight[-1]),
            cuts=cuts,
            low=seen[0] if len(seen) else 0,
            high=seen[-1] if len(seen) else 0,
        )
        return self.with_base(bands, observations)


def default_cuts(observations: Observations, column: str) -> list[float]:
    coded = observations.data.coded(column)
    weight, actual = observations.totals_by_code(column)
    claims = np.bincount(coded.codes[observations.actual != 0], minlength=coded.size).astype(np.float64)
    seen = np.flatnonzero(weight[:-1])
    return credible_cuts(coded.numbers()[seen], weight[seen], claims[seen], actual[seen]) if len(seen) else []

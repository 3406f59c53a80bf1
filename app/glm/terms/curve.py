"""What all smooth terms share: a basis in one number, zero at a typical value, and a coefficient for missing."""

from abc import abstractmethod
from collections.abc import Sequence
from math import floor, log10
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field
lazy from scipy import sparse

from app.data.columns import MISSING, Floats, Positions, label_of
from app.data.dataset import Dataset
from app.errors import InvalidInput, counted, listed
from app.glm.design import CHUNK_ROWS, Block
from app.glm.observations import Observations
from app.glm.terms.levels import unseen
from app.glm.terms.ranges import outside_range
from app.glm.terms.term import ColumnTerm, ColumnTermSpec
from app.stats.binning import round_cuts
from app.stats.prediction import Remark
from app.stats.totals import Grouping, moments
from app.threads import in_parallel

# Past this many distinct values for each basis function, dense columns are cheaper than a lookup.
_CODED_VALUES_PER_COLUMN = 64
_NO_COEFFICIENT = -1
Knots = Annotated[tuple[float, ...], Field(max_length=30), AfterValidator(lambda knots: tuple(sorted(set(knots))))]


class Curve(ColumnTerm):
    low: float
    high: float
    base: float
    """The value at which the relativity is 1."""
    has_missing: bool
    transform: Literal["log"] | None

    @abstractmethod
    def basis(self, positions: Floats) -> Floats:
        """One row for each basis function, on a scale near 1."""

    def position_of(self, numbers: Floats) -> Floats:
        return np.log(numbers) if self.transform else numbers

    @property
    def unit(self) -> str:
        return f"log({self.column})" if self.transform else self.column

    @property
    def degrees(self) -> int:
        return len(self.basis(self.position_of(np.array([self.base]))))

    @property
    def labels(self) -> list[str]:
        return ["curve"] * self.degrees + [MISSING] * self.has_missing

    def rows_at(self, numbers: Floats) -> Floats:
        """The term's columns at these values: one row for each coefficient."""
        missing = np.isnan(numbers)
        held = np.clip(numbers, self.low, self.high)
        held[missing] = self.base
        centred = self.basis(self.position_of(held))
        centred -= self.basis(self.position_of(np.array([self.base])))
        return np.vstack([centred, missing]) if self.has_missing else centred

    def blocks(self, data: Dataset) -> list[Block]:
        return self._coded_blocks(data) or self.dense_blocks(data)

    def _coded_blocks(self, data: Dataset) -> list[Block]:
        """None at all where the column has too many values."""
        most = _CODED_VALUES_PER_COLUMN * self.degrees
        numbers = data.numbers(self.column)
        # The sample saves coding a column that has a value for nearly every row.
        if len(np.unique(numbers[:: len(numbers) // 4096 + 1])) <= most >= data.coded(self.column).size:
            coded = data.coded(self.column)
            return [Block(sparse.csr_array(self.rows_at(coded.numbers()).T), coded.codes, np.arange(coded.size))]
        return []

    def dense_blocks(self, data: Dataset) -> list[Block]:
        def compute() -> Floats:
            numbers, columns = data.numbers(self.column), np.empty((self.width, data.rows))

            def fill(chunk: slice) -> None:
                columns[:, chunk] = self.rows_at(numbers[chunk])

            in_parallel(fill, [slice(start, start + 4 * CHUNK_ROWS) for start in range(0, data.rows, 4 * CHUNK_ROWS)])
            return columns

        columns = data.remember(("curve", self.model_dump_json()), compute)
        return [
            Block(sparse.eye_array(1, self.width, k=index), multiplier=column) for index, column in enumerate(columns)
        ]

    def remarks(self, data: Dataset) -> list[Remark]:
        remarks = outside_range(data, self.column, self.low, self.high)
        if not self.has_missing:
            missing = np.flatnonzero(np.isnan(data.numbers(self.column)))
            remarks.append(Remark(missing, unseen(self.column, MISSING), is_error=True))
        return remarks

    def cells(self, data: Dataset) -> tuple[Grouping, Positions] | None:
        if not self.has_missing:
            return None
        missing = np.isnan(data.numbers(self.column)).view(np.uint8)
        return Grouping(missing, np.arange(2), ["known", MISSING]), np.array([_NO_COEFFICIENT, self.width - 1])

    def stand_in_rule(self) -> str:
        return "the rate of a typical value"

    def per_unit(self) -> dict[str, Floats]:
        """Contrasts of its coefficients that mean something in the user's own units."""
        return {}


class CurveSpec(ColumnTermSpec):
    base: float | None = None
    """The value at which the relativity is 1. Unless given, a round number near the average."""
    transform: Literal["log"] | None = None

    @property
    def in_log(self) -> str:
        return " in its log" if self.transform else ""

    def shared_fields(self, observations: Observations) -> dict[str, Any]:
        known, low, high, mean, spread = self.summary(observations, in_log=False)
        if not known:
            raise InvalidInput(f"'{self.column}' is missing on every row of the fit.", "Drop the term.")
        if self.transform and low <= 0:
            rows = observations.data.row_numbers(np.flatnonzero(observations.data.numbers(self.column) <= 0))
            raise InvalidInput(
                f"'{self.column}' is zero or negative on {counted(len(rows), 'row')} (row {listed(rows[:5])}), "
                "where it has no logarithm.",
                "Use it without the logarithm, or leave those rows out with a filter.",
                suggested_filter={"column": self.column, "op": ">", "value": 0},
            )
        typical = round(mean, -floor(log10(spread)))
        return {
            "name": self.title,
            "control": self.control,
            "column": self.column,
            "transform": self.transform,
            "low": low,
            "high": high,
            "base": min(max(typical if self.base is None else self.base, low), high),
            "has_missing": known < observations.rows,
        }

    def round_knots(self, observations: Observations, pieces: int, skew: float = 1) -> list[float]:
        """Inner knots, at even steps of the share of exposure below them to the power of `skew`."""
        numbers, (weight, _) = observations.data.coded(self.column).numbers(), observations.totals_by_code(self.column)
        seen = np.flatnonzero(weight[:-1])
        if len(seen) <= pieces + 1:
            return list(numbers[seen[1:-1]].tolist())
        return round_cuts(numbers[seen], np.diff(weight[seen].cumsum() ** skew, prepend=0), pieces)

    def summary(self, observations: Observations, *, in_log: bool) -> tuple[int, float, float, float, float]:
        """How many numbers are known; their least, greatest and weighted mean; their standard deviation, or 1 for 0."""

        def compute() -> tuple[int, float, float, float, float]:
            numbers = observations.data.numbers(self.column)
            known, low, high, mean, spread = moments(np.log(numbers) if in_log else numbers, observations.weight)
            return known, low, high, mean, spread if spread > 1e-13 * abs(mean) else 1.0

        return observations.data.remember(("moments", observations.key, self.column, in_log), compute)

    def known_positions(self, observations: Observations) -> tuple[Floats, Floats]:
        numbers = observations.data.numbers(self.column)
        known = ~np.isnan(numbers)
        return np.log(numbers[known]) if self.transform else numbers[known], observations.weight[known]


def in_words(knots: Sequence[float]) -> str:
    return listed(map(label_of, knots), 12)

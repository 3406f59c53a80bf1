"""Sums by level."""

from dataclasses import dataclass

import numpy as np
from numba import njit, types

from app.data.columns import Codes, Floats, Positions


@dataclass(frozen=True)
class Grouping:
    """Which level each row is in: `level_of_code[codes]`, or -1 for none.

    Levels are merged in the small lookup, so regrouping a million rows never touches them.
    """

    codes: Codes
    level_of_code: Positions
    labels: list[str]

    def levels(self) -> Positions:
        return self.level_of_code[self.codes]

    def total(self, values: Floats) -> Floats:
        return self.totals(values, values)[0]

    def totals(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """Two sums by level, for the price of one."""
        by_code = totals_by_code(self.codes, first, second, len(self.level_of_code))
        return self.merge(by_code[0]), self.merge(by_code[1])

    def merge(self, totals_by_code: Floats) -> Floats:
        merged = np.bincount(self.level_of_code + 1, totals_by_code, len(self.labels) + 1)
        return merged[1:].astype(np.float64)


_FLOATS = types.Array(types.float64, 1, "A", readonly=True)
_COLUMN = types.Array(types.float64, 1, "C", readonly=True)
_CODES = [types.Array(code, 1, "C", readonly=True) for code in (types.uint8, types.uint16, types.uint32)]


@njit([(codes, _FLOATS, _FLOATS, types.intp) for codes in _CODES], nogil=True, cache=True)
def totals_by_code(codes: Codes, first: Floats, second: Floats, size: int) -> tuple[Floats, Floats]:
    # With few levels each addition would wait for the one before, so rows take turns among four copies.
    turns = 3 if size < 1000 else 0
    totals = np.zeros((turns + 1, size, 2))
    for row in range(len(codes)):
        totals[row & turns, codes[row], 0] += first[row]
        totals[row & turns, codes[row], 1] += second[row]
    return totals[:, :, 0].sum(axis=0), totals[:, :, 1].sum(axis=0)


@njit([(_COLUMN, _COLUMN)], nogil=True, cache=True, error_model="numpy", fastmath={"reassoc"})
def _mean_and_spread(numbers: Floats, weights: Floats) -> tuple[float, float]:
    weight = total = squares = 0.0
    for row in range(len(numbers)):
        weight, total = weight + weights[row], total + weights[row] * numbers[row]
    mean = total / weight
    for row in range(len(numbers)):
        squares += weights[row] * (numbers[row] - mean) ** 2
    return mean, np.sqrt(squares / weight)


def moments(numbers: Floats, weights: Floats) -> tuple[int, float, float, float, float]:
    """Of the numbers that are not NaN: their count, least, greatest, weighted mean and standard deviation."""
    low, high = float(numbers.min(initial=np.inf)), float(numbers.max(initial=-np.inf))
    if np.isnan(low):
        known = ~np.isnan(numbers)
        return moments(numbers[known], weights[known])
    mean, spread = (low, 0.0) if low == high else _mean_and_spread(*map(np.ascontiguousarray, (numbers, weights)))
    return len(numbers), low, high, mean, spread

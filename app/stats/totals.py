"""Sums by level."""

from dataclasses import dataclass

import numpy as np

from app.data.columns import Codes, Floats, Positions
lazy from app.stats import kernels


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


def totals_by_code(codes: Codes, first: Floats, second: Floats, size: int) -> tuple[Floats, Floats]:
    return kernels.totals_by_code(codes, first, second, size)


def moments(numbers: Floats, weights: Floats) -> tuple[int, float, float, float, float]:
    """Of the numbers that are not NaN: their count, least, greatest, weighted mean and standard deviation."""
    low, high = float(numbers.min(initial=np.inf)), float(numbers.max(initial=-np.inf))
    if np.isnan(low):
        known = ~np.isnan(numbers)
        return moments(numbers[known], weights[known])
    mean, spread = (
        (low, 0.0) if low == high else kernels.mean_and_spread(*map(np.ascontiguousarray, (numbers, weights)))
    )
    return len(numbers), low, high, mean, spread

"""The loops behind `totals`."""

import numpy as np
from numba import njit, types

from app.data.columns import Codes, Floats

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
def mean_and_spread(numbers: Floats, weights: Floats) -> tuple[float, float]:
    weight = total = squares = 0.0
    for row in range(len(numbers)):
        weight, total = weight + weights[row], total + weights[row] * numbers[row]
    mean = total / weight
    for row in range(len(numbers)):
        squares += weights[row] * (numbers[row] - mean) ** 2
    return mean, np.sqrt(squares / weight)

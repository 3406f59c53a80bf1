"""exp() with vector instructions. NumPy has those only on some processors, and on others is far slower."""

import math

import numpy as np
from numba import njit, types

from app.data.columns import Floats

# log(2) in two parts, the first so short that its multiples are exact.
_LOG_2 = 372130559 / 2**29
_REST_OF_LOG_2 = -4.2009150726810846e-11
_TAYLOR = tuple(1 / math.factorial(order) for order in range(13, -1, -1))
# Adding this rounds to a whole number, and leaves that number's exponent field in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_WIDEST = 700


@njit([(types.float64[::1], types.float64, types.float64[::1])], nogil=True, cache=True, fastmath={"contract"})
def exponential(values: Floats, times: float, answers: Floats) -> None:
    """Fills `answers` with exp(times × values), as 2ᵏ exp(r) for a small r."""
    beyond = 0
    for row in range(len(values)):
        value = times * values[row]
        rounded = value * (1 / math.log(2)) + _ROUNDER
        twos = rounded - _ROUNDER
        rest, series = value - twos * _LOG_2 - twos * _REST_OF_LOG_2, 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        answers[row] = series * np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
        beyond += not abs(value) < _WIDEST
    for row in range(len(values) if beyond else 0):
        if not abs(times * values[row]) < _WIDEST:
            answers[row] = np.exp(times * values[row])

"""Evenly spaced round numbers."""

from math import floor, log10

import numpy as np

from app.data.columns import Floats


def grid_of(low: float, high: float, base: float | None = None, most: int = 90) -> Floats:
    """Round values across a range, with its ends and the base."""
    if low == high:
        return np.array([low])
    rough = (high - low) / most
    digits = -floor(log10(rough))
    step = next(size * 10.0**-digits for size in (1, 2, 5, 10) if size * 10.0**-digits >= rough)
    if low == round(low) and high == round(high) and high - low > 3:
        step = max(step, 1)
    inner = (np.arange(np.ceil(low / step), high / step) * step).round(max(digits, 0))
    return np.unique(np.clip([low, *inner, low if base is None else base, high], low, high))

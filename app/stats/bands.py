"""Numbers cut into bands. A band holds its lower bound, and not its upper."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from app.data.columns import Floats, Positions, label_of


def band_of(numbers: Floats, cuts: Sequence[float]) -> Positions:
    """Each number's band. Missing numbers get the one after the last."""
    return np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers, side="right"))


def band_labels(cuts: Sequence[float], numbers: Floats) -> list[str]:
    """Whole numbers read as 25–34; others as 2.5 to <3.5."""
    if not cuts:
        return ["All"]
    known = np.append(numbers[~np.isnan(numbers)], cuts)
    is_whole = bool(np.all(known == np.round(known))) and known.min() >= 0

    def between(lower: float, upper: float) -> str:
        if not is_whole:
            return f"{_bound(lower)} to <{_bound(upper)}"
        return _bound(lower) if upper - lower == 1 else f"{_bound(lower)}–{_bound(upper - 1)}"

    return [f"<{_bound(cuts[0])}", *(between(*pair) for pair in pairwise(cuts)), f"{_bound(cuts[-1])}+"]


def _bound(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10_000 and number == round(number) else label_of(float(number))

"""One sweep of coordinate descent, compiled."""

import numpy as np
from numba import njit

from app.data.columns import Floats


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def sweep(
    dense: Floats, border: Floats, diagonal: Floats, up: Floats, down: Floats, ridge: Floats, x: Floats, slope: Floats
) -> None:
    size, moved = len(dense), np.zeros(len(dense))
    for place in range(len(x)):
        if place >= size:
            for other in range(size):
                slope[place] -= border[place - size, other] * moved[other]
        bend = dense[place, place] if place < size else diagonal[place - size]
        pull = slope[place] + bend * x[place]
        beyond = pull - up[place] if pull > up[place] else pull + down[place] if pull < -down[place] else 0.0
        new = beyond / (bend + ridge[place]) if bend + ridge[place] > 0 else 0.0
        change = new - x[place]
        if change == 0:
            continue
        x[place] = new
        partners = dense[place] if place < size else border[place - size]
        for other in range(size):
            slope[other] -= partners[other] * change
        if place < size:
            moved[place] = change
        else:
            slope[place] -= bend * change

"""Each level's residual experience, shrunk toward its neighbours' and toward the model."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse
lazy from scipy.spatial import KDTree

from app.data.columns import Floats
from app.progress import tracked

_NEIGHBOURS = (4, 8, 16, 32, 64, 128, 256)
# The true spreads of relativities that are tried. A spread s needs a volume of 1 ÷ s² for half credibility.
_SPREADS = np.geomspace(0.005, 1, 16)


@dataclass(frozen=True)
class Residuals:
    """A row for each level and a column for each fold. Under Poisson: actual less expected claims, and expected."""

    excess: Floats
    volume: Floats


@dataclass(frozen=True)
class Credible:
    effect: Floats
    """Each level's relativity to the model, less 1."""
    credibility: Floats
    """The weight of its own experience."""
    neighbours: int


def credible_effects(residuals: Residuals, places: Floats | None, neighbours: int | None) -> Credible:
    """The settings are those that best predict each fold from the others. `places` is NaN where a level has none."""
    placed = 0 if places is None else int(np.isfinite(places).all(axis=1).sum())
    wanted = _NEIGHBOURS if neighbours is None else (neighbours,)
    counts = sorted({min(count, max(placed - 1, 0)) for count in wanted})
    excess, volume = residuals.excess.sum(axis=1), residuals.volume.sum(axis=1)
    other_excess, other_volume = excess[:, None] - residuals.excess, volume[:, None] - residuals.volume
    best, found = -np.inf, None
    for count in tracked(counts, "Weighing the experience"):
        near = _nearness(places, count, len(excess))
        near_excess, near_volume = near @ other_excess, near @ other_volume
        for pooled in _SPREADS[::3] ** -2 if count else [1.0]:
            prior = near_excess / (near_volume + pooled)
            for own in _SPREADS**-2:
                effect = (other_excess + own * prior) / (other_volume + own)
                # The fall in the held-out fold's deviance, to second order.
                gain = float(np.vdot(effect, 2 * residuals.excess - effect * residuals.volume))
                if gain > best:
                    whole = (excess + own * (near @ excess) / (near @ volume + pooled)) / (volume + own)
                    best, found = gain, Credible(whole, volume / (volume + own), count)
    assert found
    return found


def _nearness(places: Floats | None, count: int, size: int) -> sparse.csr_array:
    """Weights that fall from 1 at the level itself, which is left out, toward 0 past its furthest neighbour."""
    if places is None or not count:
        return sparse.csr_array((size, size))
    placed = np.flatnonzero(np.isfinite(places).all(axis=1))
    distance, nearest = KDTree(places[placed]).query(places[placed], count + 1)
    rows, columns = np.repeat(placed, count + 1), placed[nearest].ravel()
    weights = 1 - distance / np.maximum(1.1 * distance[:, -1:], 1e-300)
    return sparse.csr_array((weights.ravel() * (rows != columns), (rows, columns)), shape=(size, size))

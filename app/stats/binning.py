"""Round cuts for a number's bands. A band is [cut, next cut), and each array holds one total per sorted value."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from app.data.columns import Flags, Floats, Positions
from app.stats.round_numbers import roundest_between

_MOST_BODY_BANDS = 8
_MOST_BANDS = 10
# Judged over several possible cuts at both ends, so the bar is higher than for one test.
_DISTINCT_TAIL_Z = 3.0
_DISTINCT_TAIL_RATIO = 1.15
_ENOUGH_CLAIMS_IN_TAIL = 30
_TAIL_SHARES = np.geomspace(0.0005, 0.1, 16)


@dataclass(frozen=True)
class _Edges:
    """The round numbers at which a band may start or end. The first and last stand for the ends of the range."""

    cuts: Floats
    values_below: Positions
    weight_below: Floats
    """In bands: an ideal band weighs 1."""
    awkwardness: Floats

    def total_below(self, totals: Floats) -> Floats:
        return np.append(0, np.add.reduceat(totals, self.values_below[:-1]).cumsum())


def round_cuts(values: Floats, exposure: Floats, bands: int) -> list[float]:
    """Cuts that give about this many bands of similar exposure."""
    values, exposure = _with_exposure(values, exposure)
    if len(values) < 2 or bands < 2:
        return []
    edges = _round_edges(values, exposure, bands)
    exposed = edges.total_below(exposure)
    chosen = _even_bands(edges, _between(exposed) >= exposed[-1] / bands / 20)
    return [float(cut) for cut in edges.cuts[chosen[1:-1]]]


def credible_cuts(values: Floats, exposure: Floats, claims: Floats, response: Floats) -> list[float]:
    """Cuts for a rating factor: bands of similar size with enough claims, and any distinct tail kept apart.

    Only the tails look at the rates. Cuts that chased them everywhere would make noise look significant.
    """
    values, exposure, claims, response = _with_exposure(values, exposure, claims, response)
    total_claims = claims.sum()
    if len(values) < 2 or total_claims <= 0:
        return []
    bands = int(np.clip(round(np.sqrt(total_claims) / 3.5), 2, _MOST_BODY_BANDS))
    enough_claims = float(np.clip(total_claims / bands / 3, 10, 100))
    # Half by claims, which are what make a band credible: few young riders can have most of them.
    edges = _round_edges(values, exposure / exposure.sum() + np.maximum(claims, 0) / total_claims, bands)
    exposed, claimed, responded = (edges.total_below(totals) for totals in (exposure, claims, response))
    chosen = _even_bands(edges, (_between(claimed) >= enough_claims) & (_between(exposed) >= exposed[-1] / 200))

    # A tail may stand out by its frequency, or by a response that is noisier than a count.
    experience = [(claimed, 1.0)]
    if not np.array_equal(claims, response):
        experience.append((responded, _variance_per_claim(exposed, claimed, responded)))
    while len(chosen) <= _MOST_BANDS:
        strength = np.zeros(len(edges.cuts))
        for start, end in (chosen[:2], chosen[-2:]):
            inner = np.arange(start + 1, end)
            thinner_side = np.minimum(claimed[inner] - claimed[start], claimed[end] - claimed[inner])
            inner = inner[thinner_side >= min(enough_claims, _ENOUGH_CLAIMS_IN_TAIL)]
            for totals, variance in experience:
                z = _contrast(start, inner, end, exposed, claimed, totals) / np.sqrt(variance)
                strength[inner] = np.maximum(strength[inner], z)
        # An odd number needs more evidence than a round one.
        strength /= 1 + np.maximum(edges.awkwardness, 0)
        if strength.max() < _DISTINCT_TAIL_Z:
            break
        chosen = sorted([*chosen, int(strength.argmax())])
    return [float(cut) for cut in edges.cuts[chosen[1:-1]]]


def _with_exposure(values: Floats, exposure: Floats, *totals: Floats) -> list[Floats]:
    keep = (exposure > 0) & np.isfinite(values)
    rows = slice(None) if keep.all() else keep
    return [np.asarray(each, dtype=np.float64)[rows] for each in (values, exposure, *totals)]


def _between(total_below: Floats) -> Floats:
    """The total of the band from each edge (row) to each other edge (column)."""
    return total_below - total_below[:, None]


def _weights(volume: Floats, bands: int) -> Floats:
    """Volume in bands. One value cannot be split, so a mass counts as one band and leaves the rest to the others."""
    if len(volume) <= bands:
        return np.ones(len(volume))
    masses = 0
    weights: Floats = volume * (bands / volume.sum())
    while masses < (found := int((weights >= 1).sum())) < bands:
        masses = found
        weights = np.where(weights >= 1, 1, weights * (bands - masses) / weights[weights < 1].sum())
    return np.minimum(weights, 1)


def _round_edges(values: Floats, volume: Floats, bands: int) -> _Edges:
    weights = _weights(volume, bands)
    weight_up_to = weights.cumsum()
    last = len(values) - 1

    def position_at(weight: Floats) -> Positions:
        return np.minimum(np.searchsorted(weight_up_to, weight), last)

    shares = np.concatenate([np.linspace(0, 1, 6 * bands + 1), _TAIL_SHARES, 1 - _TAIL_SHARES])
    masses = np.flatnonzero(weights >= 0.5)
    marks = np.concatenate([position_at(shares * weight_up_to[-1]), masses - 1, masses + 1, [0, last]])
    marked = values[np.unique(marks.clip(0, last))].tolist()
    whole = bool((values == np.round(values)).all())
    cuts, steps = np.array([roundest_between(*pair, whole=whole) for pair in pairwise(marked)]).T
    below = np.searchsorted(values, cuts)
    weight_below = weight_up_to[below - 1]

    # How round a cut must be depends on how wide the bands around it are: 25 suits ages, 25,000 sums insured.
    width = values[position_at(weight_below + 0.5)] - values[position_at(weight_below - 0.5)]
    steps = np.minimum(steps, np.abs(values[[0, -1]]).max())  # The step of zero is infinite.
    awkwardness = np.minimum(0.4 * (np.log(np.maximum(width, steps)) - np.log(steps)), 1.5)
    # A mass at zero usually means "none", which is not merely a small amount.
    for side in (below - 1, below):
        awkwardness[(values[side] == 0) & (weights[side] >= 1)] = -1
    return _Edges(
        cuts=np.r_[-np.inf, cuts, np.inf],
        values_below=np.r_[0, below, len(values)],
        weight_below=np.r_[0, weight_below, weight_up_to[-1]],
        awkwardness=np.r_[0, awkwardness, 0],
    )


def _even_bands(edges: _Edges, allowed: Flags) -> list[int]:
    """The edges, both ends included, that best trade even bands against round cuts: a shortest path."""
    cost = np.where(allowed, (_between(edges.weight_below) - 1) ** 2 + edges.awkwardness, np.inf)
    best = np.zeros(len(cost))
    previous = np.zeros(len(cost), dtype=np.intp)
    for end in range(1, len(cost)):
        through = best[:end] + cost[:end, end]
        # Where no band is allowed this is the first edge, which leaves one band.
        previous[end] = through.argmin()
        best[end] = through[previous[end]]
    chosen = [len(cost) - 1]
    while chosen[-1]:
        chosen.append(int(previous[chosen[-1]]))
    return chosen[::-1]


def _contrast(start: int, inner: Positions, end: int, exposed: Floats, claimed: Floats, totals: Floats) -> Floats:
    """For each cut inside a band, the z of the log ratio of its two sides' rates; 0 if too small to matter."""
    with np.errstate(divide="ignore", invalid="ignore"):
        lower, upper = ((totals[inner] - totals[edge]) / (exposed[inner] - exposed[edge]) for edge in (start, end))
        gap = np.abs(np.log(lower / upper))
    error = np.sqrt(1 / (claimed[inner] - claimed[start]) + 1 / (claimed[end] - claimed[inner]))
    return np.where(np.isfinite(gap) & (gap >= np.log(_DISTINCT_TAIL_RATIO)), gap / error, 0)


def _variance_per_claim(exposed: Floats, claimed: Floats, responded: Floats) -> float:
    """How many times noisier the response is than a Poisson count, from the jumps between neighbouring slices."""
    exposure, claims, response = np.diff(exposed), np.diff(claimed), np.diff(responded)
    usable = (claims > 0) & (response > 0) & (exposure > 0)
    if usable.sum() < 5:
        return np.inf
    jumps = np.diff(np.log(response[usable] / exposure[usable]))
    inverse_claims = 1 / claims[usable]
    # Doubled, because the large losses that make a tail look distinct are missing from most slices.
    return 2 * max(float(np.mean(jumps**2 / (inverse_claims[1:] + inverse_claims[:-1]))), 0.25)

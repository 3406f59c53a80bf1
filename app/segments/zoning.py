"""Levels into zones, for each number of zones that is worth trying."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.data.columns import Floats, Positions
from app.errors import InvalidInput, counted
from app.progress import tracked
from app.segments.clustering import MOST_IN_A_TREE, Linkage, centres_of, cut, k_means, nearest, tree_of

Method = Literal["k_means", Linkage]
_COUNTS = (*range(2, 11), 12, 15, 20)
# A zone that must be in one piece cannot gather like places from all over the map, so more are needed.
_CONTIGUOUS_COUNTS = (*_COUNTS, 25, 30, 40, 50)
_ENOUGH_EXPLAINED = 0.95


@dataclass(frozen=True)
class Zoning:
    zone_of_level: Positions
    """From 0, the lowest risk."""
    effects: Floats
    """Each zone's mean of its levels' credible effects."""
    within: float
    """The share of the levels' variance that is left within zones."""

    @property
    def count(self) -> int:
        return len(self.effects)


def require_room(levels: int, method: Method, is_contiguous: bool) -> None:
    if method != "k_means" and levels > MOST_IN_A_TREE and not (is_contiguous and method == "ward"):
        cause = f"A tree takes at most {MOST_IN_A_TREE:,} levels, and there are {levels:,}."
        raise InvalidInput(cause, "Choose K-means, or contiguous zones by Ward's method.", field="method")


def zonings(
    points: Floats, effect: Floats, volume: Floats, method: Method, places: Floats | None, wanted: int | None
) -> tuple[list[Zoning], Floats | None]:
    """From one zone up, and the tree if there is one. With `places`, each zone is in one piece.

    Only levels with experience form zones, so every zone has training rows. The others join the most like.
    """
    is_placed = np.ones(len(points), bool) if places is None else np.isfinite(places).all(axis=1)
    forming = (volume > 0) & is_placed
    ours, weights = points[forming], volume[forming]
    most = len(np.unique(ours.round(6), axis=0))
    if places is not None and len(ours) < 4:
        raise InvalidInput("Contiguous zones need four levels with coordinates.", "Turn it off.", field="contiguous")
    if wanted and wanted > most:
        cause = f"The experience tells only {counted(most, 'level')} apart."
        raise InvalidInput(cause, "Ask for fewer zones.", field="zones")
    tree = None
    if method != "k_means" and most > 1:
        tree = tree_of(ours, method, None if places is None else places[forming])
    counts = sorted({1, wanted or 1, *(n for n in (_COUNTS if places is None else _CONTIGUOUS_COUNTS) if n <= most)})
    total = float(weights @ np.square(ours - np.average(ours, axis=0, weights=weights)).sum(axis=1))
    found = []
    for count in tracked(counts, "Forming zones"):
        groups = np.zeros(len(ours), np.intp)
        if count > 1:
            groups = k_means(ours, weights, count) if tree is None else cut(tree, count)
        centres = centres_of(ours, weights, groups)
        group_of_level = nearest(centres, points)
        if places is not None:
            group_of_level[is_placed] = groups[nearest(places[forming], places[is_placed])]
        group_of_level[forming] = groups
        effects = centres_of(effect[:, None], volume, group_of_level)[:, 0]
        within = float(weights @ np.square(ours - centres[groups]).sum(axis=1)) / total if count > 1 else 1.0
        found.append(Zoning(np.argsort(np.argsort(effects))[group_of_level], np.sort(effects), within))
    return found, tree


def best_of(tried: list[Zoning], deviances: list[float] | None, dispersion: float) -> Zoning:
    """The lowest validation deviance, among no more zones than it takes to explain nearly all the variance."""
    enough = next((at for at, each in enumerate(tried) if each.within <= 1 - _ENOUGH_EXPLAINED), len(tried) - 1)
    if not deviances:
        return tried[enough]
    best = int(np.argmin(deviances[: enough + 1]))
    # The best of several is a little better by luck, so it pays what AIC charges for one parameter.
    return tried[best if deviances[0] - deviances[best] > 2 * dispersion else 0]

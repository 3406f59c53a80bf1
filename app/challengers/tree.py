"""One tree, grown large and cut back by cost-complexity pruning on the family's deviance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from app import progress
from app.challengers.features import Feature
from app.challengers.growing import FOLDS, PRIOR, TrainingRows, grow, leaves_of
from app.data.columns import Flags, Positions, label_of
from app.frozen import Frozen


class Node(Frozen):
    rule: str
    parent: int | None
    is_leaf: bool
    weight: float
    observed: float
    rate: float


class Subtree(Frozen):
    leaves: int
    complexity: float
    training: float
    cross_validated: float
    """Both are mean deviances."""
    is_chosen: bool


@dataclass(frozen=True)
class _Branch:
    grown: dict[str, Any]
    """As LightGBM describes it."""
    children: list[_Branch]
    leaves: list[int]
    value: float
    deviance: float
    held_deviance: float
    totals: tuple[float, float, float]
    """Weight, actual and expected."""

    def pruned(self, price: float) -> list[_Branch]:
        """The leaves of the smallest subtree that minimises deviance + price × leaves."""
        below = [leaf for child in self.children for leaf in child.pruned(price)]
        return below if below and _deviance(below) + price * (len(below) - 1) < self.deviance else [self]

    def weakest_link(self, price: float) -> float:
        """The next price above this one at which a split is given up."""
        if len(leaves := self.pruned(price)) == 1:
            return np.inf
        own = (self.deviance - _deviance(leaves)) / (len(leaves) - 1)
        return min(own, *(child.weakest_link(price) for child in self.children))


def _deviance(leaves: list[_Branch]) -> float:
    return sum(leaf.deviance for leaf in leaves)


def pruned_tree(
    rows: TrainingRows, depth: int, smallest_leaf: float, complexity: float | None
) -> tuple[Any, list[Node], list[Subtree]]:
    folds = rows.folds()
    trials = [
        _grown(rows, folds == fold, depth, smallest_leaf)[1]
        for fold in progress.tracked(range(FOLDS), "Cross-validating the tree")
    ]
    booster, root = _grown(rows, folds < 0, depth, smallest_leaf)
    prices = [0.0]
    while np.isfinite(price := root.weakest_link(prices[-1])):
        prices.append(max(price, prices[-1]) + 1e-10 * root.deviance)
    # Each subtree is best over a range of prices, and is tried at the geometric middle of it.
    shares = [float(np.sqrt(low * high)) / root.deviance for low, high in pairwise(prices)] + [1.0]
    errors = [
        sum(leaf.held_deviance for trial in trials for leaf in trial.pruned(share * trial.deviance)) for share in shares
    ]
    best = min(zip(errors, shares, strict=True), key=lambda pair: (pair[0], -pair[1]))[1]
    kept = root.pruned((best if complexity is None else complexity) * root.deviance)
    for leaf in kept:
        for grown_leaf in leaf.leaves:
            booster.set_leaf_output(0, grown_leaf, leaf.value)
    weight = root.totals[0]
    path = [
        Subtree(
            leaves=len(leaves := root.pruned(share * root.deviance)),
            complexity=share,
            training=_deviance(leaves) / weight,
            cross_validated=error / weight,
            is_chosen=len(leaves) == len(kept),
        )
        for share, error in zip(shares, errors, strict=True)
    ]
    return booster, _nodes(rows, root, kept), path[::-1]


def _grown(rows: TrainingRows, is_held: Flags, depth: int, smallest_leaf: float) -> tuple[Any, _Branch]:
    booster = rows.booster(depth, smallest_leaf)
    grow(booster, rows.score * ~is_held, rows.information * ~is_held)
    leaf_of_row = leaves_of(booster, rows.matrix, pred_leaf=True).ravel()

    def branch(grown: dict[str, Any]) -> tuple[_Branch, Positions]:
        below = [branch(grown[side]) for side in ("left_child", "right_child") if side in grown]
        leaves = [leaf for child, _ in below for leaf in child.leaves] or [grown.get("leaf_index", 0)]
        inside = np.concatenate([each for _, each in below]) if below else np.flatnonzero(leaf_of_row == leaves[0])
        own, held = inside[~is_held[inside]], inside[is_held[inside]]
        value = float(rows.score[own].sum() / (rows.information[own].sum() + PRIOR))
        rate, held_rate = (rows.loss.averaged(rows.start[each], value) for each in (own, held))
        weight = rows.weight[own]
        totals = float(weight.sum()), float(weight @ rows.observed[own]), float(weight @ rate)
        deviances = rows.deviance(own, rate), rows.deviance(held, held_rate)
        return _Branch(grown, [child for child, _ in below], leaves, value, *deviances, totals), inside

    return booster, branch(booster.dump_model()["tree_info"][0]["tree_structure"])[0]


def _nodes(rows: TrainingRows, root: _Branch, kept: list[_Branch]) -> list[Node]:
    """Each after its parent. `reach` holds the levels that can get to a node, by the place of their factor."""
    nodes: list[Node] = []

    def add(branch: _Branch, rule: str, parent: int | None, reach: Mapping[int, set[int]]) -> None:
        (weight, actual, expected), own = branch.totals, len(nodes)
        is_leaf, observed, rate = any(branch is leaf for leaf in kept), actual / weight, expected / weight
        nodes.append(Node(rule=rule, parent=parent, is_leaf=is_leaf, weight=weight, observed=observed, rate=rate))
        if not is_leaf:
            place = branch.grown["split_feature"]
            sides = _sides(rows.features[place], branch.grown, reach.get(place))
            for child, (words, levels) in zip(branch.children, sides, strict=True):
                add(child, words, own, {**reach, place: levels})

    add(root, "All rows", None, {})
    return nodes


def _sides(feature: Feature, split: dict[str, Any], reach: set[int] | None) -> Iterator[tuple[str, set[int]]]:
    if factor := feature.factor:
        reach, left = reach or set(range(factor.width)), set(map(int, str(split["threshold"]).split("||")))
        for levels in (reach & left, reach - left):
            yield f"{feature.column}: {', '.join(factor.levels[level] for level in sorted(levels))}", levels
    elif not feature.low <= split["threshold"] < feature.high:
        states = ("missing", "known") if split["threshold"] < feature.low else ("known", "missing")
        yield from ((f"{feature.column} is {state}", set()) for state in states)
    else:
        cut = label_of(float(f"{round(split['threshold'], 12):.10g}"))
        for sign, takes_missing in (("≤", split["default_left"]), (">", not split["default_left"])):
            yield f"{feature.column} {sign} {cut}" + " or missing" * (feature.has_missing and takes_missing), set()

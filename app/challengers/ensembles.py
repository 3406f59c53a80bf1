"""Many trees: boosted one after another, or averaged over resamples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from app import progress
from app.challengers.growing import FOLDS, TrainingRows, grow

_PATIENCE = 40
_ROWS_FOR_STOPPING = 250_000


@dataclass(frozen=True)
class Ensemble:
    booster: Any
    trees: int
    errors: list[float]
    """The mean deviance of rows that the trees had not seen, after 0, 1, 2 … trees."""
    level: float = 1.0
    """The training rows' total over the trees' own."""


def boost_until_no_gain(rows: TrainingRows, new_booster: Callable[[], Any], most: int) -> Ensemble:
    """Holds out a fifth of the policies. `trees` is the round at which they did best.

    One fifth of a small book stops at the whim of a few claims, so there several fifths each have their own trees.
    """
    folds, count = rows.folds(), min(max(_ROWS_FOR_STOPPING // len(rows.start), 1), FOLDS)
    helds = [np.flatnonzero(folds == fold) for fold in range(count)]
    boosters, rates = [new_booster() for _ in helds], [rows.start] * count
    weight = float(rows.weight[folds < count].sum())

    def error() -> float:
        return sum(rows.deviance(held, rate[held]) for held, rate in zip(helds, rates, strict=True)) / weight

    errors = [error()]
    while len(errors) <= min(most, int(np.nanargmin(errors)) + _PATIENCE):
        progress.report(len(errors) / (len(errors) + 200) / 2, f"Boosting, round {len(errors):,}")
        for fold, held in enumerate(helds):
            score, information = rows.scores_at(rates[fold])
            score[held] = information[held] = 0
            rates[fold] = rows.loss.boosted(rows.start, grow(boosters[fold], score, information))
        errors.append(error())
    return Ensemble(boosters[0], int(np.nanargmin(errors)), errors)


def boost(rows: TrainingRows, most: int, depth: int, smallest_leaf: float, learning_rate: float) -> Ensemble:
    """Finds the number of rounds, then grows that many on all the training rows, as the GLM had them all."""
    new_booster = partial(rows.booster, depth, smallest_leaf, learning_rate, column_share=0.5)
    stopped, booster, rate = boost_until_no_gain(rows, new_booster, most), new_booster(), rows.start
    for done in range(stopped.trees):
        progress.report(0.5 + done / stopped.trees / 2, "Boosting on all the training rows")
        rate = rows.loss.boosted(rows.start, grow(booster, *rows.scores_at(rate)))
    level = rows.observed @ rows.weight / (rate @ rows.weight) if rows.loss.distribution.link == "log" else 1
    return Ensemble(booster, stopped.trees, stopped.errors, float(level))


def bag(rows: TrainingRows, trees: int, depth: int, smallest_leaf: float, column_share: float) -> Ensemble:
    """Each tree has a bootstrap sample of whole policies. Those left out of it give the out-of-bag error."""
    booster, random = rows.booster(depth, smallest_leaf, column_share=column_share), np.random.default_rng(rows.seed)
    policies = int(rows.policies.max()) + 1
    before, out_total, times_out = np.zeros((3, len(rows.start)))

    def error() -> float:
        # A row that has been in every sample so far keeps its starting rate, so every figure is on the same rows.
        rate = rows.loss.averaged(rows.start, out_total / np.maximum(times_out, 1))
        return rows.loss.deviance(rows.observed, rate, rows.weight) / float(rows.weight.sum())

    errors = [error()]
    for _ in progress.tracked(range(trees), "Growing the trees"):
        drawn = np.bincount(random.integers(policies, size=policies), minlength=policies)[rows.policies]
        after = grow(booster, rows.score * drawn, rows.information * drawn)
        out_total += (after - before) * (drawn == 0)
        times_out += drawn == 0
        before = after
        errors.append(error())
    return Ensemble(booster, trees, errors)

"""LightGBM grows each tree from the scores that it is given, so one path serves every family and every kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import lightgbm

from app.challengers.features import Feature, matrix_of
from app.challengers.loss import Loss
from app.data.columns import Flags, Floats, Positions
from app.errors import InvalidInput
from app.glm.families import Distribution
from app.glm.folds import clusters_of
from app.glm.observations import Observations
from app.threads import CORES

FOLDS = 5
# Information is counted in claims, or their equivalent. Each leaf has this much more at its starting rate, so that
# one with no claims still has a price.
PRIOR = 1.0
_LEAST_IN_A_LEAF = 5.0
_MOST_LEAVES = 256
_ROWS_WORTH_THREADS = 5_000


def leaves_of(booster: Any, matrix: Floats, **more: Any) -> Any:
    return booster.predict(
        matrix, raw_score=True, num_threads=CORES if len(matrix) >= _ROWS_WORTH_THREADS else 1, **more
    )


class TrainingRows:
    """The only rows that growing, stopping and pruning ever see."""

    def __init__(
        self,
        observations: Observations,
        features: Sequence[Feature],
        start: Floats,
        distribution: Distribution,
        policy_id: str | None,
        seed: int,
    ) -> None:
        if not features:
            raise InvalidInput("The trees have no column to split on.", "Add a term, or offer the unused columns.")
        self.policies = clusters_of(observations.data, policy_id)
        if self.policies.max() + 1 < 2 * FOLDS:
            raise InvalidInput(f"Trees need at least {2 * FOLDS} policies among the training rows.", "Use more data.")
        self.observed, self.weight, self.start = observations.rate, observations.weight, start
        if np.allclose(self.observed, start, rtol=1e-9, atol=0):
            raise InvalidInput("The response does not vary about its rate, so there is nothing for trees to explain.")
        self.features, self.seed, self.matrix = features, seed, matrix_of(features, observations.data)
        spread = np.sqrt(np.average((self.observed - start) ** 2, weights=self.weight))
        self.loss = Loss(distribution, float(spread) if distribution.name == "gaussian" else 1.0)
        score, information = self.loss.score_and_information(self.observed, start, self.weight)
        # Over the dispersion, information means the same for counts, amounts and proportions.
        self._scaled_weight = self.weight * information.sum() / np.square(score).sum()
        self.score, self.information = self.scores_at(start)
        self._binning = {"verbosity": -1, "feature_pre_filter": False, "min_data_in_bin": 1, "seed": seed}
        self._binned = lightgbm.Dataset(
            self.matrix,
            np.zeros(len(start)),
            categorical_feature=[place for place, feature in enumerate(features) if feature.factor],
            params=self._binning,
        )

    def scores_at(self, rate: Floats) -> tuple[Floats, Floats]:
        return self.loss.score_and_information(self.observed, rate, self._scaled_weight)

    def deviance(self, rows: Flags | Positions, rate: Floats) -> float:
        return self.loss.deviance(self.observed[rows], rate, self.weight[rows])

    def folds(self) -> Positions:
        """A policy's rows stay together."""
        dealt: Positions = np.random.default_rng(self.seed).permutation(int(self.policies.max()) + 1) % FOLDS
        return dealt[self.policies]

    def booster(self, depth: int, smallest_leaf: float, learning_rate: float = 1, column_share: float = 1) -> Any:
        settings = {
            "objective": "none",
            "max_depth": depth,
            "num_leaves": min(2**depth, _MOST_LEAVES),
            "min_sum_hessian_in_leaf": max(smallest_leaf * self.information.sum(), _LEAST_IN_A_LEAF),
            "min_data_in_leaf": 1,
            "min_data_per_group": 10,
            "lambda_l2": PRIOR,
            "learning_rate": learning_rate,
            "feature_fraction_bynode": column_share,
            # Its threads wait for each other at every split, which crawls when the server has other work.
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise": True,
        }
        return lightgbm.Booster(self._binning | settings, self._binned)


def grow(booster: Any, score: Floats, information: Floats) -> Floats:
    """Adds a tree, and gives each row's total of leaves so far. A row with no information has no say in the tree."""
    booster.update(fobj=lambda *_: (-score, information))
    totals: list[Floats] = []

    def keep(leaves: Floats, _: Any) -> list[Any]:
        totals.append(leaves.copy())
        return []

    # The public way to read the totals that LightGBM has already worked out.
    booster.eval_train(keep)
    return totals[0]

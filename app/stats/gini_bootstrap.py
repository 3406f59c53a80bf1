"""A paired bootstrap of Gini, whose cost hardly grows with the number of rows."""

from collections.abc import Sequence

import numpy as np

from app.cluster import spread
from app.data.columns import Floats, Positions
from app.stats.ranking import Ranking

REPLICATES = 1000
_GROUPS, _BINS, _SEED = 2000, 200, 1


def gini_replicates(
    rankings: Sequence[Ranking], actual: Floats, exposure: Floats, policies: Positions | None = None
) -> list[Floats]:
    """For each ranking of the same rows, its Gini in the same resamples. NaN where a resample has no losses.

    Policies are dealt at random into groups, and the groups are resampled. With each group's totals held in narrow
    bins of the ranking, a resample is a matrix product and nothing is sorted again.

    `policies` numbers each row's policy, whose rows are not independent evidence. Without it each row is a policy.
    """
    random = np.random.default_rng(_SEED)
    policy = np.arange(len(actual)) if policies is None else np.unique(policies, return_inverse=True)[1]
    count = int(policy.max()) + 1
    groups = min(_GROUPS, count)
    group = (random.permutation(count) % groups)[policy]
    draws = random.integers(groups, size=(REPLICATES, groups)) + groups * np.arange(REPLICATES)[:, None]
    counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
    weights: Floats = np.vstack([np.ones(groups), counts], dtype=np.float64)

    def replicates(weights: Floats, ranking: Ranking) -> Floats:
        middle = (ranking.exposure_share[1:] + ranking.exposure_share[:-1]) / 2
        cell = group * _BINS + np.minimum(middle * _BINS, _BINS - 1).astype(np.intp)[ranking.pool_of_row]
        losses, volume = (
            weights @ np.bincount(cell, values, groups * _BINS).reshape(groups, _BINS) for values in (actual, exposure)
        )
        area = (volume * (losses.cumsum(axis=1) - losses / 2)).sum(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            gini = 1 - 2 * area / (losses.sum(axis=1) * volume.sum(axis=1))
        # The first row is the sample itself, which gives the little that binning loses.
        return np.asarray(gini[1:] - gini[0] + ranking.gini(actual))

    return spread(replicates, weights, rankings, "Resampling the policies")

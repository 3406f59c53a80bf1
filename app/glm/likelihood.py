"""The log-likelihood at the maximum-likelihood dispersion, and the criteria built on it."""

from dataclasses import dataclass
from math import ceil, exp, log
from typing import Any

import numpy as np
lazy from scipy import optimize

from app.data.columns import Floats
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.working import working_rows


@dataclass(frozen=True)
class Criteria:
    log_likelihood: float
    aic: float
    bic: float


def criteria(
    observations: Observations, distribution: Distribution, deviance: float, parameters: int
) -> Criteria | None:
    """None for a quasi family. An estimated dispersion, power or alpha counts as a parameter."""
    if not distribution.family.has_likelihood or not (deviance or distribution.family.fixed_dispersion):
        return None
    found = log_likelihood(observations, distribution, deviance)
    count = parameters + (not distribution.family.fixed_dispersion) + distribution.is_shape_estimated
    return Criteria(found, 2 * count - 2 * found, log(observations.rows) * count - 2 * found)


def log_likelihood(observations: Observations, distribution: Distribution, deviance: float) -> float:
    """The saturated model's, less half the scaled deviance. So a refit on the same rows needs no pass over them."""
    family = distribution.build()
    key = ("saturated", observations.key, distribution)
    if distribution.family.fixed_dispersion:
        return observations.data.remember(key, lambda: _saturated_counts(observations, distribution)) - deviance / 2
    if distribution.name in ("gaussian", "lognormal"):
        at_one = observations.data.remember(key, lambda: _saturated_normal(observations, distribution))
        return at_one - observations.rows / 2 * (log(deviance / observations.rows) + 1)
    saturated = observations.data.remember(key, lambda: _Saturated.of(observations, family.variance.power))
    guess = log(deviance / saturated.counts.sum())
    best = optimize.minimize_scalar(
        lambda log_dispersion: deviance / 2 / exp(log_dispersion) - saturated.at(family, log_dispersion),
        bounds=(guess - 5, guess + 3),
        method="bounded",
        options={"xatol": 1e-6},
    )
    return float(-best.fun)


def _saturated_counts(observations: Observations, distribution: Distribution) -> float:
    """A row with no events adds nothing."""
    family = distribution.build()
    rows = observations.data.remember(("events", observations.key), lambda: np.flatnonzero(observations.actual))
    if distribution.name == "binomial":
        family.n = observations.weight[rows]
        return float(family.loglike(observations.rate[rows], np.minimum(observations.rate[rows], 1 - 1e-15)))
    if distribution.name == "poisson":
        return float(family.loglike(observations.actual[rows], observations.actual[rows]))
    working = working_rows(observations, distribution)
    counts, place = np.unique(working.response[rows], return_inverse=True)
    return float(family.loglike(counts, counts, np.bincount(place, working.weight[rows])))


def _saturated_normal(observations: Observations, distribution: Distribution) -> float:
    """At a dispersion of 1. The lognormal's is of the amounts, not their logs, so that it compares with Gamma's."""
    working = working_rows(observations, distribution)
    found = distribution.build().loglike(working.response, working.response, working.weight)
    return float(found - (working.response.sum() if distribution.name == "lognormal" else 0))


@dataclass(frozen=True)
class _Saturated:
    """The saturated log-likelihood of a family whose variance is a power of its mean.

    Such a family is closed under scaling, so a positive row's density is that of y = μ = 1 at a dispersion scaled
    by y^(power-2) / weight, divided by y. A zero adds nothing. Rows are pooled on a fine grid of that scale,
    because Tweedie's density takes microseconds a row.
    """

    log_scales: Floats
    counts: Floats
    constant: float

    @staticmethod
    def of(observations: Observations, power: float) -> _Saturated:
        positive = np.flatnonzero(observations.rate > 0)
        log_rate = np.log(observations.rate[positive])
        log_scales = (power - 2) * log_rate - np.log(observations.weight[positive])
        # The density ripples as the power nears 1.
        return _Saturated(*_on_grid(log_scales, min(0.025, (power - 1) / 20)), -float(log_rate.sum()))

    def at(self, family: Any, log_dispersion: float) -> float:
        ones = np.ones_like(self.log_scales)
        densities = family.loglike_obs(ones, ones, scale=np.exp(self.log_scales + log_dispersion))
        return float(self.counts @ densities) + self.constant


def _on_grid(points: Floats, step: float) -> tuple[Floats, Floats]:
    """Nodes, and weights by cubic interpolation, at which any smooth function sums as it does over the points."""
    first = points.min() - 1.5 * step
    size = ceil((points.max() - first) / step) + 3
    if size >= len(points):
        return points, np.ones_like(points)
    place, t = np.divmod((points - first) / step, 1)
    shares = (-t * (t - 1) * (t - 2) / 6, (t * t - 1) * (t - 2) / 2, -t * (t + 1) * (t - 2) / 2, t * (t * t - 1) / 6)
    below = place.astype(np.intp) - 1
    weights = np.sum([np.bincount(below + node, share, size) for node, share in enumerate(shares)], axis=0)
    used = np.flatnonzero(weights)
    return first + step * used, weights[used]

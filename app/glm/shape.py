"""The Tweedie power and the negative binomial alpha, by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp, log

import numpy as np
lazy from scipy import optimize

from app.data.columns import Floats
from app.errors import FitFailed, InvalidInput
from app.glm.estimation import estimate
from app.glm.evaluation import Evaluation
from app.glm.families import Distribution
from app.glm.likelihood import log_likelihood
from app.glm.observations import Observations
from app.glm.terms.term import Term
from app.progress import report

# Nearer to 1, the likelihood has a peak wherever the amounts happen to share a divisor.
POWER_RANGE = (1.02, 1.98)
_ALPHA_RANGE = (1e-6, 1e4)
_MOST_ROUNDS = 50
# A typical response of more whole units than this is as good as continuous.
_FEW_UNITS = 10


class PowerProfile:
    """The log-likelihood at any power, the coefficients and the dispersion refitted. Each fit starts from the last."""

    def __init__(self, observations: Observations, terms: Sequence[Term], start: Floats | None) -> None:
        _refuse_counts(observations)
        self._observations, self._terms = observations, terms
        self.coefficients = start
        self.seen: dict[float, float] = {}

    def __call__(self, power: float) -> float:
        if power not in self.seen:
            report(min(len(self.seen) / 14, 0.95), "Refitting at other powers")
            distribution = Distribution("tweedie", "log", float(power))
            found = estimate(self._observations, distribution, self._terms, self.coefficients, for_deviance_only=True)
            self.coefficients = found.optimum.coefficients
            self.seen[power] = log_likelihood(self._observations, distribution, found.optimum.deviance)
        return self.seen[power]

    def best(self) -> float:
        found = optimize.minimize_scalar(lambda power: -self(power), bounds=POWER_RANGE, options={"xatol": 2e-4})
        return float(found.x)


def _refuse_counts(observations: Observations) -> None:
    """As the power nears 1 the density piles up on multiples of one amount, so on counts it rises without end."""
    positive = observations.actual[observations.actual > 0]
    units = positive / positive.min()
    if np.allclose(units, units.round(), rtol=1e-9) and np.median(units) <= _FEW_UNITS:
        raise InvalidInput(
            f"The response is a count, in multiples of {positive.min():g}, so no Tweedie power is the likeliest.",
            "Use the quasi-Poisson or negative binomial family, or give the power a value.",
            field="power",
        )


def estimate_alpha(
    observations: Observations, terms: Sequence[Term], start: Floats | None, guess: float
) -> tuple[float, Floats]:
    """By turns with the coefficients, which are nearly independent of it. Also returns those."""
    alpha = guess
    for _ in range(_MOST_ROUNDS):
        report(0, "Estimating alpha")
        distribution = Distribution("negative_binomial", "log", alpha)
        optimum = estimate(observations, distribution, terms, start, for_deviance_only=True).optimum
        start, previous = optimum.coefficients, alpha
        alpha = _best_alpha(observations, distribution, optimum.evaluation)
        if abs(alpha - previous) <= 1e-4 * alpha:
            return alpha, start
    raise FitFailed("The estimate of alpha did not settle.", "Give alpha a value, or use quasi-Poisson.")


def _best_alpha(observations: Observations, distribution: Distribution, fit: Evaluation) -> float:
    counts, mean, weight = fit.glm.endog, fit.mean, fit.glm.weight
    by_moments = weight @ ((counts - mean) ** 2 - counts) / (weight @ mean**2)
    # This is also the sign of the likelihood's slope at zero.
    if by_moments <= 0:
        return 0.0

    def minus_log_likelihood(log_alpha: float) -> float:
        trial = replace(distribution, shape=exp(np.clip(log_alpha, *np.log(_ALPHA_RANGE))))
        family = trial.build()
        deviance = fit.glm.design.sum_over_chunks(lambda at: family.deviance(counts[at], mean[at], weight[at]))
        return -log_likelihood(observations, trial, deviance)

    centre = log(np.clip(distribution.shape or by_moments, *_ALPHA_RANGE))
    width = 0.01 if distribution.shape else 0.2
    best = optimize.minimize_scalar(lambda step: minus_log_likelihood(centre + step - 10), (10, 10 + width), tol=1e-6)
    alpha = exp(min(centre + best.x - 10, log(_ALPHA_RANGE[1])))
    return alpha if alpha > _ALPHA_RANGE[0] else 0.0

"""95% limits for the true mean of observed totals, given the mean and variance that a model expects of each."""

import numpy as np
lazy from scipy import special

from app.data.columns import Floats

Limits = tuple[Floats, Floats]


def count_limits(actual: Floats, expected: Floats, variance: Floats) -> Limits:
    """Garwood's exact Poisson limits, in units of the variance per unit of mean."""
    unit = variance / expected
    lower, upper = special.gammaincinv(actual / unit, 0.025), special.gammaincinv(actual / unit + 1, 0.975)
    return np.where(actual > 0, lower * unit, 0.0), upper * unit


def amount_limits(actual: Floats, expected: Floats, variance: Floats) -> Limits:
    """Exact for a Gamma total."""
    shape = expected**2 / variance
    return actual * shape / special.gammaincinv(shape, 0.975), actual * shape / special.gammaincinv(shape, 0.025)


def event_limits(actual: Floats, expected: Floats, variance: Floats, trials: Floats) -> Limits:
    """Clopper and Pearson's, on the number of equal trials that would be as precise."""
    scale = expected * (1 - expected / trials) / variance
    events, others = actual * scale, (trials - actual) * scale
    lower = np.where(events > 0, special.betaincinv(events, others + 1, 0.025), 0.0)
    upper = np.where(others > 0, special.betaincinv(events + 1, others, 0.975), 1.0)
    return lower * trials, upper * trials


def normal_limits(actual: Floats, variance: Floats) -> Limits:
    margin = special.ndtri(0.975) * np.sqrt(variance)
    return actual - margin, actual + margin

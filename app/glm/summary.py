"""The statistics and the covariance of a finished fit."""

import numpy as np
lazy from scipy import linalg

from app.data.columns import Floats
from app.errors import FitFailed, counted
from app.glm.estimation import Estimate, estimate
from app.glm.families import Distribution
from app.glm.fitted import FitSummary
from app.glm.observations import Observations
from app.glm.working import working_rows


def summarise(observations: Observations, distribution: Distribution, found: Estimate) -> FitSummary:
    df_residual = observations.rows - found.parameters
    is_fixed = distribution.family.fixed_dispersion
    if df_residual < 1 and not is_fixed:
        raise FitFailed(
            f"With {counted(found.parameters, 'parameter')} for {counted(observations.rows, 'row')}, "
            "nothing is left from which to estimate the dispersion.",
            "Drop a term or group levels.",
        )
    pearson = found.optimum.evaluation.pearson
    return FitSummary(
        rows=observations.rows,
        exposure=observations.weight.sum(),
        response=observations.actual.sum(),
        parameters=found.parameters,
        df_residual=df_residual,
        deviance=found.optimum.deviance,
        null_deviance=_null_deviance(observations, distribution),
        pearson=pearson,
        dispersion=1.0 if is_fixed else pearson / df_residual,
        power=distribution.shape if distribution.name == "tweedie" else None,
        alpha=distribution.shape if distribution.name == "negative_binomial" else None,
        retransformation=_smearing(found) if distribution.name == "lognormal" else None,
        iterations=found.optimum.iterations,
        left_out=observations.left_out,
    )


def _smearing(found: Estimate) -> float:
    """Duan's estimate. exp(σ²/2) would hold only if the logs were truly normal, and claim amounts' seldom are."""
    fit = found.optimum.evaluation
    return float(np.average(np.exp(fit.glm.endog - fit.mean), weights=fit.glm.weight))


def _null_deviance(observations: Observations, distribution: Distribution) -> float:
    """Of an intercept fitted with the same offsets and weights."""

    def compute() -> float:
        rows = working_rows(observations, distribution)
        if rows.offset is not None:
            return estimate(observations, distribution, [], for_deviance_only=True).optimum.deviance
        # Without an offset the estimate is the mean. The rows at zero then differ only in their weight.
        others, total = np.flatnonzero(rows.response != 0), rows.weight.sum()
        rate, weight = rows.response[others], rows.weight[others]
        if len(others) < observations.rows:
            rate, weight = np.append(rate, 0), np.append(weight, total - weight.sum())
        return max(float(distribution.build().deviance(rate, np.array([weight @ rate / total]), weight)), 0.0)

    return observations.data.remember(("null deviance", observations.key, distribution), compute)


def covariance_of(found: Estimate, dispersion: float) -> Floats:
    evaluation = found.optimum.evaluation
    if (factor := evaluation.factor(observed=False)) is None:
        raise FitFailed("The data cannot tell some terms apart.", "Drop one of the terms that are nearly the same.")
    lower = linalg.lapack.dpotri(factor[0], lower=True)[0]
    inverse = np.zeros((len(lower) + 1, len(lower) + 1))
    np.add(lower, lower.T, out=inverse[1:, 1:])
    np.fill_diagonal(inverse[1:, 1:], lower.diagonal())
    inverse *= dispersion
    places = np.cumsum(evaluation.glm.free) * evaluation.glm.free
    return inverse.take(places, 0).take(places, 1)

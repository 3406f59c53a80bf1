"""A statsmodels GLM whose design is coded columns. Every fit goes through it.

This is the engine's one import of statsmodels. That takes a second to load, so import this module lazily.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from statsmodels.base.model import LikelihoodModel, LikelihoodModelResults
from statsmodels.genmod import families
from statsmodels.genmod.families import links
from threadpoolctl import threadpool_limits

from app.data.columns import Flags, Floats
from app.glm import kernels, newton
from app.glm.design import Design
from app.glm.evaluation import Evaluation, Optimum
from app.glm.exponential import exponential
from app.glm.families import Distribution, LinkName

__all__ = ["LINKS", "CodedGLM", "LikelihoodModelResults", "families"]

# The solves are small, and BLAS threads would fight the pool that shares out the rows. SciPy's own is loaded by now.
threadpool_limits(1, "blas")


class _Log(links.Log):  # type: ignore[misc]
    def _clean(self, mean: Floats) -> Floats:
        # statsmodels clips means at 2e-16, which bends the derivatives of a level that is heading for zero.
        return mean


LINKS: dict[LinkName, Callable[[], Any]] = {
    "log": _Log,
    "identity": links.Identity,
    "logit": links.Logit,
    "reciprocal": links.InversePower,
}


class CodedGLM(LikelihoodModel):  # type: ignore[misc]
    """Its parameters are the `free` coefficients; the others stay at their values in `held`."""

    def __init__(
        self,
        rate: Floats,
        design: Design,
        distribution: Distribution,
        weight: Floats,
        offset: Floats | None,
        held: Floats,
        free: Flags,
    ) -> None:
        super().__init__(rate, hasconst=True)
        self.design = design
        self.distribution = distribution
        self.family = distribution.build()
        self._has_log_link = isinstance(self.family.link, _Log)
        # Under the log link a power of the mean is one more exponential, ten times as quick as NumPy's general power.
        self._power: float | None = getattr(self.family.variance, "power", None) if self._has_log_link else None
        self.weight = weight
        self.offset = offset
        self.held = held
        self.free = free

    def fill_means(self, predictor: Floats, mean: Floats) -> None:
        if self._has_log_link:
            exponential(predictor, 1.0, mean)
        else:
            mean[:] = self.family.link.inverse(predictor)

    def fill_working_values(
        self, chunk: slice, predictor: Floats, mean: Floats, score: Floats, information: Floats
    ) -> Floats:
        slope, variance = self.family.link.deriv(mean), self._variance_at(predictor, mean)
        return kernels.working_values(self.endog[chunk], mean, self.weight[chunk], slope, variance, score, information)

    def _variance_at(self, predictor: Floats, mean: Floats) -> Floats:
        if self._power is None:
            return np.asarray(self.family.variance(mean))
        if self._power == 1:
            return mean
        exponential(predictor, self._power, variance := np.empty_like(mean))
        return variance

    def bend_at(self, mean: Floats) -> Floats:
        """How far the observed information is from the expected, as a share of it for each unit of residual."""
        if self._power is not None:
            return (self._power - 1) / mean
        link, variance = self.family.link, self.family.variance
        return np.asarray(variance.deriv(mean) / variance(mean) + link.deriv2(mean) / link.deriv(mean))

    def deviance_of(self, chunk: slice, mean: Floats, information: Floats) -> float:
        rate, weight = self.endog[chunk], self.weight[chunk]
        if self._power is None or len(others := np.flatnonzero(rate != 0)) > len(rate) / 2:
            return float(self.family.deviance(rate, mean, weight))
        # A row with no claims has a deviance in proportion to its information, so they all count as one row.
        at_zero = information.sum() - information[others].sum()
        rows = (np.append(rate[others], 0), np.append(mean[others], 1), np.append(weight[others], at_zero))
        return float(self.family.deviance(*rows))

    def loglike(self, params: Floats) -> float:
        """Up to a constant, at a dispersion of 1."""
        return -Evaluation(self, params).deviance / 2

    def score(self, params: Floats) -> Floats:
        return Evaluation(self, params).score

    def hessian(self, params: Floats) -> Floats:
        return -Evaluation(self, params).information(observed=True)

    def solve(self, start: Evaluation, tolerance: float, factor: Any = None) -> Optimum:
        found: list[Any] = []

        def descend() -> Any:
            found.extend(newton.minimise(start, tolerance, factor))
            return found[0].params + found[1]

        return Optimum(self.with_held(self.fit_by(start.params, descend)), *found)

    def fit_by(self, start: Floats, descend: Callable[[], Floats]) -> Floats:
        """`descend` is Newton's method, with a plain step or a penalised one. It raises unless it converges."""
        solvers = {"damped_newton": lambda *_, **__: (descend(), {"converged": True})}
        return np.asarray(self.fit(start, "damped_newton", skip_hessian=True, extra_fit_funcs=solvers).params)

    def with_held(self, params: Floats) -> Floats:
        coefficients = self.held.copy()
        coefficients[self.free] = params
        return coefficients

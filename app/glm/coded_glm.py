"""A statsmodels GLM whose design is coded columns. Every fit goes through it.

This is the engine's one import of statsmodels. Reach it through `families.library()`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from statsmodels.base.model import LikelihoodModel, LikelihoodModelResults
from statsmodels.genmod import families
from statsmodels.genmod.families import links

from app.data.columns import Flags, Floats
from app.glm import newton
from app.glm.design import Design
from app.glm.evaluation import Evaluation, Optimum
from app.glm.families import Distribution, LinkName

__all__ = ["LINKS", "CodedGLM", "LikelihoodModelResults", "families"]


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
        self.weight = weight
        self.offset = offset
        self.held = held
        self.free = free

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

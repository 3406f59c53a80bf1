"""A statsmodels GLM whose design is coded columns. Every fit goes through it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from statsmodels.base.model import LikelihoodModel

from app.data.columns import Flags, Floats
from app.glm import kernels, newton
from app.glm.design import Design
from app.glm.families import Distribution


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

    def solve(self, start: "Evaluation", tolerance: float, factor: Any = None) -> "Optimum":
        found: list[Any] = []

        def damped_newton(*_: Any, **__: Any) -> tuple[Floats, Any]:
            found.extend(newton.minimise(start, tolerance, factor))
            return found[0].params + found[1], {"converged": True}

        fit = self.fit(
            start.params, "damped_newton", skip_hessian=True, extra_fit_funcs={"damped_newton": damped_newton}
        )
        return Optimum(self.with_held(fit.params), *found)

    def with_held(self, params: Floats) -> Floats:
        coefficients = self.held.copy()
        coefficients[self.free] = params
        return coefficients


class Evaluation:
    """One pass over the rows gives the means and the score. The deviance and information wait until asked for."""

    def __init__(self, glm: CodedGLM, params: Floats) -> None:
        self.glm = glm
        self.params = params
        self.is_convex = glm.distribution.is_convex
        self.mean, self.working_weight = np.empty(glm.design.rows), np.empty(glm.design.rows)
        self._deviance: float | None = None
        self._factors: dict[bool, Any] = {}
        effects = glm.design.cell_effects(glm.with_held(params))
        totals = glm.design.sum_over_rows(lambda chunks: self._score_by_cell(chunks, effects))
        self.score = glm.design.vector_from(totals[:-2])[glm.free]
        self.pearson, self.magnitude = map(float, totals[-2:])
        self.dispersion = self.pearson / glm.design.rows

    def moved(self, step: Floats) -> "Evaluation":
        return Evaluation(self.glm, self.params + step)

    @property
    def deviance(self) -> float:
        glm = self.glm

        def work(chunks: Iterator[slice]) -> Floats:
            return np.array([sum(glm.family.deviance(glm.endog[at], self.mean[at], glm.weight[at]) for at in chunks)])

        if self._deviance is None:
            self._deviance = float(glm.design.sum_over_rows(work)[0])
        return self._deviance

    def information(self, *, observed: bool) -> Floats:
        is_expected = not observed or self.glm.distribution.is_canonical
        weights = self.working_weight.__getitem__ if is_expected else self._observed_weight
        return self.glm.design.gram_of(weights, self.glm.free)

    def factor(self, *, observed: bool) -> Any:
        observed = observed and not self.glm.distribution.is_canonical
        if observed not in self._factors:
            self._factors[observed] = newton.cholesky(self.information(observed=observed))
        return self._factors[observed]

    def _score_by_cell(self, chunks: Iterator[slice], effects: Floats) -> Floats:
        glm, family = self.glm, self.glm.family
        totals = np.zeros(len(effects) + 2)
        for chunk in chunks:
            predictor = np.zeros(chunk.stop - chunk.start) if glm.offset is None else glm.offset[chunk].copy()
            glm.design.add_effects(chunk, effects, predictor)
            self.mean[chunk] = mean = family.link.inverse(predictor)
            if glm.distribution.link_can_stray and not glm.distribution.is_possible(mean).all():
                return totals + np.nan
            score = np.empty_like(mean)
            slope, variance = family.link.deriv(mean), family.variance(mean)
            totals[-2:] += kernels.working_values(
                glm.endog[chunk], mean, glm.weight[chunk], slope, variance, score, self.working_weight[chunk]
            )
            glm.design.tabulate(chunk, score, totals)
        return totals

    def _observed_weight(self, chunk: slice) -> Floats:
        link, variance, mean = self.glm.family.link, self.glm.family.variance, self.mean[chunk]
        bend = variance.deriv(mean) / variance(mean) + link.deriv2(mean) / link.deriv(mean)
        return np.asarray(self.working_weight[chunk] * (1 + (self.glm.endog[chunk] - mean) * bend))


@dataclass(frozen=True)
class Optimum:
    coefficients: Floats
    evaluation: Evaluation
    """One negligible step short of the coefficients."""
    last_step: Floats
    iterations: int

    @property
    def deviance(self) -> float:
        return max(self.evaluation.deviance - float(self.last_step @ self.evaluation.score), 0.0)

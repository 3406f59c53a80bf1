"""What the rows say about one set of a GLM's parameters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.data.columns import Floats
from app.glm import newton
lazy from app.glm.coded_glm import CodedGLM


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

    def moved(self, step: Floats) -> Evaluation:
        return Evaluation(self.glm, self.params + step)

    def release(self) -> None:
        del self.mean, self.working_weight

    @property
    def deviance(self) -> float:
        if self._deviance is None:
            self._deviance = self.glm.design.sum_over_chunks(
                lambda at: self.glm.deviance_of(at, self.mean[at], self.working_weight[at])
            )
        return self._deviance

    def weights(self, *, observed: bool) -> Callable[[slice], Floats]:
        """Each row's share of the information, a chunk at a time."""
        is_expected = not observed or self.glm.distribution.is_canonical
        return self.working_weight.__getitem__ if is_expected else self._observed_weight

    def information(self, *, observed: bool) -> Floats:
        return self.glm.design.gram_of(self.weights(observed=observed), self.glm.free)

    def factor(self, *, observed: bool) -> Any:
        observed = observed and not self.glm.distribution.is_canonical
        if observed not in self._factors:
            self._factors[observed] = newton.cholesky(self.information(observed=observed))
        return self._factors[observed]

    def _score_by_cell(self, chunks: Iterator[slice], effects: Floats) -> Floats:
        glm = self.glm
        totals = np.zeros(len(effects) + 2)
        for chunk in chunks:
            predictor = np.zeros(chunk.stop - chunk.start) if glm.offset is None else glm.offset[chunk].copy()
            glm.design.add_effects(chunk, effects, predictor)
            glm.fill_means(predictor, mean := self.mean[chunk])
            if glm.distribution.link_can_stray and not glm.distribution.is_possible(mean).all():
                return totals + np.nan
            score = np.empty_like(mean)
            totals[-2:] += glm.fill_working_values(chunk, predictor, mean, score, self.working_weight[chunk])
            glm.design.tabulate(chunk, score, totals)
        return totals

    def _observed_weight(self, chunk: slice) -> Floats:
        mean = self.mean[chunk]
        return np.asarray(self.working_weight[chunk] * (1 + (self.glm.endog[chunk] - mean) * self.glm.bend_at(mean)))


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

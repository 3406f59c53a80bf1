"""What a further term would add: estimated by a score statistic from cross-tabulations, or found by refitting."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
lazy from scipy import linalg

from app.data.columns import Floats
from app.glm.aliasing import independent_columns
from app.glm.at_estimates import at_estimates
from app.glm.estimation import design_of, estimate
from app.glm.fit import start_from
from app.glm.fitted import FittedModel
from app.glm.nested import deviance_test, refitted_test
from app.glm.observations import Observations
from app.glm.row_scores import row_scores
from app.glm.terms.interaction import Interaction
from app.glm.terms.term import Term
from app.stats.totals import Grouping

# How many times the usual spread a cell's scores may have before the cell is given less weight.
_MOST_SPREAD = 2.0


@dataclass(frozen=True)
class Gain:
    deviance: float
    """The fall in deviance."""
    df: int
    p_value: float
    net: float
    """The fall in deviance over the dispersion, less two for each parameter, as AIC would charge."""


class Screen:
    def __init__(self, model: FittedModel, observations: Observations) -> None:
        self.model, self.observations = model, observations
        fit = at_estimates(model, observations)
        self._weight, self._score = fit.working_weight, row_scores(fit)
        self._squares = self._score**2
        self.spread = float(self._squares.sum() / self._weight.sum())
        """The dispersion as the totals of large cells show it."""

    def score(self, term: Term, allowing_for: Collection[str]) -> Gain:
        """Rao's statistic. Allowing for only some of the model's terms is quicker, and can only understate it."""
        data, weight, score = self.observations.data, self._weight, self._score
        kept = [(each, span) for each, span in self.model.spans() if each.name in allowing_for]
        own = term.cells(data)
        cells = own[0] if own else term.by.grouping(data) if isinstance(term, Interaction) else None
        if cells and (trust := self._trust(cells)).min() < 1:
            share = trust[cells.levels()]
            weight, score = weight * share, score * share
        design = design_of(data, [*(each for each, _ in kept), term])
        is_estimated = np.equal(self.model.statuses, "estimated")
        is_open = ~np.isin(np.arange(term.width), list(term.held()))
        gram = design.gram(weight)
        free = independent_columns(gram, np.concatenate([[True], *(is_estimated[span] for _, span in kept), is_open]))
        lower = linalg.cholesky(gram[np.ix_(free, free)], lower=True)
        steps = linalg.solve_triangular(lower, design.transposed_times(score)[free], lower=True)
        df = int(free[-term.width :].sum())
        return self._gain(float(np.square(steps[len(steps) - df :]).sum()), df)

    def score_of_cells(self, cells: Grouping) -> Gain:
        """The same for a factor too large to solve for, allowing for no other term."""
        weight, score = np.array(cells.totals(self._weight, self._score)) * self._trust(cells)
        weight, score = weight[weight > 0], score[weight > 0]
        return self._gain(float(score @ (score / weight) - score.sum() ** 2 / weight.sum()), len(weight) - 1)

    def refit(self, term: Term) -> Gain:
        """Exact, with the Tweedie power or the negative binomial alpha held."""
        model, terms = self.model, [*self.model.terms, term]
        found = estimate(self.observations, model.distribution, terms, start_from(model, self.observations, terms))
        fall, df = max(model.fit.deviance - found.optimum.deviance, 0), found.parameters - model.fit.parameters
        return Gain(fall, df, refitted_test(fall, df, model, found), self._net(fall, df))

    def _trust(self, cells: Grouping) -> Floats:
        """One claim where 0.01 were expected would score 98. Weighted by the cell's own spread, it scores 2."""
        weight, squares = cells.totals(self._weight, self._squares)
        most = _MOST_SPREAD * self.spread * weight
        return np.asarray(np.divide(most, squares, out=np.ones(len(weight)), where=squares > most))

    def _gain(self, fall: float, df: int) -> Gain:
        return Gain(fall, df, deviance_test(fall, df, self.model), self._net(fall, df))

    def _net(self, fall: float, df: int) -> float:
        return fall / (self.model.fit.dispersion or np.inf) - 2 * df

"""What the rows say about one column, given a model's other terms. Any shape for it is then judged without a refit."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import linalg, special

from app.data.columns import Floats
from app.glm.aliasing import independent_columns
from app.glm.estimation import design_of
from app.glm.screening import Screen
from app.glm.terms.levels import LevelTerm
from app.stats.totals import Grouping

_ALIASED = 1e-8


@dataclass(frozen=True)
class Evidence:
    """The deviance over the dispersion, as a quadratic in the effects of a column's cells."""

    score: Floats
    information: Floats
    weight: Floats
    """The information that each cell would have with no other terms."""

    def gain(self, basis: Floats) -> tuple[float, int]:
        """The fall and the parameters spent, if the cells' effects are any mix of the basis's columns."""
        basis = basis / np.sqrt(np.maximum(self.weight @ basis**2, np.finfo(float).tiny))
        sizes, directions = np.linalg.eigh(basis.T @ self.information @ basis)
        known = sizes > _ALIASED
        return float(((self.score @ basis @ directions[:, known]) ** 2 / sizes[known]).sum()), int(known.sum())


class Judge(Screen):
    """Tests at the dispersion that the rows show, so that overdispersion and large losses do not pass for signal."""

    @property
    def dispersion(self) -> float:
        least = 1.0 if self.model.distribution.family.fixed_dispersion else np.finfo(float).tiny
        return max(self.spread * self.model.fit.rows / max(self.model.fit.df_residual, 1), least)

    def p_value(self, fall: float, df: int) -> float:
        return float(special.fdtrc(df, max(self.model.fit.df_residual, 1), max(fall, 0) / df)) if df > 0 else 1.0

    def evidence(self, cells: LevelTerm) -> Evidence:
        """As if the model had no term on the cells' column."""
        model, data = self.model, self.observations.data
        others = [(term, span) for term, span in model.spans() if term.name != cells.name]
        score = self._score
        if len(others) < len(model.terms):
            own, span = model.term_named(cells.name)
            score = score + self._weight * design_of(data, [own]).times(np.array([0, *model.coefficients[span]]))
        grouping = cells.grouping(data)
        share = self._trust(grouping)[grouping.levels()] / self.dispersion
        design = design_of(data, [*(term for term, _ in others), cells])
        gram, totals = design.gram(self._weight * share), design.transposed_times(score * share)
        is_estimated, last = np.equal(model.statuses, "estimated"), slice(-cells.width, None)
        is_other = np.concatenate([[True], *(is_estimated[span] for _, span in others), np.zeros(cells.width, bool)])
        free = independent_columns(gram, is_other)
        explained = linalg.cho_solve(linalg.cho_factor(gram[np.ix_(free, free)]), gram[free, last])
        return Evidence(
            totals[last] - totals[free] @ explained,
            gram[last, last] - gram[last, free] @ explained,
            gram[last, last].diagonal(),
        )

    def crossed(self, cells: Grouping) -> tuple[Floats, Floats]:
        """Each cell's information and score, allowing for no other term."""
        weight, score = np.array(cells.totals(self._weight, self._score)) * self._trust(cells) / self.dispersion
        return weight, score

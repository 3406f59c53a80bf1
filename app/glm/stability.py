"""One term fitted apart in each slice of the rows, such as each year, while the other terms stay shared."""

from dataclasses import dataclass

import numpy as np
from pydantic import ConfigDict
lazy from scipy import linalg

from app import progress
from app.data.columns import Floats
from app.data.dataset import Dataset
from app.glm.estimation import estimate
from app.glm.fit import start_from
from app.glm.fitted import FittedModel
from app.glm.nested import refitted_dispersion, refitted_test
from app.glm.observations import Observations
from app.glm.terms.curve import Curve
from app.glm.terms.factor import Factor
from app.glm.terms.interaction import Interaction
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import Status, Term, spans_of
from app.stats.totals import Grouping


class _Slices(Factor):
    """A factor whose levels are given, where any other reads them from a column."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    given: Grouping

    def grouping(self, data: Dataset) -> Grouping:
        return self.given

    def cell_totals(self, observations: Observations, cells: Grouping) -> tuple[Floats, Floats]:
        return Term.cell_totals(self, observations, cells)


class _InEachSlice(Interaction):
    """A whole copy of the term for each slice, in place of its main effect."""

    def held(self, is_multiplicative: bool = True) -> dict[int, tuple[Status, float]]:
        own, width = self.other.held(is_multiplicative), self.other.width
        return {index * width + place: held for index in range(self.by.width) for place, held in own.items()}


@dataclass(frozen=True)
class SlicedEffects:
    estimate: Floats
    """On the link scale: slices by contrasts. NaN where a slice's rows cannot give one."""
    std_error: Floats
    deviance_change: float
    df: int
    p_value: float
    """Against one shared term. Either way each slice has its own overall rate, so a trend is not instability."""


def effects_by_slice(
    model: FittedModel, observations: Observations, term: LevelTerm | Curve, slices: Grouping, contrasts: Floats
) -> SlicedEffects:
    """The rows of `contrasts` are combinations of the term's coefficients."""
    count, place = len(slices.labels), [each.name for each in model.terms].index(term.name)
    base = int(np.argmax(slices.total(np.abs(observations.actual))))
    by = _Slices(name="", column="", levels=slices.labels, members=[], base=base, given=slices)
    shared: list[Term] = [by, *model.terms]
    progress.report(0, "Fitting one shared term")
    together = estimate(observations, model.distribution, shared, start := start_from(model, observations, shared))

    terms, old = shared.copy(), spans_of(shared)[place + 1]
    terms[place + 1] = sliced = _InEachSlice.model_validate({"name": term.name, "by": by, "other": term})
    if start is not None:
        before, own, after = np.split(together.optimum.coefficients, [old.start, old.stop])
        start = np.concatenate([before, np.tile(own, count), after])
    progress.report(0.4, "Fitting the term apart")
    apart = estimate(observations, model.distribution, terms, start)

    span, fit = spans_of(terms)[place + 1], apart.optimum.evaluation
    wanted = np.zeros((count * len(contrasts), len(apart.statuses)))
    wanted[:, span] = np.kron(np.eye(count), contrasts)
    free = wanted[:, fit.glm.free]
    variance = np.einsum("ij,ji->i", free, linalg.cho_solve(fit.factor(observed=False), free.T))
    is_unknown = wanted[:, np.isin(apart.statuses, ("aliased", "no_claims"))].any(axis=1).reshape(count, -1)
    if isinstance(term, LevelTerm) and (cells := sliced.cells(observations.data)):
        has_estimate = observations.has_estimate(*sliced.cell_totals(observations, cells[0])).reshape(count, -1)
        is_unknown[~has_estimate[:, term.base]] = True
    fall, df = max(together.optimum.deviance - apart.optimum.deviance, 0), apart.parameters - together.parameters
    return SlicedEffects(
        np.where(is_unknown, np.nan, (wanted @ apart.optimum.coefficients).reshape(count, -1)),
        np.where(is_unknown, np.nan, np.sqrt(variance * refitted_dispersion(model, apart)).reshape(count, -1)),
        fall,
        df,
        refitted_test(fall, df, model, apart),
    )

"""From learned terms to coefficients, setting aside those that the data cannot give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.errors import FitFailed
from app.glm.aliasing import independent_columns, is_clearly_independent
from app.glm.design import Design
from app.glm.empty_cells import empty_cells
from app.glm.evaluation import Evaluation, Optimum
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.separation import separated_rows
from app.glm.starting import starting_coefficients
from app.glm.terms.term import Status, Term, spans_of
from app.glm.working import working_rows
lazy from app.glm import coded_glm

_USUAL_ITERATIONS = 12
_SETTLED_STEP = 1e-3

Statuses = NDArray[np.object_]


@dataclass(frozen=True)
class Estimate:
    optimum: Optimum
    """Its coefficients are the intercept, then each term's. Those that have no estimate are zero."""
    statuses: list[Status]
    parameters: int
    """As R counts them: a level with no claims is one, though its estimate is infinite."""
    in_limit: Flags | None
    """Rows that the fit predicts exactly, by sending a coefficient to infinity."""
    unused: Flags
    """The coefficients of levels with no claims. No other row reads them, so they can be priced freely."""


def design_of(data: Dataset, terms: Sequence[Term]) -> Design:
    return Design(data.rows, [term.blocks(data) for term in terms])


def estimate(
    observations: Observations,
    distribution: Distribution,
    terms: Sequence[Term],
    start: Floats | None = None,
    *,
    for_deviance_only: bool = False,
) -> Estimate:
    design, rows = design_of(observations.data, terms), working_rows(observations, distribution)
    held, statuses = held_coefficients(terms, distribution, design.width)
    open_to_fit = statuses == "estimated"
    empty = empty_cells(observations, distribution, terms, statuses)
    statuses[empty.coefficients] = "no_claims"
    candidates, in_limit = open_to_fit & ~empty.coefficients, empty.rows
    first_guess = starting_coefficients(observations, distribution, terms) if start is None else start
    tolerance = tolerance_for(design.rows) * (1e4 if for_deviance_only else 1)

    def evaluate(free: Flags) -> Evaluation:
        weight = rows.weight if in_limit is None else np.where(in_limit, 0.0, rows.weight)
        glm = coded_glm.CodedGLM(rows.response, design, distribution, weight, rows.offset, held, free)
        return Evaluation(glm, first_guess[free])

    def identified() -> Flags:
        # Rows are counted, not weighted, so that the sums are exact and a tiny exposure is not taken for none.
        free = independent_columns(
            design.gram(np.ones(design.rows) if in_limit is None else np.where(in_limit, 0.0, 1.0)), candidates
        )
        if not free[0]:
            raise FitFailed("The terms predict every row exactly.", "Drop the term that gives the outcome away.")
        return free

    first = evaluate(candidates)
    if empty.parameters is not None and is_clearly_independent(first.factor(observed=True)):
        parameters = int(candidates.sum()) + empty.parameters
    else:
        on_all_rows = independent_columns(design.gram(np.ones(design.rows)), open_to_fit)
        parameters = int(on_all_rows.sum())
        statuses[candidates & ~on_all_rows] = "aliased"
        first = evaluate(candidates & on_all_rows if in_limit is None else identified())
    while not isinstance(outcome := _solve_unless_separated(first, tolerance), Optimum):
        in_limit = outcome if in_limit is None else in_limit | outcome
        first = evaluate(identified())
    statuses[statuses == "estimated"] = "no_claims"
    statuses[first.glm.free] = "estimated"
    return Estimate(outcome, statuses.tolist(), parameters, in_limit, empty.coefficients)


def tolerance_for(rows: int) -> float:
    """Small books are fitted closer, since there one standard error is a large change of price."""
    return min(1e-15 * rows, 1e-8)


def priced(terms: Sequence[Term], estimates: Floats, unused: Flags, distribution: Distribution) -> Floats:
    """With a stand-in for each level that has no claims."""
    coefficients = estimates.copy()
    for term, span in zip(terms, spans_of(terms), strict=True):
        for index in np.flatnonzero(unused[span]).tolist():
            coefficients[span][index] = term.stand_in(
                index, estimates[span], ~unused[span], distribution.is_multiplicative
            )
    return coefficients


def held_coefficients(terms: Sequence[Term], distribution: Distribution, width: int) -> tuple[Floats, Statuses]:
    held, statuses = np.zeros(width), np.full(width, "estimated", dtype=object)
    for term, span in zip(terms, spans_of(terms), strict=True):
        for index, (status, value) in term.held(distribution.is_multiplicative).items():
            statuses[span.start + index], held[span.start + index] = status, value
    return held, statuses


def _solve_unless_separated(first: Evaluation, tolerance: float) -> Optimum | Flags:
    """The optimum, or the rows that keep it from being finite. Only a fit that struggled pays for looking."""
    glm = first.glm
    try:
        optimum = glm.solve(first, tolerance)
    except FitFailed as error:
        if glm.distribution.link_can_stray:
            remedy = (
                f"Under the {glm.distribution.link} link some rates may be heading out of range. Use the default link."
            )
            raise FitFailed(error.cause, remedy) from None
        if (rows := separated_rows(glm, None)) is None:
            raise
        return rows
    is_running_off = glm.distribution.is_multiplicative and np.abs(optimum.last_step).max() >= _SETTLED_STEP
    if optimum.iterations <= _USUAL_ITERATIONS and not is_running_off:
        return optimum
    if (rows := separated_rows(glm, optimum.evaluation.mean)) is not None:
        return rows
    if is_running_off and not glm.distribution.is_convex:
        raise FitFailed(
            "The fit has no finite answer: a level's rate runs off.", "Group thin levels, or change the link."
        )
    return optimum

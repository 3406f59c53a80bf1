"""Levels with no claims. Their estimate is a rate of zero, where their rows add nothing, so those can sit out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.columns import Flags
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.terms.bands import Bands
from app.glm.terms.term import Term, spans_of


@dataclass(frozen=True)
class EmptyCells:
    rows: Flags | None
    coefficients: Flags
    parameters: int | None
    """How many parameters they take, where that is plain without looking at the design."""


def empty_cells(
    observations: Observations, distribution: Distribution, terms: Sequence[Term], statuses: NDArray[np.object_]
) -> EmptyCells:
    rows: Flags | None = None
    parameters: int | None = 0
    open_to_fit = statuses == "estimated"
    coefficients = np.zeros_like(open_to_fit)
    for term, span in zip(terms, spans_of(terms), strict=True):
        if not distribution.edges and isinstance(term, Bands):
            # In severity, a band with no claims has no rows at all.
            bands = slice(len(term.cuts) + 1)
            weight, _ = term.cell_totals(observations, term.grouping(observations.data))
            coefficients[span][bands] = (open_to_fit[span] & (weight == 0))[bands]
        if not distribution.edges or (found := term.cells(observations.data)) is None:
            continue
        cells, coefficient_of_cell = found
        weight, actual = term.cell_totals(observations, cells)
        empty = ~observations.has_estimate(weight, actual) if 1 in distribution.edges else actual == 0
        empty &= statuses[span][coefficient_of_cell] != "fixed"
        has_own = (coefficient_of_cell >= 0) & open_to_fit[span][coefficient_of_cell]
        coefficients[span][coefficient_of_cell[empty & has_own]] = True
        if (occupied := empty & (weight > 0)).any():
            parameters = int(occupied.sum()) if rows is None and has_own[occupied].all() else None
            in_empty = occupied[cells.level_of_code][cells.codes]
            rows = in_empty if rows is None else rows | in_empty
    return EmptyCells(rows, coefficients, parameters)

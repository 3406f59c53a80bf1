"""Where a fit starts."""

from collections.abc import Sequence

import numpy as np

from app.data.columns import Floats
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import Term, spans_of

# The standard deviation of log rates past which one-way relativities are taken to be counting one effect twice.
_MOST_SPREAD = 1.0


def starting_coefficients(observations: Observations, distribution: Distribution, terms: Sequence[Term]) -> Floats:
    """The weighted mean, times each level's one-way relativity where those are at hand."""
    coefficients = np.zeros(1 + sum(term.width for term in terms))
    offset, exposure, response = observations.offset, observations.weight.sum(), observations.actual.sum()
    if offset is not None:
        coefficients[0] = np.log(response / (observations.weight @ np.exp(offset - offset.max()))) - offset.max()
        return coefficients
    variance = 0.0
    for term, span in zip(terms, spans_of(terms), strict=True):
        if isinstance(term, LevelTerm):
            weight, actual = term.cell_totals(observations, term.grouping(observations.data))
            one_way = np.log(np.divide(actual * exposure, weight * response, np.ones(term.width), where=actual > 0))
            coefficients[span] = one_way - one_way[term.base]
            coefficients[0] += one_way[term.base]
            variance += weight @ one_way**2 / exposure
    coefficients /= max(1.0, np.sqrt(variance) / _MOST_SPREAD)
    coefficients[0] += distribution.build().link(response / exposure)
    return coefficients

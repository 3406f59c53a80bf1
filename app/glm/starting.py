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
    overall = distribution.predictor_of(response / exposure)
    if offset is not None and distribution.link == "log":
        coefficients[0] = np.log(response / (observations.weight @ np.exp(offset - offset.max()))) - offset.max()
        return coefficients
    if offset is not None or distribution.link_can_stray or not distribution.is_convex:
        coefficients[0] = overall - (0 if offset is None else observations.weight @ offset / exposure)
        return coefficients
    variance = 0.0
    for term, span in zip(terms, spans_of(terms), strict=True):
        if isinstance(term, LevelTerm) and not term.fixed:
            weight, actual = term.cell_totals(observations, term.grouping(observations.data))
            rate = np.full(term.width, response / exposure)
            np.divide(actual, weight, rate, where=observations.has_estimate(weight, actual))
            one_way = distribution.predictor_of(rate) - overall
            coefficients[span] = one_way - one_way[term.base]
            coefficients[0] += one_way[term.base]
            variance += weight @ one_way**2 / exposure
    coefficients /= max(1.0, np.sqrt(variance) / _MOST_SPREAD)
    coefficients[0] += overall
    return coefficients


def carried_over(
    observations: Observations, old_terms: Sequence[Term], old_coefficients: Floats, terms: Sequence[Term]
) -> Floats:
    """A start from an earlier fit. Regrouped levels take their members' mean effect, and new terms none."""
    coefficients = np.zeros(1 + sum(term.width for term in terms))
    coefficients[0] = old_coefficients[0]
    new = {term.name: (term, span) for term, span in zip(terms, spans_of(terms), strict=True)}
    for old, old_span in zip(old_terms, spans_of(old_terms), strict=True):
        effects = old_coefficients[old_span]
        term, span = new.get(old.name, (None, slice(0)))
        if term == old:
            coefficients[span] = effects
        elif isinstance(old, LevelTerm):
            coded, (weight, _) = observations.data.coded(old.column), observations.totals_by_code(old.column)
            weighted = weight * np.append(effects, 0)[old.level_of_code(coded)]
            if isinstance(term, LevelTerm) and term.column == old.column and not term.fixed:
                grouping = term.grouping(observations.data)
                means = grouping.merge(weighted) / np.maximum(grouping.merge(weight), np.finfo(float).tiny)
                coefficients[span] = means - means[term.base]
                coefficients[0] += means[term.base]
            else:
                coefficients[0] += weighted.sum() / weight.sum()
    return coefficients

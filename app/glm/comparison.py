"""Which figures of two models can be compared, and the test between them where one lies within the other."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import linalg, special

from app.data.columns import Flags, Floats
from app.glm.aliasing import independent_columns
from app.glm.design import Design
from app.glm.estimation import design_of
from app.glm.fitted import FittedModel
from app.glm.likelihood import log_likelihood
from app.glm.nested import deviance_test
from app.glm.observations import Observations

# Likelihoods compare only where they are densities of the same kind.
_MEASURES = {"negative_binomial": "poisson", "inverse_gaussian": "gamma", "lognormal": "gamma", "gaussian": "gamma"}


@dataclass(frozen=True)
class NestedTest:
    df: int
    p_value: float
    """Of the smaller model against the larger."""
    method: str


def have_same_target(first: FittedModel, second: FittedModel) -> bool:
    """The same response and weights on the same rows."""
    fields = ("dataset", "response", "event", "exposure", "weights", "fit_on")
    are_alike = all(getattr(first.spec, name) == getattr(second.spec, name) for name in fields)
    return are_alike and set(first.spec.filter) == set(second.spec.filter) and first.fit.rows == second.fit.rows


def have_same_deviance(first: FittedModel, second: FittedModel) -> bool:
    scales = {(model.spec.family.removeprefix("quasi_"), model.distribution.shape) for model in (first, second)}
    return have_same_target(first, second) and len(scales) == 1


def have_same_likelihood(first: FittedModel, second: FittedModel) -> bool:
    """Whether their AICs compare."""
    names = {model.spec.family for model in (first, second)}
    # Poisson takes prior weights as more exposure, and the negative binomial as repeated rows.
    if "quasi_poisson" in names or (first.spec.weights and names == {"poisson", "negative_binomial"}):
        return False
    return have_same_target(first, second) and len({_MEASURES.get(name, name) for name in names}) == 1


def nested_test(first: FittedModel, second: FittedModel, observations: Observations) -> NestedTest | None:
    """None unless one model is a special case of the other."""
    smaller, larger = sorted((first, second), key=lambda model: model.fit.parameters)
    df = larger.fit.parameters - smaller.fit.parameters
    fields = ("family", "link_name", "offsets", "power", "alpha")
    is_alike = all(getattr(first.spec, name) == getattr(second.spec, name) for name in fields)
    is_alike = is_alike and not (first.spec.is_penalised or second.spec.is_penalised)
    if not (df and is_alike and have_same_target(first, second) and _lies_within(smaller, larger, observations)):
        return None
    if larger.spec.is_shape_estimated:
        low, high = (
            log_likelihood(observations, model.distribution, model.fit.deviance) for model in (smaller, larger)
        )
        return NestedTest(df, float(special.chdtrc(df, max(2 * (high - low), 0))), "likelihood ratio")
    method = "chi-square" if larger.distribution.family.fixed_dispersion else "F"
    return NestedTest(df, deviance_test(smaller.fit.deviance - larger.fit.deviance, df, larger), method)


def _lies_within(smaller: FittedModel, larger: FittedModel, observations: Observations) -> bool:
    """Whether the larger can reproduce a random model of the smaller's form. That covers groups, cuts and curves."""
    shared = [term for term in smaller.terms if term in larger.terms]
    others = [term for term in larger.terms if term not in shared]
    is_fixed = any(getattr(term, "fixed", None) for term in (*others, *smaller.terms))
    if len(shared) == len(smaller.terms) and not is_fixed:
        return True
    # Terms on other columns cannot help, and leaving them out keeps this quick.
    changed = [term for term in smaller.terms if term not in shared]
    columns = {column for term in changed for column in term.columns}
    if not is_fixed and _spans(smaller, larger, observations, columns):
        return True
    return _spans(smaller, larger, observations, set(smaller.needed_columns) | set(larger.needed_columns))


def _spans(smaller: FittedModel, larger: FittedModel, observations: Observations, columns: set[str]) -> bool:
    def part_of(model: FittedModel) -> tuple[Design, Floats, Flags]:
        kept = [(term, span) for term, span in model.spans() if columns & set(term.columns)]
        places = np.concatenate([[0], *(np.arange(span.start, span.stop) for _, span in kept)])
        is_held = np.isin(model.statuses, ("base", "fixed"))[places]
        return (
            design_of(observations.data, [term for term, _ in kept]),
            np.array(model.coefficients)[places] * is_held,
            ~is_held,
        )

    small, small_held, small_free = part_of(smaller)
    large, large_held, large_free = part_of(larger)
    wanted = small.times(small_held + small_free * np.random.default_rng(0).normal(size=small.width)) - large.times(
        large_held
    )
    gram = large.gram(np.ones(large.rows))
    free = independent_columns(gram, large_free)
    best = np.zeros(large.width)
    best[free] = linalg.cho_solve(linalg.cho_factor(gram[np.ix_(free, free)]), large.transposed_times(wanted)[free])
    return bool(np.abs(wanted - large.times(best)).max() < 1e-6 * max(1, np.abs(wanted).max()))

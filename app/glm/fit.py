"""Fit a spec to a dataset."""

from collections.abc import Mapping, Sequence

import numpy as np

from app import footprints
from app.admission import one_turn, reserve
from app.data.columns import Floats
from app.data.dataset import Dataset
from app.errors import FitFailed, InvalidInput, counted, listed
from app.glm.estimation import Estimate, estimate, priced
from app.glm.families import Distribution
from app.glm.fitted import FittedModel
from app.glm.notices import fit_notices
from app.glm.observations import Observations, observe
from app.glm.penalties.fitting import PenalisedFit
from app.glm.penalties.layout import widest_block
from app.glm.shape import PowerProfile, estimate_alpha
from app.glm.spec import ModelSpec
from app.glm.starting import carried_over
from app.glm.summary import covariance_of, summarise
from app.glm.terms.term import MOST_PARAMETERS, Term, spans_of, too_many_parameters
from app.threads import in_parallel


@one_turn()
def fit_model(dataset: Dataset, spec: ModelSpec, earlier: FittedModel | None = None) -> FittedModel:
    """`earlier` is a similar model on the same data, whose estimates make a quicker start."""
    reserve(footprints.of_fit(dataset.rows, len(spec.terms)), "This fit")
    return fit_observations(observe(dataset, spec, spec.fitted_parts), spec, earlier)


@one_turn()
def fit_observations(observations: Observations, spec: ModelSpec, earlier: FittedModel | None = None) -> FittedModel:
    _require_something_to_fit(observations, spec)
    terms = learn_terms(observations, spec)
    reserve(footprints.of_fit(observations.rows, len(terms), 1 + sum(_dense_parameters(terms, spec))), "This fit")
    start = start_from(earlier, observations, terms) if earlier and _is_alike(earlier.spec, spec) else None
    if spec.is_penalised:
        found, spreads = _penalised_estimate(observations, spec, terms, earlier)
    else:
        distribution, start = _settle_shape(observations, spec, terms, start, earlier)
        found, spreads = estimate(observations, distribution, terms, start), {}
    distribution = found.optimum.evaluation.glm.distribution
    summary = summarise(observations, distribution, found).replace(spreads=spreads)
    coefficients = priced(terms, found.optimum.coefficients, found.unused, distribution)
    _refuse_prices_near_zero(terms, found, coefficients)
    coefficients[0] += np.log(summary.retransformation or 1)
    columns = [column for term in terms for column in term.columns] + [offset.column for offset in spec.offsets]
    return FittedModel.model_validate(
        {
            "spec": spec,
            "column_types": {column: observations.data.types[column] for column in [*columns, spec.exposure] if column},
            "terms": terms,
            "coefficients": coefficients.tolist(),
            "statuses": found.statuses,
            "covariance": np.zeros((0, 0)) if spec.is_penalised else covariance_of(found, summary.dispersion),
            "fit": summary,
            "notices": fit_notices(observations, spec, terms, found),
        }
    )


def _penalised_estimate(
    observations: Observations, spec: ModelSpec, terms: Sequence[Term], earlier: FittedModel | None
) -> tuple[Estimate, dict[str, float]]:
    # A power or alpha is estimated without the penalty, on the terms that need none.
    plain = [
        term
        for term in terms
        if getattr(term, "credibility", None) is None and term is not widest_block(terms, spec.has_penalty)
    ]
    distribution, _ = _settle_shape(observations, spec, plain, None, earlier)
    fit = PenalisedFit(observations, distribution, terms, has_penalty=spec.has_penalty)
    fit.solve_with_spreads(*((spec.penalty.alpha, spec.penalty.strength) if spec.penalty else (0, 0)))
    return fit.estimate(), {terms[index].name: spread for index, spread in fit.spreads.items()}


def start_from(earlier: FittedModel, observations: Observations, terms: Sequence[Term]) -> Floats | None:
    """None where a poor start could leave the family's range, or end at another minimum."""
    if earlier.distribution.link_can_stray or not earlier.distribution.is_convex:
        return None
    return carried_over(observations, earlier.terms, earlier.fitted_coefficients, terms)


def _is_alike(earlier: ModelSpec, spec: ModelSpec) -> bool:
    return all(
        getattr(earlier, name) == getattr(spec, name)
        for name in ("family", "link_name", "response", "event", "exposure", "offsets")
    )


def _settle_shape(
    observations: Observations,
    spec: ModelSpec,
    terms: Sequence[Term],
    start: Floats | None,
    earlier: FittedModel | None,
) -> tuple[Distribution, Floats | None]:
    if spec.power == "estimate":
        profile = PowerProfile(observations, terms, start)
        shape, start = profile.best(), profile.coefficients
    elif spec.is_shape_estimated:
        shape, start = estimate_alpha(observations, terms, start, (earlier and earlier.fit.alpha) or 0.0)
    else:
        return Distribution(spec.family, spec.link_name, spec.alpha if spec.power is None else spec.power), start
    return Distribution(spec.family, spec.link_name, shape, is_shape_estimated=True), start


def learn_terms(observations: Observations, spec: ModelSpec) -> list[Term]:
    def learn(index: int, others: Mapping[str, Term]) -> Term:
        try:
            if others:
                return spec.terms[index].learn(observations, others)
            key = ("term", observations.key, spec.terms[index].model_dump_json())
            return observations.data.remember(key, lambda: spec.terms[index].learn(observations, {}))
        except InvalidInput as error:
            error.field = error.field or f"terms.{index}"
            raise

    places = [index for index, term in enumerate(spec.terms) if not term.builds_on]
    mains = dict(zip(places, in_parallel(lambda index: learn(index, {}), places), strict=True))
    terms = [
        mains.get(index) or learn(index, {term.name: term for place, term in mains.items() if place < index})
        for index in range(len(spec.terms))
    ]
    counts = _dense_parameters(terms, spec)
    if 1 + sum(counts) > MOST_PARAMETERS:
        raise too_many_parameters(terms[int(np.argmax(counts))].name, 1 + sum(counts))
    return terms


def _dense_parameters(terms: Sequence[Term], spec: ModelSpec) -> list[int]:
    """For each term, its share of the side of the matrices that the solver holds."""
    block = widest_block(terms, spec.has_penalty)
    return [0 if term is block else term.width - len(term.held(spec.link_name in ("log", "logit"))) for term in terms]


def _require_something_to_fit(observations: Observations, spec: ModelSpec) -> None:
    if not observations.rows:
        reasons = listed(f"{counted(each.rows, 'row')} where {each.reason}" for each in observations.left_out)
        raise InvalidInput(f"No rows are left to fit. Left out: {reasons}.", "Check the filter and the exposure.")
    if not observations.actual.any():
        raise InvalidInput(
            f"'{spec.response}' is zero on every row of the fit.", "Check the response and filter.", field="response"
        )
    if not observations.has_estimate(observations.weight.sum(), observations.actual.sum()):
        raise InvalidInput("Every row of the fit is an event.", "Check the response and filter.", field="response")


def _refuse_prices_near_zero(terms: Sequence[Term], found: Estimate, coefficients: Floats) -> None:
    """Rows that several terms isolate are priced by extrapolation, which on a thin book can be absurdly low."""
    entangled = np.equal(found.statuses, "no_claims") & ~found.unused
    if found.in_limit is None or not entangled.any():
        return
    predictor = found.optimum.evaluation.glm.design.times(coefficients)
    if predictor[found.in_limit].min() < predictor[~found.in_limit].min() - np.log(20):
        names = [term.name for term, span in zip(terms, spans_of(terms), strict=True) if entangled[span].any()]
        raise FitFailed(
            f"Together with the other terms, {listed(names)} would price some rows with no claims at nearly zero.",
            "Group thin levels, or drop a term.",
        )

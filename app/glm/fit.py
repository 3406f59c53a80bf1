"""Fit a spec to a dataset."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from scipy import linalg

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.errors import FitFailed, InvalidInput, counted, listed
from app.glm.aliasing import repeated_columns
from app.glm.estimation import Estimate, estimate
from app.glm.families import Distribution
from app.glm.fitted import FitSummary, FittedModel
from app.glm.observations import Observations, notices_of, observe
from app.glm.spec import ModelSpec
from app.glm.terms.term import MOST_PARAMETERS, Term, spans_of, too_many_parameters
from app.result import Notice
from app.threads import in_parallel


def fit_model(dataset: Dataset, spec: ModelSpec) -> FittedModel:
    observations = observe(dataset, spec, spec.fitted_parts)
    _require_something_to_fit(observations, spec)
    terms = learn_terms(observations, spec)
    distribution = Distribution(spec.family, spec.link_name, spec.power)
    found = estimate(observations, distribution, terms)
    summary = _summarise(observations, distribution, found)
    columns = [column for term in terms for column in term.columns] + [offset.column for offset in spec.offsets]
    return FittedModel.model_validate(
        {
            "spec": spec,
            "column_types": {column: dataset.types[column] for column in [*columns, spec.exposure] if column},
            "terms": terms,
            "coefficients": _priced(terms, found).tolist(),
            "statuses": found.statuses,
            "covariance": _covariance(found, summary.dispersion),
            "fit": summary,
            "notices": [
                *notices_of(observations.left_out, spec),
                *_aliasing_notices(terms, found),
                *_no_claims_notices(terms, found),
            ],
        }
    )


def learn_terms(observations: Observations, spec: ModelSpec) -> list[Term]:
    def learn(index: int) -> Term:
        try:
            return spec.terms[index].learn(observations, {})
        except InvalidInput as error:
            error.field = error.field or f"terms.{index}"
            raise

    terms = in_parallel(learn, range(len(spec.terms)))
    counts = [term.width - len(term.held()) for term in terms]
    if 1 + sum(counts) > MOST_PARAMETERS:
        raise too_many_parameters(terms[int(np.argmax(counts))].name, 1 + sum(counts))
    return terms


def _require_something_to_fit(observations: Observations, spec: ModelSpec) -> None:
    if not observations.rows:
        reasons = listed(f"{counted(each.rows, 'row')} where {each.reason}" for each in observations.left_out)
        raise InvalidInput(f"No rows are left to fit. Left out: {reasons}.", "Check the filter and the exposure.")
    if not observations.actual.any():
        raise InvalidInput(
            f"'{spec.response}' is zero on every row of the fit.", "Check the response and filter.", field="response"
        )


def _summarise(observations: Observations, distribution: Distribution, found: Estimate) -> FitSummary:
    df_residual = observations.rows - found.parameters
    is_fixed = distribution.family.fixed_dispersion
    if df_residual < 1 and not is_fixed:
        raise FitFailed(
            f"With {counted(found.parameters, 'parameter')} for {counted(observations.rows, 'row')}, "
            "nothing is left from which to estimate the dispersion.",
            "Drop a term or group levels.",
        )
    pearson = found.optimum.evaluation.pearson
    return FitSummary(
        rows=observations.rows,
        exposure=observations.weight.sum(),
        response=observations.actual.sum(),
        parameters=found.parameters,
        df_residual=df_residual,
        deviance=found.optimum.deviance,
        null_deviance=null_deviance(observations, distribution),
        pearson=pearson,
        dispersion=1.0 if is_fixed else pearson / df_residual,
        power=distribution.shape,
        iterations=found.optimum.iterations,
        left_out=observations.left_out,
    )


def null_deviance(observations: Observations, distribution: Distribution) -> float:
    """Of an intercept fitted with the same offsets and weights."""

    def compute() -> float:
        if observations.offset is not None:
            return estimate(observations, distribution, [], for_deviance_only=True).optimum.deviance
        # Without an offset the estimate is the mean. The rows at zero then differ only in their weight.
        rate, weight = observations.rate, observations.weight
        others = np.flatnonzero(rate)
        zeros = np.zeros(int(len(others) < len(rate)))
        weights = np.append(weight[others], zeros + weight.sum() - weight[others].sum())
        mean = np.full_like(weights, observations.actual.sum() / weight.sum())
        return max(float(distribution.build().deviance(np.append(rate[others], zeros), mean, weights)), 0.0)

    return observations.data.remember(("null deviance", observations.key, distribution), compute)


def _covariance(found: Estimate, dispersion: float) -> Floats:
    evaluation = found.optimum.evaluation
    if (factor := evaluation.factor(observed=False)) is None:
        raise FitFailed("The data cannot tell some terms apart.", "Drop one of the terms that are nearly the same.")
    lower = linalg.lapack.dpotri(factor[0], lower=True)[0]
    inverse = np.zeros((len(lower) + 1, len(lower) + 1))
    np.add(lower, lower.T, out=inverse[1:, 1:])
    np.fill_diagonal(inverse[1:, 1:], lower.diagonal())
    inverse *= dispersion
    places = np.cumsum(evaluation.glm.free) * evaluation.glm.free
    return inverse.take(places, 0).take(places, 1)


def _priced(terms: Sequence[Term], found: Estimate) -> Floats:
    coefficients = found.optimum.coefficients.copy()
    for term, span in zip(terms, spans_of(terms), strict=True):
        has_estimate = (~found.unused[span]).tolist()
        for index in np.flatnonzero(found.unused[span]).tolist():
            coefficients[span.start + index] = term.stand_in(index, found.optimum.coefficients[span], has_estimate)
    return coefficients


def _labels(term: Term, chosen: Flags) -> list[str]:
    return list(dict.fromkeys(compress(term.labels, chosen)))


def _no_claims_notices(terms: Sequence[Term], found: Estimate) -> Iterator[Notice]:
    entangled = np.equal(found.statuses, "no_claims") & ~found.unused
    for term, span in zip(terms, spans_of(terms), strict=True):
        if levels := _labels(term, entangled[span]):
            yield Notice(
                code="no_claims",
                message=f"{term.name}: too few claims to tell {listed(levels)} from the rest of the model. "
                "Held at a relativity of 1, and the other terms carry its effect; consider grouping.",
            )
        if levels := _labels(term, found.unused[span]):
            yield Notice(
                code="no_claims",
                message=f"{term.name}: too few claims to estimate {listed(levels)}. "
                f"Priced at {term.stand_in_rule()}; consider grouping.",
            )


def _aliasing_notices(terms: Sequence[Term], found: Estimate) -> Iterator[Notice]:
    aliased = np.equal(found.statuses, "aliased")
    if not aliased.any():
        return
    design, spans = found.optimum.evaluation.glm.design, spans_of(terms)
    makers = np.zeros((design.width, design.width), dtype=bool)
    makers[aliased] = repeated_columns(
        design.gram(np.ones(design.rows)), np.equal(found.statuses, "estimated"), aliased
    )
    for term, span in zip(terms, spans, strict=True):
        if levels := _labels(term, aliased[span]):
            repeated = [
                t.name for t, other in zip(terms, spans, strict=True) if t is not term and makers[span, other].any()
            ]
            cause = f"repeats {listed(repeated)}" if repeated else "does not vary enough on these rows"
            yield Notice(code="aliased", message=f"{term.name} {cause}, so it adds nothing for {listed(levels)}.")

"""What a user must be told about a fit."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from app.data.columns import Flags
from app.errors import listed
from app.glm.aliasing import repeated_columns
from app.glm.estimation import Estimate
from app.glm.events import event_levels
from app.glm.families import Distribution
from app.glm.observations import Observations, notices_of
from app.glm.shape import POWER_RANGE
from app.glm.spec import ModelSpec
from app.glm.terms.term import Term, spans_of
from app.result import Notice


def fit_notices(observations: Observations, spec: ModelSpec, terms: Sequence[Term], found: Estimate) -> list[Notice]:
    return [
        *notices_of(observations.left_out, spec),
        *(_aliased_levels(terms, found) if spec.is_penalised else _aliasing_notices(terms, found)),
        *_no_claims_notices(terms, found),
        *_family_notices(observations, spec, found.optimum.evaluation.glm.distribution),
    ]


def _family_notices(observations: Observations, spec: ModelSpec, distribution: Distribution) -> Iterator[Notice]:
    if not spec.has_penalty and (fused := [term.title for term in spec.terms if getattr(term, "fused", False)]):
        message = f"Fusing does nothing to {listed(fused)} until the model has a penalty. Choose one under Suggestions."
        yield Notice(code="fused_without_penalty", message=message)
    if spec.family == "binomial" and (spec.event or observations.data.types[spec.response] == "text"):
        levels = listed(event_levels(observations.data, spec.response, spec.event))
        yield Notice(code="event", message=f"The event is {spec.response} = {levels}.")
    if distribution.is_shape_estimated and distribution.shape == 0:
        yield Notice(code="alpha_at_zero", message="Alpha is estimated at zero, so this is the Poisson fit.")
    if spec.power == "estimate" and any(abs(end - (distribution.shape or 0)) < 1e-3 for end in POWER_RANGE):
        yield Notice(
            code="power_at_limit", message="The power is at the end of its range. Another family may suit better."
        )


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


def _aliased_levels(terms: Sequence[Term], found: Estimate) -> Iterator[Notice]:
    """Without naming what they repeat, which would take the whole Hessian of what may be a huge model."""
    for term, span in zip(terms, spans_of(terms), strict=True):
        if levels := _labels(term, np.equal(found.statuses[span], "aliased")):
            yield Notice(
                code="aliased", message=f"{term.name} repeats earlier terms, so it adds nothing for {listed(levels)}."
            )

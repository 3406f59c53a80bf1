"""A first model from a dataset's roles: the family, the response, the rows and a treatment for each factor."""

from typing import Literal

import numpy as np

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.data.filters import Filter
from app.data.roles import Roles, role_in_words
from app.errors import FitFailed, InvalidInput
from app.frozen import Frozen
from app.glm.observations import Observations, observe
from app.glm.search.automatic import choose_terms
from app.glm.search.choices import treatment_in_words
from app.glm.search.shapes import LEAST_CLAIMS, Levels, claims_of
from app.glm.search.shortlist import reasons_to_leave_out
from app.glm.spec import MOST_TERMS, ModelSpec
from app.glm.treatments import Candidate, candidates, without_impossible_rows

Goal = Literal["frequency", "severity", "pure_premium"]
GOAL_NAMES: dict[Goal, str] = {"frequency": "Frequency", "severity": "Severity", "pure_premium": "Pure premium"}

_USUAL_TWEEDIE_POWER = 1.5
# With more, a model of every column mostly fits their overlap.
_MOST_COLUMNS_UNTESTED = 12


class Proposal(Frozen):
    spec: ModelSpec
    candidates: list[Candidate]
    """Every column that could be a term, with the treatment that suits it."""
    excluded: dict[str, str]
    """Columns that must not be terms, and why."""


def possible_goals(roles: Roles) -> list[Goal]:
    return [goal for goal in GOAL_NAMES if getattr(roles, _needed_role(goal))]


def propose(dataset: Dataset, roles: Roles, goal: Goal) -> Proposal:
    if not getattr(roles, role := _needed_role(goal)):
        raise InvalidInput(
            f"A {GOAL_NAMES[goal].lower()} model needs a column in the role of {role_in_words(role)}.",
            "Set the dataset's roles first.",
            field="goal",
        )
    spec = _target(dataset, roles, goal)
    found, excluded = candidates(dataset, roles, spec)
    if goal == "severity":
        found = dataset.remember(("severity terms", roles), lambda: _on_evidence(dataset, roles, spec, found))
    else:
        found = dataset.remember(("first terms", roles, goal), lambda: _first_terms(dataset, spec, found))
    terms = [each.term for each in found if each.proposed]
    return Proposal(spec=spec.replace(terms=terms[:MOST_TERMS]), candidates=found, excluded=excluded)


def _first_terms(dataset: Dataset, target: ModelSpec, offers: list[Candidate]) -> list[Candidate]:
    target = without_impossible_rows(target)
    observations = observe(dataset, target, ("training",))
    claims = claims_of(observations, target.family == "poisson")
    offers = [_without_thin_levels(each, observations, claims) for each in offers]
    terms = [each.term for each in offers if each.proposed][:MOST_TERMS]
    if len(terms) <= _MOST_COLUMNS_UNTESTED:
        return offers
    try:
        reasons = reasons_to_leave_out(observations, target.replace(terms=terms))
    except FitFailed:
        # The user's own fit will say why.
        return offers
    return [
        each.replace(proposed=False, reason=reasons[each.term.title]) if each.term.title in reasons else each
        for each in offers
    ]


def _without_thin_levels(offer: Candidate, observations: Observations, claims: Floats) -> Candidate:
    """A relativity from a claim or two would become a price."""
    if not offer.proposed or offer.term.kind != "factor" or offer.term.control:
        return offer
    term = Levels(observations, offer.term.column, claims).without_thin_levels()
    reason = f"A level with under {LEAST_CLAIMS} claims is grouped: {'; '.join(term.groups)}."
    return offer.replace(term=term, reason=reason) if term.groups else offer


def _on_evidence(dataset: Dataset, roles: Roles, target: ModelSpec, offers: list[Candidate]) -> list[Candidate]:
    """Claims are few and their sizes scatter widely, so a severity model with every factor mostly fits noise."""
    try:
        terms, choices = choose_terms(dataset, roles, without_impossible_rows(target), is_plain=True)
    except FitFailed:
        return [offer.replace(proposed=False, reason="Too few claims to judge it.") for offer in offers]
    chosen = {term.title: term for term in terms}
    reasons = {each.name: each.reason for each in choices}
    # The form has no field for these.
    for name, term in chosen.items():
        if term.kind == "piecewise" or getattr(term, "groups", None):
            words = treatment_in_words(term)
            reasons[name] += f" {words[0].upper()}{words[1:]}."
    return [
        Candidate(term=chosen.get(name, offer.term), proposed=name in chosen, reason=reasons[name])
        for name, offer in ((offer.term.title, offer) for offer in offers)
    ]


def _needed_role(goal: Goal) -> str:
    return "claim_count" if goal == "frequency" else "claim_amount"


def _target(dataset: Dataset, roles: Roles, goal: Goal) -> ModelSpec:
    name, amount = GOAL_NAMES[goal], roles.claim_amount or ""
    if goal == "frequency":
        return ModelSpec(name=name, family="poisson", response=roles.claim_count or "", exposure=roles.exposure)
    if goal == "pure_premium":
        return ModelSpec(
            name=name, family="tweedie", power=_USUAL_TWEEDIE_POWER, response=amount, exposure=roles.exposure
        )
    # Rows without claims leave by their zero exposure. Nil and negative claims need a filter, which the user sees.
    has_claims = dataset.numbers(roles.claim_count) > 0 if roles.claim_count else True
    has_nil_claims = np.any(has_claims & (dataset.numbers(amount) <= 0))
    positive = (Filter(column=amount, op=">", value=0),) if has_nil_claims else ()
    return ModelSpec(name=name, family="gamma", response=amount, exposure=roles.claim_count, filter=positive)

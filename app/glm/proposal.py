"""A first model from a dataset's roles: the family, the response, the rows and a treatment for each factor."""

import re
from typing import Literal

import numpy as np

from app.data.candidates import unfit_as_factors
from app.data.column_names import ideas_in
from app.data.dataset import Dataset
from app.data.filters import Filter
from app.data.roles import Roles, role_in_words
from app.errors import InvalidInput
from app.frozen import Frozen
from app.glm.families import FAMILIES
from app.glm.observations import Observations, Target, observe
from app.glm.spec import MOST_TERMS, ModelSpec
from app.glm.terms.bands import BandsSpec, default_cuts
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.factor import FactorSpec
from app.threads import in_parallel

Goal = Literal["frequency", "severity", "pure_premium"]
GOAL_NAMES: dict[Goal, str] = {"frequency": "Frequency", "severity": "Severity", "pure_premium": "Pure premium"}

_MOST_NUMBERS_AS_LEVELS = 8
_MOST_LEVELS = 30
_LEAST_CLAIMS_PER_LEVEL = 20
_USUAL_TWEEDIE_POWER = 1.5
_PERIOD = re.compile(
    r"(?:(?:id|acc|accident|cal|calendar|cover|exposure|incident|loss|occurrence|pol|policy|underwriting|uw)[\W_]*)?"
    r"(?:year|yr|annee|année|exercice|jahr|jaar|år|año|anno)",
    re.I,
)
_PLACE = re.compile(r"post_?code|postal|zip|plz|insee|(^|[^a-z])(lat|lon|long|lng|latitude|longitude)([^a-z]|$)", re.I)


class Candidate(Frozen):
    term: AnyTermSpec
    proposed: bool
    reason: str = ""
    """Why not, if it is not proposed."""


class Proposal(Frozen):
    spec: ModelSpec
    candidates: list[Candidate]
    """Every column that could be a term, with the treatment that suits it."""
    excluded: dict[str, str]
    """Columns that must not be terms, and why."""


def possible_goals(roles: Roles) -> list[Goal]:
    return [goal for goal in GOAL_NAMES if all(getattr(roles, role) for role in _needed_roles(goal))]


def propose(dataset: Dataset, roles: Roles, goal: Goal) -> Proposal:
    for role in _needed_roles(goal):
        if not getattr(roles, role):
            raise InvalidInput(
                f"A {GOAL_NAMES[goal].lower()} model needs a column in the role of {role_in_words(role)}.",
                "Set the dataset's roles first.",
                field="goal",
            )
    spec = _target(dataset, roles, goal)
    found, excluded = candidates(dataset, roles, spec)
    terms = [each.term for each in found if each.proposed]
    return Proposal(spec=spec.replace(terms=terms[:MOST_TERMS]), candidates=found, excluded=excluded)


def candidates(dataset: Dataset, roles: Roles, target: Target | None) -> tuple[list[Candidate], dict[str, str]]:
    """The columns that could be terms, and the reasons against the others."""
    excluded = unfit_columns(dataset, roles)
    if target is None:
        columns = [column for column in dataset.types if column not in excluded]
        return [_by_type_alone(dataset, column) for column in columns], excluded
    in_use = (target.response, target.exposure, target.weights, *(offset.column for offset in target.offsets))
    excluded = dict.fromkeys(filter(None, in_use), "The model already uses it.") | excluded
    observations = observe(dataset, _without_impossible_rows(target), ("training",))
    columns = [column for column in dataset.types if column not in excluded]
    found = in_parallel(lambda column: candidate(observations, column), columns)
    spare = [each for each in found if each.term.control][:-1]
    return [
        each.replace(proposed=False, reason="Another column holds the year.") if each in spare else each
        for each in found
    ], excluded


def unfit_columns(dataset: Dataset, roles: Roles) -> dict[str, str]:
    return dataset.remember(("unfit", roles), lambda: unfit_as_factors(dataset, roles))


def _by_type_alone(dataset: Dataset, column: str) -> Candidate:
    is_factor = dataset.types[column] == "text" or len(dataset.coded(column).values) <= _MOST_NUMBERS_AS_LEVELS
    return Candidate(term=FactorSpec(column=column) if is_factor else BandsSpec(column=column), proposed=False)


def candidate(observations: Observations, column: str) -> Candidate:
    """The treatment that suits a column, and whether a first model should have it."""
    return observations.data.remember(("candidate", observations.key, column), lambda: _candidate(observations, column))


def _candidate(observations: Observations, column: str) -> Candidate:
    column_type = observations.data.types[column]
    distinct = int(np.count_nonzero(observations.totals_by_code(column)[0]))
    term: AnyTermSpec = FactorSpec(column=column)
    reason = ""
    if _PERIOD.fullmatch(column) and 1 < distinct <= _MOST_LEVELS and _are_calendar_years(observations.data, column):
        # Next year's policies have none of its levels, so it must not reach a plan's tables.
        term = FactorSpec(column=column, control=True)
    elif column_type != "text" and distinct > _MOST_NUMBERS_AS_LEVELS:
        term = BandsSpec(column=column, cuts=tuple(default_cuts(observations, column)))
        if column_type == "date":
            reason = "A date."
        elif _PLACE.search(column):
            reason = "A place: its order says little about risk."
        elif not term.cuts:
            reason = "Too few claims for credible bands."
    elif distinct > _MOST_LEVELS or distinct > max(8, np.count_nonzero(observations.actual) / _LEAST_CLAIMS_PER_LEVEL):
        reason = "Too many levels for its claims: group them first."
    elif distinct < 2:
        reason = "It has one value on these rows."
    elif "sex" in ideas_in(column):
        reason = "Rating on sex is unlawful in the EU and elsewhere."
    return Candidate(term=term, proposed=not reason, reason=reason)


def _are_calendar_years(data: Dataset, column: str) -> bool:
    """And not, say, the years since a policy began."""
    return data.types[column] != "number" or bool(np.nanmin(data.coded(column).numbers()) >= 1900)


def _needed_roles(goal: Goal) -> list[str]:
    return ["claim_count" if goal == "frequency" else "claim_amount"]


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


def _without_impossible_rows(target: Target) -> Target:
    """For choosing bands only. The fit itself refuses such rows, so that the user decides about them."""
    must_be_signed = FAMILIES[target.family].response_range in ("positive", "non_negative")
    columns = filter(None, (must_be_signed and target.response, target.exposure))
    conditions = [Filter(column=str(column), op=">=", value=0) for column in columns]
    return target.model_copy(update={"filter": (*target.filter, *conditions)})

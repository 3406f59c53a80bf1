"""The columns that could be terms, each with the treatment that suits it before any rate is seen."""

import numpy as np

from app.data.candidates import unfit_as_factors
from app.data.column_names import COORDINATE, PERIOD, POSTCODE, ideas_in
from app.data.dataset import Dataset
from app.data.filters import Filter
from app.data.roles import Roles
from app.frozen import Frozen
from app.glm.families import FAMILIES
from app.glm.observations import Observations, Target, observe
from app.glm.terms.bands import BandsSpec, default_cuts
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.factor import FactorSpec
from app.threads import in_parallel

_MOST_NUMBERS_AS_LEVELS = 8
_MOST_LEVELS = 30
_LEAST_CLAIMS_PER_LEVEL = 20


class Candidate(Frozen):
    term: AnyTermSpec
    proposed: bool
    reason: str = ""
    """Why not, if it is not proposed; and why, if it was chosen on evidence."""


def candidates(dataset: Dataset, roles: Roles, target: Target | None) -> tuple[list[Candidate], dict[str, str]]:
    """The columns that could be terms, and the reasons against the others."""
    excluded = unfit_columns(dataset, roles)
    if target is None:
        columns = [column for column in dataset.types if column not in excluded]
        return [_by_type_alone(dataset, column) for column in columns], excluded
    in_use = (target.response, target.exposure, target.weights, *(offset.column for offset in target.offsets))
    excluded = dict.fromkeys(filter(None, in_use), "The model already uses it.") | excluded
    observations = observe(dataset, without_impossible_rows(target), ("training",))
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
    if PERIOD.fullmatch(column) and 1 < distinct <= _MOST_LEVELS and _are_calendar_years(observations.data, column):
        # Next year's policies have none of its levels, so it must not reach a plan's tables.
        term = FactorSpec(column=column, control=True)
    elif column_type != "text" and distinct > _MOST_NUMBERS_AS_LEVELS:
        term = BandsSpec(column=column, cuts=tuple(default_cuts(observations, column)))
        if column_type == "date":
            reason = "A date."
        elif POSTCODE.search(column) or COORDINATE.search(column):
            reason = "A place: its order says little about risk."
        elif not term.cuts:
            reason = "Too few claims for credible bands."
    elif distinct > _MOST_LEVELS or distinct > max(8, np.count_nonzero(observations.actual) / _LEAST_CLAIMS_PER_LEVEL):
        reason = "Too many levels for its claims: group them first."
    elif distinct < 2:
        reason = "It has one value on these rows."
    elif f"{column}_group" in observations.data.types:
        reason = f"{column}_group holds its groups."
    elif "sex" in ideas_in(column):
        reason = "Rating on sex is unlawful in the EU and elsewhere."
    return Candidate(term=term, proposed=not reason, reason=reason)


def _are_calendar_years(data: Dataset, column: str) -> bool:
    """And not, say, the years since a policy began."""
    return data.types[column] != "number" or bool(np.nanmin(data.coded(column).numbers()) >= 1900)


def without_impossible_rows[T: Target](target: T) -> T:
    """For choosing terms only. The fit itself refuses such rows, so that the user decides about them."""
    must_be_signed = FAMILIES[target.family].response_range in ("positive", "non_negative")
    columns = filter(None, (must_be_signed and target.response, target.exposure))
    conditions = [Filter(column=str(column), op=">=", value=0) for column in columns]
    return target.model_copy(update={"filter": (*target.filter, *conditions)})

"""The rows of a fit: which are in, which are left out and why, and their response, weight and offset."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset, Part
from app.data.filters import Filter
from app.errors import InvalidInput, counted, listed
from app.frozen import Frozen
from app.glm.events import events_in
from app.glm.families import FAMILIES, FamilyName, ResponseRange
from app.result import Notice, show
from app.stats.totals import totals_by_code


class Offset(Frozen):
    """A known effect that the model does not estimate, such as a deductible factor."""

    column: str
    scale: Literal["multiplier", "link"] = "multiplier"
    """`multiplier` if the column multiplies the rate; `link` if it is added to the linear predictor."""

    def on_link_scale(self, dataset: Dataset) -> Floats:
        values = dataset.numbers(self.column)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(values) if self.scale == "multiplier" else values


class Target(Frozen):
    """What is modelled, and on which rows."""

    family: FamilyName
    response: str
    """A total for each row, such as its number of claims or their amount."""
    event: str | None = None
    """For a binomial response in words: the level that is the event. Yes or true unless given."""
    exposure: str | None = None
    """The volume behind the response: years for frequency and pure premium, claims for severity."""
    weights: str | None = None
    """Further prior weights, as for a response that is already an average."""
    offsets: tuple[Offset, ...] = ()
    filter: tuple[Filter, ...] = ()
    """Conditions that a row must all meet."""

    def response_in(self, dataset: Dataset) -> Floats:
        if self.family == "binomial" and (self.event or dataset.require(self.response, "response") == "text"):
            dataset.require(self.response, "response")
            return events_in(dataset, self.response, self.event)
        dataset.require_numbers(self.response, "response")
        return dataset.numbers(self.response)


class LeftOut(Frozen):
    code: str
    reason: str
    rows: int
    exposure: float
    response: float


@dataclass(frozen=True)
class Observations:
    data: Dataset
    response: Floats
    exposure: Floats
    rate: Floats
    """Response per unit of exposure."""
    weight: Floats
    """Exposure times the prior weights."""
    actual: Floats
    """Rate times weight."""
    offset: Floats | None
    left_out: list[LeftOut]
    response_range: ResponseRange
    key: Hashable

    @property
    def rows(self) -> int:
        return self.data.rows

    def has_estimate(self, weight: Floats | float, actual: Floats | float) -> Flags:
        """From their totals: the levels that have claims, or for a proportion both outcomes."""
        if self.response_range == "any":
            return np.greater(weight, 0)
        return np.greater(actual, 0) & (actual < weight * (1 - 1e-13) if self.response_range == "proportion" else True)

    def where(self, keep: Flags, what: Hashable | None = None) -> Observations:
        """Some of the rows. `what` names the choice, so that work on them is cached."""
        if keep.all():
            return self
        arrays = {name: getattr(self, name)[keep] for name in ("response", "exposure", "rate", "weight", "actual")}
        offset = None if self.offset is None else self.offset[keep]
        return replace(self, data=self.data.where(keep, what and (self.key, what)), offset=offset, **arrays)

    def detached(self, columns: Iterable[str]) -> Observations:
        return replace(self, data=self.data.detached(columns))

    def totals_by_code(self, column: str) -> tuple[Floats, Floats]:
        """The weight and the response at each of a column's distinct values."""

        def compute() -> tuple[Floats, Floats]:
            coded = self.data.coded(column)
            return totals_by_code(coded.codes, self.weight, self.actual, coded.size)

        return self.data.remember(("totals", self.key, column), compute)


def observe(dataset: Dataset, target: Target, parts: Sequence[Part]) -> Observations:
    key = (
        FAMILIES[target.family].response_range,
        *(getattr(target, name) for name in ("response", "event", "exposure", "weights", "offsets", "filter")),
    )
    # Checked on every row, so that a fit never succeeds only for its validation to be refused.
    dataset.remember(("checked", key), lambda: _refuse_impossible_rows(dataset, target))
    rows = dataset.part(*parts)
    return rows.remember(("observations", key), lambda: _observe(rows, target, key))


def notices_of(left_out: Sequence[LeftOut], target: Target) -> list[Notice]:
    notices = []
    for each in left_out:
        held = f"{show(each.response, 'amount')} of {target.response}"
        if each.code == "zero_exposure" and each.response:
            message = f"Rows where {each.reason} hold {held}. They are left out, so the model does not price it."
            notices.append(Notice(code="response_without_exposure", message=message))
        elif each.code.startswith("missing"):
            message = f"Left out: {counted(each.rows, 'row')} where {each.reason}"
            notices.append(Notice(code=each.code, message=message + (f", holding {held}." if each.response else ".")))
    return notices


def _volumes(target: Target) -> dict[str, str]:
    return {role: column for role, column in (("exposure", target.exposure), ("weights", target.weights)) if column}


def _observe(dataset: Dataset, target: Target, key: Hashable) -> Observations:
    response = target.response_in(dataset)
    exposure = dataset.numbers(target.exposure) if target.exposure else np.ones(dataset.rows)
    kept, left_out = np.ones(dataset.rows, dtype=bool), []

    def leave_out(code: str, reason: str, rows: Flags) -> None:
        if rows.any() and len(leaving := np.flatnonzero(rows & kept)):
            totals = {"exposure": np.nansum(exposure[leaving]), "response": np.nansum(response[leaving])}
            left_out.append(LeftOut(code=code, reason=reason, rows=len(leaving), **totals))
            kept[leaving] = False

    for condition in target.filter:
        leave_out("filtered", f"the filter “{condition}” is not met", ~condition.keeps(dataset))
    for role, column in _volumes(target).items():
        leave_out(f"missing_{role}", f"{column} is missing", np.isnan(dataset.numbers(column)))
        leave_out(f"zero_{role}", f"{column} is zero", dataset.numbers(column) == 0)
    leave_out("missing_response", f"{target.response} is missing", np.isnan(response))
    for offset in target.offsets:
        leave_out("missing_offset", f"{offset.column} is missing", np.isnan(dataset.numbers(offset.column)))

    data = dataset.where(kept, key)
    if left_out:
        response, exposure = response[kept], exposure[kept]
    prior = data.numbers(target.weights) if target.weights else None
    return Observations(
        data=data,
        response=response,
        exposure=exposure,
        rate=response / exposure,
        weight=exposure if prior is None else exposure * prior,
        actual=response if prior is None else response * prior,
        offset=np.sum([each.on_link_scale(data) for each in target.offsets], axis=0) if target.offsets else None,
        left_out=left_out,
        response_range=FAMILIES[target.family].response_range,
        key=key,
    )


def _refuse_impossible_rows(dataset: Dataset, target: Target) -> None:
    kept = np.ones(dataset.rows, dtype=bool)
    for index, condition in enumerate(target.filter):
        condition.require_known_levels(dataset, f"filter.{index}.column")
        kept &= condition.keeps(dataset, f"filter.{index}.column")

    def refuse(bad: Flags, column: str, fault: str, why: str, field: str, remedy: dict[str, object] | None) -> None:
        if len(rows := np.flatnonzero(kept & bad)):
            raise InvalidInput(
                f"'{column}' is {fault} on {counted(len(rows), 'row')} "
                f"(row {listed(dataset.row_numbers(rows[:5]))}{' …' if len(rows) > 5 else ''}), and {why}.",
                "Correct those rows, or leave them out with a filter.",
                field=field,
                suggested_filter=remedy and {"column": column, **remedy},
            )

    def require(column: str, field: str, why: str, *, zero_allowed: bool) -> None:
        dataset.require_numbers(column, field)
        if zero_allowed:
            refuse(dataset.numbers(column) < 0, column, "negative", why, field, {"op": ">=", "value": 0})
        else:
            refuse(dataset.numbers(column) <= 0, column, "zero or negative", why, field, {"op": ">", "value": 0})

    for role, column in _volumes(target).items():
        require(column, role, f"{role} cannot be", zero_allowed=True)
        kept &= dataset.numbers(column) > 0
    family, response = FAMILIES[target.family], target.response_in(dataset)
    if family.response_range == "proportion":
        trials = dataset.numbers(target.exposure) if target.exposure else 1
        fault = f"negative or above {target.exposure or 1}"
        refuse(
            (response < 0) | (response > trials),
            target.response,
            fault,
            "events cannot outnumber trials",
            "response",
            None,
        )
    elif family.response_range != "any":
        zero_allowed = family.response_range != "positive"
        require(
            target.response, "response", f"the {family.title} family does not allow that", zero_allowed=zero_allowed
        )
    for index, offset in enumerate(target.offsets):
        dataset.require_numbers(offset.column, f"offsets.{index}.column")
        if offset.scale == "multiplier":
            require(offset.column, f"offsets.{index}.column", "a multiplier cannot be", zero_allowed=False)

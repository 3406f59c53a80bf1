"""The rows of a fit: which are in, which are left out and why, and their response, weight and offset."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset, Part
from app.data.filters import Filter
from app.errors import InvalidInput, counted, listed
from app.frozen import Frozen
from app.glm.families import FAMILIES, FamilyName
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
    exposure: str | None = None
    """The volume behind the response: years for frequency and pure premium, claims for severity."""
    weights: str | None = None
    """Further prior weights, as for a response that is already an average."""
    offsets: tuple[Offset, ...] = ()
    filter: tuple[Filter, ...] = ()
    """Conditions that a row must all meet."""


class LeftOut(Frozen):
    code: str
    reason: str
    rows: int
    exposure: float
    response: float


@dataclass(frozen=True)
class Observations:
    data: Dataset
    rate: Floats
    """Response per unit of exposure."""
    weight: Floats
    """Exposure times the prior weights."""
    actual: Floats
    """Rate times weight."""
    offset: Floats | None
    left_out: list[LeftOut]
    key: Hashable

    @property
    def rows(self) -> int:
        return self.data.rows

    def totals_by_code(self, column: str) -> tuple[Floats, Floats]:
        """The weight and the response at each of a column's distinct values."""

        def compute() -> tuple[Floats, Floats]:
            coded = self.data.coded(column)
            return totals_by_code(coded.codes, self.weight, self.actual, coded.size)

        return self.data.remember(("totals", self.key, column), compute)


def observe(dataset: Dataset, target: Target, parts: Sequence[Part]) -> Observations:
    key = (
        FAMILIES[target.family].response_range,
        *(getattr(target, name) for name in ("response", "exposure", "weights", "offsets", "filter")),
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
    response = dataset.numbers(target.response)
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
        rate=response / exposure,
        weight=exposure if prior is None else exposure * prior,
        actual=response if prior is None else response * prior,
        offset=np.sum([each.on_link_scale(data) for each in target.offsets], axis=0) if target.offsets else None,
        left_out=left_out,
        key=key,
    )


def _refuse_impossible_rows(dataset: Dataset, target: Target) -> None:
    kept = np.ones(dataset.rows, dtype=bool)
    for index, condition in enumerate(target.filter):
        condition.require_known_levels(dataset, f"filter.{index}.column")
        kept &= condition.keeps(dataset, f"filter.{index}.column")

    def require(column: str, field: str, why: str, *, zero_allowed: bool) -> None:
        dataset.require_numbers(column, field)
        values = dataset.numbers(column)
        if len(bad := np.flatnonzero(kept & (values < 0 if zero_allowed else values <= 0))):
            raise InvalidInput(
                f"'{column}' is {'negative' if zero_allowed else 'zero or negative'} on {counted(len(bad), 'row')} "
                f"(row {listed(dataset.row_numbers(bad[:5]))}{' …' if len(bad) > 5 else ''}), and {why}.",
                "Correct those rows, or leave them out with a filter.",
                field=field,
                suggested_filter={"column": column, "op": ">=" if zero_allowed else ">", "value": 0},
            )

    for role, column in _volumes(target).items():
        require(column, role, f"{role} cannot be", zero_allowed=True)
        kept &= dataset.numbers(column) > 0
    family = FAMILIES[target.family]
    zero_allowed = family.response_range != "positive"
    require(target.response, "response", f"a {family.title} response cannot be", zero_allowed=zero_allowed)
    for index, offset in enumerate(target.offsets):
        dataset.require_numbers(offset.column, f"offsets.{index}.column")
        if offset.scale == "multiplier":
            require(offset.column, f"offsets.{index}.column", "a multiplier cannot be", zero_allowed=False)

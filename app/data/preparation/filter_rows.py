"""Keep only some rows."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from app.data.columns import Flags
from app.data.filters import Filter
from app.data.preparation.recoveries import AS_BOOKED
from app.data.preparation.step import OtherTables, Outcome, Stage, Step
from app.data.preparation.totals import totals_table
from app.errors import InvalidInput, counted
from app.result import Notice, result_of, show

_NOTABLE_GAP = 0.005


class FilterRows(Step):
    """Keeps the rows that meet every condition."""

    title: ClassVar[str] = "Filter rows"
    kind: Literal["filter"] = "filter"
    conditions: tuple[Filter, ...] = Field(min_length=1)

    def describe(self) -> str:
        return f"Keep rows where {' and '.join(map(str, self.conditions))}"

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        kept = np.ones(len(stage.frame), dtype=bool)
        groups = [("In", kept.copy())]
        for index, condition in enumerate(self.conditions):
            meets = condition.keeps(stage.data, f"conditions.{index}.column")
            groups.append((f"Left out by {condition}", kept & ~meets))
            kept &= meets
        if not kept.any():
            raise InvalidInput("No row meets these conditions.", "Check their values.", field="conditions")
        conclusion = f"{counted(int((~kept).sum()), 'row')} left out, and {int(kept.sum()):,} kept."
        # Not a refusal, since next year's extract may simply lack a level.
        notices = [notice for condition in self.conditions for notice in _unknown_levels(condition, stage)]
        notices += _recoveries_of_the_book(stage, kept & stage.is_unsealed)
        tables = {"totals": totals_table("Rows kept", stage, [*groups, ("Kept", kept)], outcomes=not stage.split)}
        return Outcome(stage.keeping(np.flatnonzero(kept)), result_of(conclusion, {}, tables, notices))


def _recoveries_of_the_book(stage: Stage, kept: Flags) -> list[Notice]:
    """An earlier join spread recoveries over all claims, and a segment's own may be far from that share."""
    notices = []
    for column, kind in stage.data.types.items():
        if kind == "number" == stage.data.types.get(booked := column + AS_BOOKED):
            netted, own = (np.nansum(stage.data.numbers(name)[kept]) for name in (column, booked))
            if abs(netted - own) > _NOTABLE_GAP * abs(own):
                message = (
                    f"These rows bear the whole book's share of recoveries: {column} is {show(netted, 'amount')}"
                    f"{' outside the test rows' * bool(stage.split)}, against {show(own, 'amount')} as booked. "
                    "To price them on their own recoveries, filter before joining the claims."
                )
                notices.append(Notice(code="recoveries_of_the_book", message=message))
    return notices


def _unknown_levels(condition: Filter, stage: Stage) -> list[Notice]:
    try:
        condition.require_known_levels(stage.data)
    except InvalidInput as error:
        return [Notice(code="unknown_level", message=str(error))]
    return []

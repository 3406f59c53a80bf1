"""Keep only some rows."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from app.data.filters import Filter
from app.data.preparation.step import OtherTables, Outcome, Stage, Step
from app.data.preparation.totals import totals_table
from app.errors import InvalidInput, counted
from app.result import Notice, result_of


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
        tables = {"totals": totals_table("Rows kept", stage, [*groups, ("Kept", kept)], outcomes=not stage.split)}
        return Outcome(stage.keeping(np.flatnonzero(kept)), result_of(conclusion, {}, tables, notices))


def _unknown_levels(condition: Filter, stage: Stage) -> list[Notice]:
    try:
        condition.require_known_levels(stage.data)
    except InvalidInput as error:
        return [Notice(code="unknown_level", message=str(error))]
    return []

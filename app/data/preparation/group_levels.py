"""Give each level of a column the name of its group, such as each postcode its zone."""

from collections import Counter
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from app.data.columns import level_key
from app.data.dataset import Dataset
from app.data.preparation.keys import free_name
from app.data.preparation.step import NewColumn, NewColumns, OtherTables, Outcome, Stage, Step
from app.errors import InvalidInput, counted, listed
from app.frozen import Frozen
from app.result import Notice, result_of

MOST_GROUPS_SUGGESTED = 30


class Group(Frozen):
    name: NewColumn
    levels: tuple[str, ...] = Field(min_length=1)


class GroupLevels(Step):
    """Adds a column that names each level's group. A model's Zones tab can work the groups out from experience."""

    title: ClassVar[str] = "Group levels"
    kind: Literal["group_levels"] = "group_levels"
    column: str
    name: NewColumn = "zone"
    groups: tuple[Group, ...] = Field(min_length=1, max_length=1000)

    @model_validator(mode="after")
    def _nothing_repeats(self) -> Self:
        names, levels = [each.name for each in self.groups], [level for each in self.groups for level in each.levels]
        for labels in (names, levels):
            key, times = Counter(map(level_key, labels)).most_common(1)[0]
            if times > 1:
                raise InvalidInput(f"'{key}' is given more than once.", "Keep one.", field="groups")
        return self

    @cached_property
    def _group_of_key(self) -> dict[str, int]:
        return {level_key(level): place for place, group in enumerate(self.groups) for level in group.levels}

    @classmethod
    def suggest_for_column(cls, stage: Stage, column: str) -> dict[str, Any]:
        """The commonest levels with 1% of the rows or more stand alone, and the others share a group."""
        coded = stage.data.coded(column)
        rows = np.bincount(coded.codes[stage.frame[column].notna().to_numpy()])
        order = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]
        levels = coded.labels(order)
        alone = min(int((rows >= 0.01 * rows.sum()).sum()), MOST_GROUPS_SUGGESTED)
        groups = [{"name": level, "levels": [level]} for level in levels[:alone]]
        if alone and (rest := levels[alone:]):
            groups.append({"name": free_name(levels[:alone], "Other"), "levels": rest})
        return {"column": column, "name": free_name(stage.frame.columns, f"{column}_group"), "groups": groups}

    def describe(self) -> str:
        levels = counted(len(self._group_of_key), "level")
        return f"Group {levels} of {self.column} into {len(self.groups)} as {self.name}"

    def makes_for_scoring(self) -> dict[str, tuple[str, ...]]:
        return {self.name: (self.column,)}

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        coded, group_of = data.coded(self.column), self._group_of_key
        codes = np.array([group_of.get(key, -1) for key in coded.keys])[coded.codes]
        return {self.name: pd.Series(pd.Categorical.from_codes(codes, pd.Index([each.name for each in self.groups])))}

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        stage.data.require(self.column, "column")
        made = self.columns_for_scoring(stage.data)
        is_lost, coded = made[self.name].isna().to_numpy(), stage.data.coded(self.column)
        if is_lost.all():
            raise InvalidInput(f"No level of '{self.column}' is in a group.", "Check the levels.", field="groups")
        lost = coded.labels(np.unique(coded.codes[is_lost]).astype(np.intp))
        message = f"In no group: {listed(lost)}. {self.name} is missing on their rows."
        conclusion = f"{int((~is_lost).sum()):,} of {counted(len(is_lost), 'row')} are in a group."
        notices = [Notice(code="ungrouped_levels", message=message)] if lost else []
        return Outcome(stage.with_columns(made), result_of(conclusion, {}, notices=notices))

"""Give each level of a column the name of its group, such as each postcode its zone."""

from collections import Counter
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from app.data.columns import Flags, Positions, level_key
from app.data.dataset import Dataset
from app.data.preparation.keys import free_name
from app.data.preparation.step import NewColumn, NewColumns, OtherTables, Outcome, Stage, Step
from app.data.preparation.totals import totals_by_group
from app.errors import InvalidInput, counted, listed
from app.frozen import Frozen
from app.result import Notice, result_of

_MOST_GROUPS_SUGGESTED = 30
OTHER = "Other"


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
    other: str = OTHER
    """The group, if there is one of this name, that also takes every level that is not listed."""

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
        alone = min(int((rows >= 0.01 * rows.sum()).sum()), _MOST_GROUPS_SUGGESTED)
        own = [level for level in levels[:alone] if level_key(level) != level_key(OTHER)]
        groups = [{"name": level, "levels": [level]} for level in own]
        if alone and (rest := [level for level in levels if level not in own]):
            groups.append({"name": OTHER, "levels": rest})
        return {"column": column, "name": free_name(stage.frame.columns, f"{column}_group"), "groups": groups}

    def describe(self) -> str:
        levels = counted(len(self._group_of_key), "level")
        return f"Group {levels} of {self.column} into {len(self.groups)} as {self.name}"

    def makes_for_scoring(self) -> dict[str, tuple[str, ...]]:
        return {self.name: (self.column,)}

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        return self._column(self._groups(data))

    def notes_for_scoring(self, data: Dataset) -> list[tuple[Positions, list[str]]]:
        rows, coded = np.flatnonzero(self._goes_to_other(data)), data.coded(self.column)
        levels = coded.labels(coded.codes[rows].astype(np.intp))
        return [
            (rows, [f"'{self.column}' is '{each}', which is in no group: rated as {self.other}." for each in levels])
        ]

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        data = stage.data
        data.require(self.column, "column")
        if (self._listed_groups(data) < 0).all():
            raise InvalidInput(f"No level of '{self.column}' is in a group.", "Check the levels.", field="groups")
        group, notices = self._groups(data), []
        for code, rows, fate in (
            ("levels_sent_to_other", self._goes_to_other(data), f"They go to {self.other}"),
            ("ungrouped_levels", group < 0, f"{self.name} is missing there"),
        ):
            if rows.any():
                coded = data.coded(self.column)
                levels = listed(coded.labels(np.unique(coded.codes[rows]).astype(np.intp)))
                message = f"In no group, on {counted(int(rows.sum()), 'row')} of {self.column}: {levels}. {fate}."
                notices.append(Notice(code=code, message=message))
        conclusion = f"{int((group >= 0).sum()):,} of {counted(len(group), 'row')} are in a group."
        table = totals_by_group("Groups", stage, [each.name for each in self.groups], group, outcomes=not stage.split)
        return Outcome(stage.with_columns(self._column(group)), result_of(conclusion, {}, {"groups": table}, notices))

    @cached_property
    def place_of_other(self) -> int:
        return next((at for at, each in enumerate(self.groups) if level_key(each.name) == level_key(self.other)), -1)

    def _listed_groups(self, data: Dataset) -> Positions:
        coded, group_of = data.coded(self.column), self._group_of_key
        return np.array([group_of.get(key, -1) for key in coded.keys])[coded.codes]

    def _goes_to_other(self, data: Dataset) -> Flags:
        """A missing value is no rare level, and stays missing."""
        coded = data.coded(self.column)
        return (self._listed_groups(data) < 0) & (coded.codes < len(coded.values)) & (self.place_of_other >= 0)

    def _groups(self, data: Dataset) -> Positions:
        return np.where(self._goes_to_other(data), self.place_of_other, self._listed_groups(data))

    def _column(self, group: Positions) -> NewColumns:
        return {self.name: pd.Series(pd.Categorical.from_codes(group, pd.Index([each.name for each in self.groups])))}

"""A factor: each level, or each group of levels, has its own relativity."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field

from app.data.columns import CodedColumn, Positions, level_key, natural_order
from app.errors import InvalidInput, unknown_name
from app.glm.observations import Observations
from app.glm.terms.levels import LevelTerm, LevelTermSpec
from app.glm.terms.term import MOST_PARAMETERS, Term, too_many_parameters


class Factor(LevelTerm):
    kind: Literal["factor"] = "factor"
    members: list[list[str]]
    """The column's values in each level."""

    def level_of_code(self, coded: CodedColumn) -> Positions:
        level_of = _level_of_key(tuple(map(tuple, self.members)))
        return np.array([level_of.get(key, -1) for key in coded.keys], dtype=np.intp)

    def find(self, label: str) -> int:
        """A group is also found by any of its members."""
        if level_key(label) not in map(level_key, self.levels):
            for level, members in enumerate(self.members):
                if level_key(label) in map(level_key, members):
                    return level
        return super().find(label)


class FactorSpec(LevelTermSpec):
    """Any column can be a factor; its levels are then text."""

    kind: Literal["factor"] = "factor"
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Levels that share one relativity, by the name of their group."""

    def describe(self) -> str:
        return "factor"

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> LevelTerm:
        coded = observations.data.coded(self.column)
        present = np.flatnonzero(observations.totals_by_code(self.column)[0])
        if (at_least := len(present) - sum(map(len, self.groups.values()))) > MOST_PARAMETERS:
            raise too_many_parameters(self.title, at_least)
        labels = list({level_key(label): label for label in reversed(coded.labels(present))}.values())[::-1]
        if observations.data.types[self.column] == "text":
            labels.sort(key=natural_order)
        group_of = self._group_of_member(coded)
        members: dict[str, list[str]] = {}
        for label in labels:
            group = group_of.get(level_key(label))
            members.setdefault(label if group is None else group, [label] if group is None else [*self.groups[group]])
        self._refuse_clashing_names(labels, group_of)
        factor = Factor(name=self.title, column=self.column, levels=list(members), members=list(members.values()))
        return self.with_base(factor, observations)

    def _group_of_member(self, coded: CodedColumn) -> dict[str, str]:
        known = {level_key(label): label for label in coded.labels()} if self.groups else {}
        group_of: dict[str, str] = {}
        for group, members in self.groups.items():
            for member in members:
                if level_key(member) not in known:
                    raise unknown_name(f"'{self.column}' level", member, known.values())
                if group_of.setdefault(level_key(member), group) != group:
                    raise InvalidInput(f"'{member}' is in two groups of '{self.title}'.", "Keep it in one.")
        return group_of

    def _refuse_clashing_names(self, labels: list[str], group_of: Mapping[str, str]) -> None:
        taken = set(map(level_key, labels)) - set(group_of)
        for group in self.groups:
            if level_key(group) in taken or not group.strip():
                raise InvalidInput(
                    f"A group of '{self.title}' is named '{group}', which is empty or names another level.",
                    "Give the group a name of its own.",
                )
            taken.add(level_key(group))


@lru_cache(256)
def _level_of_key(members: tuple[tuple[str, ...], ...]) -> dict[str, int]:
    return {level_key(member): level for level, group in enumerate(members) for member in group}

"""A factor: each level, or each group of levels, has its own relativity."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
lazy from scipy import sparse

from app.data.columns import CodedColumn, Positions, level_key, natural_order
from app.data.dataset import Dataset
from app.errors import InvalidInput, unknown_name
from app.glm.design import Block
from app.glm.observations import Observations
from app.glm.terms.levels import LevelTerm, LevelTermSpec
from app.glm.terms.term import Status, Term, too_many_parameters
from app.stats.prediction import Remark

Credibility = Annotated[float, Field(gt=0)] | Literal["estimate"]
# Codes have 16 bits.
MOST_LEVELS = 65_000


class Factor(LevelTerm):
    kind: Literal["factor"] = "factor"
    members: list[list[str]]
    """The column's values in each level."""
    credibility: Credibility | None = None

    def blocks(self, data: Dataset) -> list[Block]:
        if self.credibility is None:
            return super().blocks(data)
        # A level that was never seen has no experience at all, so credibility gives it the average: an empty cell.
        grouping, cells = self.grouping(data), self.width + 1
        return [
            Block(sparse.eye_array(cells, self.width, format="coo"), grouping.codes, grouping.level_of_code % cells)
        ]

    def remarks(self, data: Dataset) -> list[Remark]:
        if self.credibility is None:
            return super().remarks(data)
        rows = np.flatnonzero(self.grouping(data).levels() < 0)
        return [Remark(rows, f"This '{self.column}' has no experience, and is rated at the average.", is_error=False)]

    def held(self, is_multiplicative: bool = True) -> dict[int, tuple[Status, float]]:
        """Under credibility the average is the base, and no level is."""
        return super().held(is_multiplicative) if self.credibility is None else {}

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

    menu_name = "Factor"
    kind: Literal["factor"] = "factor"
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Levels that share one relativity, by the name of their group."""
    credibility: Credibility | None = None
    """Shrinks thin levels toward the other terms' rate: the standard deviation of the true effects, or "estimate"."""

    def describe(self) -> str:
        return "factor" + " with credibility" * (self.credibility is not None)

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Factor:
        coded = observations.data.coded(self.column)
        present = np.flatnonzero(observations.totals_by_code(self.column)[0])
        if (at_least := len(present) - sum(map(len, self.groups.values()))) > MOST_LEVELS:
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
        if self.credibility is not None and (self.fixed or self.fused or self.monotone):
            raise InvalidInput(
                f"'{self.title}' cannot have credibility and be fixed, fused or monotone.", "Choose one."
            )
        return self.with_base(factor.model_copy(update={"credibility": self.credibility}), observations)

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

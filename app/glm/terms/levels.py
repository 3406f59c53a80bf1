"""What factors and bands share: one coefficient for each level, the base's held at zero."""

from abc import abstractmethod
from collections.abc import Sequence
from math import log
from typing import Literal

import numpy as np
from pydantic import Field

from app.data.columns import MISSING, CodedColumn, Flags, Floats, Positions, level_key
from app.data.dataset import Dataset
from app.errors import InvalidInput, unknown_name
from app.glm.design import Block, identity
from app.glm.observations import Observations
from app.glm.terms.term import ColumnTerm, ColumnTermSpec, Status
from app.stats.prediction import Remark
from app.stats.totals import Grouping

Direction = Literal["increasing", "decreasing"]


class LevelTerm(ColumnTerm):
    levels: list[str]
    base: int = 0
    weights: list[float] = []  # noqa: RUF012  pydantic copies defaults
    """Each level's weight in the rows that it was learned from."""
    fixed: dict[int, float] = {}  # noqa: RUF012
    """Known relativities, by level."""
    fused: bool = False
    monotone: Direction | None = None

    @abstractmethod
    def level_of_code(self, coded: CodedColumn) -> Positions:
        """The level of each distinct value, or -1 where there is none."""

    @property
    def labels(self) -> list[str]:
        return self.levels

    @property
    def is_ordered(self) -> bool:
        return False

    def lower_bounds(self) -> Sequence[float | None]:
        return [None] * self.width

    def grouping(self, data: Dataset) -> Grouping:
        coded = data.coded(self.column)
        return Grouping(coded.codes, self.level_of_code(coded), self.levels)

    @property
    def latest(self) -> int:
        """The level at which a control is held when a row has none of its own: the last, as the latest year is."""
        return max(self.width - 1 - (self.levels[-1] == MISSING), 0)

    def blocks(self, data: Dataset) -> list[Block]:
        grouping = self.grouping(data)
        levels = np.where(grouping.level_of_code < 0, self.latest, grouping.level_of_code)
        return [Block(identity(self.width), grouping.codes, levels)]

    def remarks(self, data: Dataset) -> list[Remark]:
        coded = data.coded(self.column)
        is_unseen = self.level_of_code(coded) < 0
        if not is_unseen[:-1].any() and coded.codes.max(initial=0) < coded.size - 1:
            return []
        rows = np.flatnonzero(is_unseen[coded.codes])
        if self.control:
            return [Remark(rows, f"The control '{self.name}' is held at {self.levels[self.latest]}.", is_error=False)]
        codes, code_of_row = np.unique(coded.codes[rows], return_inverse=True)
        messages = [unseen(self.column, label) for label in coded.labels(codes.astype(np.intp))]
        return [Remark(rows, [messages[code] for code in code_of_row], is_error=True)]

    def held(self, is_multiplicative: bool = True) -> dict[int, tuple[Status, float]]:
        if is_multiplicative and min(self.fixed.values(), default=1) <= 0:
            raise InvalidInput(f"A fixed relativity of '{self.name}' is not positive.", "Give a number above zero.")
        held: dict[int, tuple[Status, float]] = {self.base: ("base", 0.0)}
        return held | {
            level: ("fixed", log(value) if is_multiplicative else value) for level, value in self.fixed.items()
        }

    def cells(self, data: Dataset) -> tuple[Grouping, Positions]:
        return self.grouping(data), np.arange(self.width)

    def cell_totals(self, observations: Observations, cells: Grouping) -> tuple[Floats, Floats]:
        weight, actual = observations.totals_by_code(self.column)
        return cells.merge(weight), cells.merge(actual)

    def stand_in(self, index: int, coefficients: Floats, has_estimate: Flags, is_multiplicative: bool) -> float:
        weights = np.multiply(self.weights, has_estimate)
        if not is_multiplicative:
            return float(np.average(coefficients, weights=weights))
        return float(np.log(np.average(np.exp(coefficients), weights=weights)))

    def stand_in_rule(self) -> str:
        return "the average relativity of the term's other levels"

    def find(self, label: str) -> int:
        keys = [level_key(level) for level in self.levels]
        if level_key(label) not in keys:
            raise unknown_name(f"'{self.name}' level", label, self.levels)
        return keys.index(level_key(label))


class LevelTermSpec(ColumnTermSpec):
    base: str | None = None
    """The level whose relativity is 1. Unless given, the one with most exposure that has claims."""
    fixed: dict[str, float] = Field(default_factory=dict)
    """Levels held at known relativities (or effects, under an identity or reciprocal link) while the rest refit."""
    fused: bool = False
    """The model's penalty acts on the steps between levels, so that the data choose the cuts or the groups."""
    monotone: Direction | None = None
    """The relativities may only rise, or only fall, from each level to the next."""

    def with_base[Learned: LevelTerm](self, term: Learned, observations: Observations) -> Learned:
        weight, actual = term.cell_totals(observations, term.grouping(observations.data))
        has_estimate = observations.has_estimate(weight, actual)
        base = int(np.argmax(weight * has_estimate)) if self.base is None else term.find(self.base)
        if self.base is not None and not has_estimate[base]:
            raise InvalidInput(
                f"'{self.base}' has no claims, or no other outcome, so it cannot be the base of '{self.title}'.",
                "Choose another base level.",
            )
        if self.fixed and (self.fused or self.monotone):
            raise InvalidInput(
                f"'{self.title}' cannot have fixed levels and be fused or monotone.", "Free those levels."
            )
        fixed = {term.find(level): value for level, value in self.fixed.items()}
        if set(fixed) == {base} and fixed[base] not in (0, 1) and term.width > 1:
            raise InvalidInput(
                f"'{term.levels[base]}' is the base of '{self.title}', so fixing it alone would change no rate.",
                "Choose the base level that it is measured against.",
            )
        given = {"control": self.control, "fused": self.fused, "monotone": self.monotone}
        return term.model_copy(update={"base": base, "weights": weight.tolist(), "fixed": fixed, **given})


def unseen(column: str, label: str) -> str:
    if label == MISSING:
        return f"'{column}' is missing, and the model was fitted on no row where it is."
    return f"'{column}' is '{label}', a level that the model was not fitted on."

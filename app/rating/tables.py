"""A rate table: a relativity for each level of a column, or for each pair of levels of two."""

from itertools import product
from math import prod
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from app.data.columns import MISSING, Floats, Positions, level_key
from app.data.dataset import Dataset
from app.errors import unknown_name
from app.frozen import Frozen
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.stats.prediction import Remark
from app.stats.totals import Grouping

Axis = Annotated[Factor | Bands, Field(discriminator="kind")]


class RateTable(Frozen):
    name: str
    axes: tuple[Axis, ...] = Field(min_length=1, max_length=2)
    relativities: tuple[PositiveFloat, ...]
    """With two axes, the second varies fastest."""
    fallback: PositiveFloat | None = None
    """The relativity of a row that has no level here. Without one, such a row is not rated."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.relativities) != prod(axis.width for axis in self.axes):
            raise ValueError(f"The table '{self.name}' needs one relativity for each level")
        for axis in self.axes:
            if isinstance(axis, Bands):
                is_sound = axis.cuts == sorted(set(axis.cuts)) and axis.width - len(axis.cuts) in (1, 2)
            else:
                members = [level_key(member) for level in axis.members for member in level]
                is_sound = len(axis.members) == axis.width and len(set(members)) == len(members)
            if not is_sound or not 0 <= axis.base < axis.width:
                raise ValueError(f"The levels of '{axis.column}' in the table '{self.name}' overlap or do not add up")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(axis.column for axis in self.axes)

    @property
    def labels(self) -> list[str]:
        return [" × ".join(levels) for levels in product(*(axis.levels for axis in self.axes))]

    @property
    def base(self) -> int:
        return int(np.ravel_multi_index([axis.base for axis in self.axes], [axis.width for axis in self.axes]))

    def find(self, label: str) -> int:
        if len(self.axes) == 1:
            return self.axes[0].find(label)
        keys = list(map(level_key, self.labels))
        if level_key(label) not in keys:
            raise unknown_name(f"'{self.name}' level", label, self.labels)
        return keys.index(level_key(label))

    def grouping(self, data: Dataset) -> Grouping:
        for axis in self.axes:
            if isinstance(axis, Bands):
                data.require_numbers(axis.column, or_dates=True)
        first, *others = (axis.grouping(data) for axis in self.axes)
        if not others:
            return first
        down, across, cells = first.levels(), others[0].levels(), len(self.relativities)
        joint = np.where((down < 0) | (across < 0), cells, down * self.axes[1].width + across)
        return Grouping(joint.astype(np.uint32), np.append(np.arange(cells), -1), self.labels)

    def look_up(self, data: Dataset) -> Floats:
        """Each row's relativity. NaN where it has no level and there is no fallback."""
        grouping = self.grouping(data)
        return np.array([*self.relativities, self.fallback or np.nan])[grouping.level_of_code][grouping.codes]

    def remarks(self, data: Dataset, among: Positions | None = None) -> list[Remark]:
        remarks = []
        for axis in self.axes:
            coded = data.coded(axis.column)
            codes = coded.codes if among is None else coded.codes[among]
            lost = np.flatnonzero((axis.level_of_code(coded) < 0)[codes])
            distinct, place = np.unique(codes[lost], return_inverse=True)
            messages = [self._lacks(axis.column, label) for label in coded.labels(distinct.astype(np.intp))]
            rows = lost if among is None else among[lost]
            remarks.append(Remark(rows, [messages[each] for each in place], is_error=self.fallback is None))
        return remarks

    def _lacks(self, column: str, label: str) -> str:
        value = "missing" if label == MISSING else f"'{label}'"
        outcome = "" if self.fallback is None else f", so it takes the fallback of {self.fallback:g}"
        return f"'{column}' is {value}, which the table '{self.name}' does not have{outcome}."

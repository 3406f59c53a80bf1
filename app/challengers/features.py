"""Columns as trees read them. A value that a GLM would refuse or hold at a limit is refused or held here too."""

from collections.abc import Sequence

import numpy as np

from app.data.columns import MISSING, Floats
from app.data.dataset import Dataset
from app.frozen import Frozen
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.glm.terms.factor import Factor, FactorSpec
from app.glm.terms.levels import unseen
from app.glm.terms.ranges import outside_range
from app.glm.treatments import candidate
from app.stats.prediction import Remark

_MOST_UNUSED_LEVELS = 100


class Feature(Frozen):
    column: str
    factor: Factor | None = None
    """None for a number, which is split by its order."""
    control: bool = False
    low: float = 0
    high: float = 0
    has_missing: bool = False

    def values(self, data: Dataset) -> Floats:
        if self.factor is None:
            return data.numbers(self.column)
        levels = self.factor.grouping(data).levels()
        return np.where(levels < 0, self.factor.latest, levels).astype(np.float64)

    def remarks(self, data: Dataset) -> list[Remark]:
        if self.factor:
            return self.factor.remarks(data)
        missing = np.flatnonzero(np.isnan(data.numbers(self.column)) & (not self.has_missing))
        refused = Remark(missing, unseen(self.column, MISSING), is_error=True)
        return [refused, *outside_range(data, self.column, self.low, self.high)]


def matrix_of(features: Sequence[Feature], data: Dataset) -> Floats:
    matrix = np.empty((data.rows, len(features)))
    for place, feature in enumerate(features):
        matrix[:, place] = feature.values(data)
    return matrix


def features_of(model: FittedModel, observations: Observations, unused: Sequence[str]) -> list[Feature]:
    """The model's columns without its bands and groups, then those of `unused` that a tree can use."""
    types = observations.data.types
    mains = [term for term in model.terms if len(term.columns) == 1]
    chosen = {term.columns[0]: (isinstance(term, Factor), term.control) for term in mains}
    for column in unused:
        levels = np.count_nonzero(observations.totals_by_code(column)[0])
        if types[column] == "number" or (types[column] == "text" and levels <= _MOST_UNUSED_LEVELS):
            control = candidate(observations, column).term.control
            chosen[column] = (types[column] == "text" or control, control)
    return [
        _learn(observations, column, is_factor, control)
        for column, (is_factor, control) in chosen.items()
        if np.count_nonzero(observations.totals_by_code(column)[0]) > 1
    ]


def _learn(observations: Observations, column: str, is_factor: bool, control: bool) -> Feature:
    if is_factor:
        factor = FactorSpec(column=column, control=control).learn(observations, {})
        assert isinstance(factor, Factor)
        return Feature(column=column, factor=factor, control=control)
    numbers = observations.data.numbers(column)
    low, high, has_missing = np.nanmin(numbers), np.nanmax(numbers), bool(np.isnan(numbers).any())
    return Feature(column=column, control=control, low=low, high=high, has_missing=has_missing)

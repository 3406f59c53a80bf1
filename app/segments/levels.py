"""What is known about each level of a large factor: its place, its attributes and its residual experience."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.data.columns import Floats, Positions
from app.data.dataset import Dataset
from app.glm.at_estimates import at_estimates
from app.glm.fitted import FittedModel
from app.glm.folds import deal_folds
from app.glm.observations import Observations
from app.glm.row_scores import row_scores
from app.segments.credibility import Residuals

_FOLDS = 5
_COORDINATES = ({"longitude", "long", "lon", "lng", "easting"}, {"latitude", "lat", "northing"})


@dataclass(frozen=True)
class Levels:
    """Every level in the dataset, whichever part of the split its rows are in."""

    dataset: Dataset
    column: str
    labels: list[str]
    level_of_code: Positions

    @staticmethod
    def of(dataset: Dataset, column: str) -> Levels:
        coded = dataset.coded(column)
        present = np.flatnonzero(np.bincount(coded.codes, minlength=coded.size))
        level_of_code = np.full(coded.size, -1)
        level_of_code[present] = pd.factorize(np.array(coded.keys, dtype=object)[present])[0]
        first = np.unique(level_of_code[present], return_index=True)[1]
        return Levels(dataset, column, coded.labels(present[first]), level_of_code)

    def of_rows(self, rows: Dataset) -> Positions:
        """For the dataset or a subset of it."""
        return self.level_of_code[rows.coded(self.column).codes]

    def total(self, rows: Dataset, values: Floats) -> Floats:
        return np.bincount(self.of_rows(rows), values, len(self.labels)).astype(np.float64)

    def means(self, columns: Sequence[str]) -> Floats:
        """NaN where a level has no value."""
        return self.dataset.frame(columns).groupby(self.of_rows(self.dataset)).mean().to_numpy()

    def determines(self, column: str) -> bool:
        """Whether the column hardly varies within a level, as a postcode's latitude does."""
        values = self.dataset.series(column)
        return bool((values - self.means([column])[self.of_rows(self.dataset), 0]).var() < 0.1 * values.var())

    def residuals(self, model: FittedModel, training: Observations, policy_id: str | None) -> Residuals:
        """In units of the dispersion, so that a volume means the same precision in every family."""
        fit = at_estimates(model, training)
        score, weight = row_scores(fit), fit.working_weight
        dispersion = max(float(score @ score / weight.sum()), 1e-300)
        cells = self.of_rows(training.data) * _FOLDS + deal_folds(training.data, _FOLDS, policy_id)
        totals = (np.bincount(cells, each / dispersion, len(self.labels) * _FOLDS) for each in (score, weight))
        return Residuals(*(each.astype(np.float64).reshape(-1, _FOLDS) for each in totals))


def coordinates_by_name(dataset: Dataset) -> list[str]:
    """The columns for east and north, or none."""
    words = {
        name: set(re.findall("[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
        for name, kind in dataset.types.items()
        if kind == "number"
    }
    found = [next((name for name in words if words[name] & wanted), "") for wanted in _COORDINATES]
    return found if all(found) else []


def east_scale(coordinates: Floats) -> float:
    """The length of a unit east, in units north: less than 1 for degrees, and 1 for a projected grid."""
    placed = coordinates[np.isfinite(coordinates).all(axis=1)]
    is_degrees = len(placed) and (np.abs(placed) <= (360, 90)).all()
    return float(np.cos(np.radians(placed[:, 1].mean()))) if is_degrees else 1.0


def standardised(values: Floats) -> Floats:
    """A missing value counts as the average."""
    frame = pd.DataFrame(values)
    spread = frame.std(ddof=0)
    return ((frame - frame.mean()) / spread.where(spread > 1e-12 * frame.abs().max())).fillna(0).to_numpy()

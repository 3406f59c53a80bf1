"""A term's effects as a reader knows them: by level, or at values along a curve."""

from typing import Any

import numpy as np

from app.data.columns import MISSING, Floats, label_of
from app.glm.fitted import FittedModel
from app.glm.terms.curve import Curve
from app.result import Notice
from app.stats.grid import grid_of


def points_along(curve: Curve, most: int) -> tuple[list[str], Floats, Floats]:
    """Labels, values and the contrast of the curve's coefficients at each. A missing value comes last."""
    grid = grid_of(curve.low, curve.high, curve.base, most)
    labels = [label_of(value) for value in grid.tolist()] + [MISSING] * curve.has_missing
    grid = np.append(grid, [np.nan] * curve.has_missing)
    return labels, grid, curve.rows_at(grid).T


def as_shown(model: FittedModel, effects: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.exp(effects) if model.distribution.is_multiplicative else effects


def interaction_notices(model: FittedModel, name: str) -> list[Notice]:
    if not any(name in spec.builds_on for spec in model.spec.terms):
        return []
    message = f"{name} is in an interaction, so these figures hold at the base of the other term."
    return [Notice(code="in_interaction", message=message)]

"""A table's levels and bounds as values of their column, for files that rate without Ratecraft."""

import math
from calendar import isleap
from datetime import date, timedelta

from app.data.columns import MISSING, ColumnType, level_key
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor

Value = str | float | date


def value_of(member: str, kind: ColumnType) -> Value | None:
    """None if no value of this type is written so."""
    if level_key(member) == MISSING:
        return MISSING
    try:
        if kind == "number":
            return number if math.isfinite(number := float(member)) else None
        return date.fromisoformat(member) if kind == "date" else member.strip()
    except ValueError:
        return None


def values_by_level(axis: Factor, kind: ColumnType) -> list[list[Value]]:
    return [[value for member in level if (value := value_of(member, kind)) is not None] for level in axis.members]


def bounds_of(axis: Bands, kind: ColumnType) -> list[Value]:
    """The lowest value in each band after the first."""
    return [_first_day_from(cut) if kind == "date" else cut for cut in axis.cuts]


def has_missing_band(axis: Bands) -> bool:
    return axis.width > len(axis.cuts) + 1


def _first_day_from(cut: float) -> date:
    """Dates are banded as years with a fraction."""
    year = min(max(math.floor(cut), 1), 9998)
    days = 365 + isleap(year)
    return date(year, 1, 1) + timedelta(next((day for day in range(days) if year + day / days >= cut), days))

"""Dates as days since 1970, NaN where missing, and the years between them."""

from typing import Any

import numpy as np
import pandas as pd

from app.data.column_names import ideas_in
from app.data.columns import Floats
from app.data.dataset import Dataset
from app.data.preparation.step import Stage
from app.data.sampling import sample_of
from app.errors import InvalidInput

FIRST_DAY, LAST_DAY = (float(np.datetime64(day).astype(int)) for day in ("0001-01-01", "9999-12-31"))


def days_of(data: Dataset, column: str | None, field: str) -> Floats:
    if not column:
        raise InvalidInput("A date column is needed here.", "Choose one.", field=field)
    if (found := data.require(column, field)) != "date":
        raise InvalidInput(
            f"'{column}' is a {found} column, and dates are needed here.",
            "Choose another column, or change this one's type.",
            field=field,
        )
    return _numbers(data.series(column).to_numpy().astype("M8[D]"))


def dates_of(days: Floats) -> pd.Series[Any]:
    return pd.Series(days.astype("M8[D]").astype("M8[us]"))


def _numbers(moments: Any) -> Floats:
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))


def months_of(days: Floats) -> Floats:
    """Whole months since 1970."""
    return _numbers(days.astype("M8[D]").astype("M8[M]"))


def first_day_of(months: Floats) -> Floats:
    return _numbers(months.astype("m8[M]").astype("M8[M]").astype("M8[D]"))


def year_of(days: Floats) -> Floats:
    return np.floor(months_of(days) / 12) + 1970


def day_of_month(days: Floats) -> Floats:
    return days - first_day_of(months_of(days)) + 1


def years_between(start: Floats, stop: Floats) -> Floats:
    """Whole anniversaries, and then the share of the next year. The anniversary of 29 February is 1 March."""
    month = months_of(start)
    into_month = start - first_day_of(month)
    whole = np.floor((months_of(stop - into_month) - month) / 12)
    last, following = (first_day_of(month + 12 * years) + into_month for years in (whole, whole + 1))
    return np.asarray(whole + (stop - last) / (following - last))


def date_columns(stage: Stage, *ideas: str) -> list[str]:
    """The date columns whose names have one of these ideas, or all of them if none is given."""
    dates = [name for name, found in stage.data.types.items() if found == "date"]
    return [name for name in dates if not ideas or ideas_in(name) & set(ideas)]


def suggest_cover(stage: Stage) -> dict[str, Any]:
    """The start and end of cover, and whether the end day is covered, if the columns say."""
    starts, ends, order = date_columns(stage, "start"), date_columns(stage, "end"), date_columns(stage)
    start = stage.roles.date if stage.roles.date in starts or not starts else starts[0]
    if not start or not ends or start in ends:
        return {}
    end = next((name for name in ends if order.index(name) > order.index(start)), ends[0])
    return {"start": start, "end": end, "end_covered": is_end_covered(stage.data, start, end)}


def is_end_covered(data: Dataset, start: str | None, end: str | None) -> bool:
    """Terms that run from the 13th to the 13th stop as the end day begins; those that run to the 12th cover it."""
    sample = sample_of(data)
    start_day, last = day_of_month(days_of(sample, start, "start")), days_of(sample, end, "end")
    same_day, day_before = ((day_of_month(last + shift) == start_day).sum() for shift in (0, 1))
    return bool(same_day <= max(day_before, 0.2 * np.isfinite(last).sum()))

"""When each row of a dataset happened, as years with a fraction."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np

from app.data.column_names import ideas_in
from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.data.preparation.calendar import day_of_month, days_of, months_of
from app.errors import InvalidInput

DatedBy = Literal["accident", "policy_start"]
EARLIEST, LATEST = 1800, 2200
# Two years of policies correlate with their year at 0.87. A rating factor that drifts is far below this.
_MOVES_WITH_TIME = 0.8


@dataclass(frozen=True)
class Timing:
    months: Floats
    """Whole months since the year 0. NaN where a row has no date."""
    years: Floats
    """A date that stands for a whole month, quarter or year is at the middle of it."""
    grain: int
    """The months that one date stands for, or 0 if dates are days."""
    dated_by: DatedBy

    def average(self, weight: Floats, rows: Flags | None = None) -> float:
        known = ~np.isnan(self.years) & (weight > 0) & (True if rows is None else rows)
        return float(np.average(self.years[known], weights=weight[known])) if known.any() else np.nan

    def is_time(self, data: Dataset, column: str) -> bool:
        """Whether a column only says when a row was, as a policy year does and a year of birth does not."""
        if data.types[column] == "text":
            codes = data.coded(column).codes.astype(np.intp)
            counts = np.bincount(codes, ~np.isnan(self.years))
            # Levels with a row or two each would follow the dates by chance.
            if np.count_nonzero(counts) > data.rows / 5:
                return False
            values = (np.bincount(codes, np.nan_to_num(self.years)) / np.maximum(counts, 1))[codes]
        else:
            values = data.numbers(column)
        known = np.isfinite(values + self.years)
        values, years = values[known], self.years[known]
        varies = known.any() and np.ptp(values) > 0 and np.ptp(years) > 0
        return bool(varies and abs(np.corrcoef(values, years)[0, 1]) > _MOVES_WITH_TIME)


def timing_of(data: Dataset, column: str, dated_by: DatedBy | None = None) -> Timing:
    data.require_numbers(column, "date", or_dates=True)
    years = data.numbers(column)
    known = years[~np.isnan(years)]
    is_date = data.types[column] == "date"
    if not len(known) or known.min() < EARLIEST or known.max() > LATEST or not (is_date or (known % 1 == 0).all()):
        raise InvalidInput(
            f"'{column}' must hold dates or whole years, from {EARLIEST} to {LATEST}.",
            "Choose another column, or filter out the other rows.",
            field="date",
        )
    dated_by = dated_by or _dated_by(data, column)
    if not is_date:
        return Timing(years * 12, years + 0.5, 12, dated_by)
    days = days_of(data, column, "date")
    months, distinct = months_of(days) + 1970 * 12, np.unique(days[~np.isnan(days)])
    steps = np.diff(months_of(distinct)).astype(int)
    if not len(steps) or steps.min() == 0:
        return Timing(months, years, 0, dated_by)
    grain = max(size for size in (1, 3, 12) if (steps % size == 0).all())
    if dated_by == "accident":
        at_start, at_end = ((day_of_month(distinct + shift) == 1).all() for shift in (0, 1))
        years = years + (int(at_start) - int(at_end)) * grain / 24
    return Timing(months, years, grain, dated_by)


def _dated_by(data: Dataset, column: str) -> DatedBy:
    starts = [name for name, kind in data.types.items() if kind == "date" and "start" in ideas_in(name)]
    is_policy_year = data.types[column] == "number" and any(
        (np.floor(data.numbers(start)) == data.numbers(column)).mean() > 0.95 for start in starts
    )
    is_named = any(word in column.casefold() for word in ("policy", "underwriting", "inception"))
    return "policy_start" if column in starts or is_policy_year or is_named else "accident"


def years_of(day: date) -> float:
    start = date(day.year, 1, 1)
    return day.year + (day - start) / (date(day.year + 1, 1, 1) - start)


def day_of(years: float) -> date:
    start = date(int(years), 1, 1)
    return start + timedelta(round(years % 1 * (date(start.year + 1, 1, 1) - start).days))

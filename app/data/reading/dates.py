"""The ways in which dates are written."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.data.columns import Flags, Floats
from app.data.reading.cells import Cells, encoded, flags, matching
from app.data.reading.numbers import DASH, is_missing_word
from app.data.reading.options import DateOrder

Days = NDArray[np.datetime64]

FIRST_TWO_DIGIT_YEAR = 1940
_NO_DAY = np.datetime64("NaT", "s")
_TIME = r"(?:T|,? +|:)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AaPp][Mm])? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$"
_YEAR_FIRST = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
_ANY_ORDER = r"(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d{4}|\d\d)"
_DAY_AND_NAME = r"(\d\d?)(?:st|nd|rd|th)?[-/. ]*([A-Za-zäéû]{3,9})[-/., ]*(\d{4}|\d\d)"
_NAME_AND_DAY = r"([A-Za-zäéû]{3,9})[-/. ]+(\d\d?)(?:st|nd|rd|th)?[-/, ]+(\d{4}|\d\d)"
_SHAPES = [re.compile(each) for each in (_YEAR_FIRST, _ANY_ORDER, _DAY_AND_NAME, _NAME_AND_DAY)]
_ANY_SHAPE = f"^(?:{'|'.join(each.pattern for each in _SHAPES)})(?:{_TIME}|$)"
_MONTH_NAMES = (
    "january januar janvier januari",
    "february februar février februari",
    "march märz mrz mars maart mrt",
    "april avril",
    "may mai mei",
    "june juni juin",
    "july juli juillet",
    "august août augustus",
    "september septembre",
    "october oktober octobre",
    "november novembre",
    "december dezember décembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}


@dataclass(frozen=True)
class Dates:
    """A column read as dates. The arrays have an entry for each of the cells' values."""

    cells: Cells
    by_order: dict[DateOrder, Days]
    filled: Flags

    @staticmethod
    def of(cells: Cells, given: DateOrder | None) -> Dates | None:
        """None if nothing is shaped like a date."""
        shaped = matching(cells.values, _ANY_SHAPE)
        if not shaped.any():
            return None
        spellings = encoded(pc.replace_substring_regex(cells.values.filter(shaped), _TIME, ""))
        texts = spellings.dictionary.to_pylist()
        orders: list[DateOrder] = [given] if given else ["day_first", "month_first"]
        by_order: dict[DateOrder, Days] = {}
        for order in orders:
            by_order[order] = np.full(len(shaped), _NO_DAY)
            days = _iso_days(spellings.dictionary)
            if days is None:
                days = native_days(pa.chunked_array([[_date(text, order) for text in texts]], pa.date32()))
            by_order[order][shaped] = days[spellings.indices.to_numpy()]
        return Dates(cells, by_order, filled_cells(cells))

    @property
    def good(self) -> Flags:
        return np.asarray(np.any([~np.isnat(days) for days in self.by_order.values()], axis=0))

    def orders_shown(self) -> list[DateOrder]:
        """The orders that some cell, such as 31/01/2024, cannot do without."""
        good = self.good
        if len(self.by_order) < 2:
            return []
        day_first, month_first = self.by_order.items()
        pairs = ((day_first, month_first), (month_first, day_first))
        return [order for (order, _), (_, other) in pairs if (good & np.isnat(other)).any()]

    def days(self, order: DateOrder | None) -> tuple[Days, Flags]:
        """The dates, and which are left out because they depend on an order that is not known."""
        if order:
            return self.by_order[order], np.zeros(len(self.filled), bool)
        day_first, month_first = self.by_order.values()
        doubtful = ~np.isnat(day_first) & ~np.isnat(month_first) & (day_first != month_first)
        return np.where(doubtful, _NO_DAY, np.where(np.isnat(day_first), month_first, day_first)), doubtful

    def short_years(self) -> Flags:
        return self.good & ~matching(self.cells.values, r"^[^:]*\d{4}")


def filled_cells(cells: Cells) -> Flags:
    blank = is_missing_word(cells.values) | matching(cells.values, f"{DASH}|^0000-00-00")
    return flags(cells.values.is_valid()) & ~blank


def compact_days(numbers: Floats) -> Days:
    """20240131 as a date."""
    plausible = np.where((numbers >= 19000101) & (numbers <= 99991231) & (numbers % 1 == 0), numbers, 0)
    distinct, codes = np.unique(plausible.astype(np.int64), return_inverse=True)
    days = [_real_date(each // 10000, each // 100 % 100, each % 100) for each in distinct.tolist()]
    return np.array(days, "datetime64[D]").astype("datetime64[s]")[codes]


def serial_days(numbers: Floats) -> Days:
    """Excel's count of days, from 1910 to 2099. Smaller numbers are more likely years or ages."""
    plausible = (numbers >= 3654) & (numbers < 73051)
    days = np.datetime64("1899-12-30") + np.where(plausible, numbers, 0).astype("timedelta64[D]")
    return np.where(plausible, days.astype("datetime64[s]"), _NO_DAY)


def native_days(column: pa.ChunkedArray) -> Days:
    return np.asarray(column.cast(pa.timestamp("s")).to_numpy())


def _iso_days(texts: pa.Array) -> Days | None:
    """The quick way, for nothing but real dates such as 2024-01-31."""
    with suppress(pa.ArrowInvalid):
        if not matching(texts, "^0000").any():
            return native_days(pa.chunked_array([texts.cast(pa.date32())]))
    return None


def _date(text: str, order: DateOrder) -> date | None:
    year_first, any_order, day_and_name, name_and_day = _SHAPES
    if found := year_first.fullmatch(text):
        year, month, day = found.groups()
    elif found := any_order.fullmatch(text):
        day, month, year = found.groups()
        if "." in text and len(text) < len("01.02.03") and len(year) == 2:
            return None  # 1.2.10 is a version or a class.
        if order == "month_first":
            day, month = month, day
        elif order == "year_first":
            day, year = year, day
    elif found := day_and_name.fullmatch(text):
        day, month, year = found.groups()
    elif found := name_and_day.fullmatch(text):
        month, day, year = found.groups()
    else:
        return None
    full_year = int(year) if len(year) == 4 else FIRST_TWO_DIGIT_YEAR + (int(year) - FIRST_TWO_DIGIT_YEAR) % 100
    return _real_date(full_year, int(month) if month.isdigit() else _MONTHS.get(month.lower(), 0), int(day))


def _real_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None

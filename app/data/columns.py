"""Column types, and a column as its distinct values plus a small integer code for each row."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ColumnType = Literal["number", "text", "date"]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.unsignedinteger[Any]]
Positions = NDArray[np.intp]

MISSING = "(missing)"
_WORTH_A_SHORTCUT = 1 << 15


@dataclass(frozen=True)
class CodedColumn:
    values: pd.Index[Any]
    """Sorted and distinct. A subset of a dataset keeps the values of the whole, so some may have no rows."""
    codes: Codes
    """Each row's position in `values`; `len(values)` where it is missing."""

    @property
    def size(self) -> int:
        """How many codes there can be, the missing one included."""
        return len(self.values) + 1

    def labels(self, codes: Positions | None = None) -> list[str]:
        """The level that each code stands for."""
        wanted = np.arange(self.size) if codes is None else codes
        known = wanted < len(self.values)
        labels = np.full(len(wanted), MISSING, dtype=object)
        labels[known] = [label_of(value) for value in self.values[wanted[known]].tolist()]
        return list(labels)

    @cached_property
    def keys(self) -> list[str]:
        """What each code's level is matched by."""
        return [level_key(label) for label in (*map(label_of, self.values.tolist()), MISSING)]

    def numbers(self) -> Floats:
        """The number that each code stands for, NaN for the missing one."""
        return np.append(as_numbers(self.values), np.nan)


def type_of(column: pd.Series[Any] | pd.Index[Any]) -> ColumnType:
    kinds: dict[str, ColumnType] = {"f": "number", "M": "date"}
    dtype = column.dtype.categories.dtype if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype
    return kinds.get(dtype.kind, "text")


def expanded(column: pd.Series[Any]) -> pd.Series[Any]:
    """Numbers and dates as themselves, where they were compact: held as a code for each row."""
    is_compact = column.dtype == "category" and type_of(column) != "text"
    return column.astype(column.cat.categories.dtype) if is_compact else column


def code_column(column: pd.Series[Any]) -> CodedColumn:
    if isinstance(column.dtype, pd.CategoricalDtype):
        values, order = column.cat.categories.sort_values(return_indexer=True)
        rank = np.append(np.argsort(order), len(values)).astype(np.min_scalar_type(len(values)))
        stored = column.cat.codes.to_numpy()
        if column.cat.categories.is_monotonic_increasing and stored.min(initial=0) >= 0:
            return CodedColumn(values, stored.astype(rank.dtype))
        return CodedColumn(values, rank[stored])
    if coded := _code_small_range(column):
        return coded
    codes, distinct = column.factorize(sort=True)
    codes[codes < 0] = len(distinct)
    return CodedColumn(pd.Index(distinct), codes.astype(np.min_scalar_type(len(distinct))))


def _code_small_range(column: pd.Series[Any]) -> CodedColumn | None:
    """Ages, counts and days, with none missing, are coded by subtraction, which is quicker than hashing."""
    if column.dtype not in (np.dtype("float64"), np.dtype("datetime64[s]")) or len(column) < _WORTH_A_SHORTCUT:
        return None
    values = column.to_numpy()
    lowest, highest = values.min(), values.max()
    step = np.timedelta64(86400, "s") if type_of(column) == "date" else 1.0
    if not (np.isfinite([lowest, highest]).all() and highest < lowest + step * 2**15):
        return None
    numbers, unit = (values.view(np.int64), 86400) if type_of(column) == "date" else (values, 1)
    first, steps = numbers.min(), np.empty(len(values), np.uint16)
    used = np.zeros(2**15, bool)
    # In stretches that stay in the processor's cache.
    for start in range(0, len(values), _WORTH_A_SHORTCUT):
        part = numbers[start : start + _WORTH_A_SHORTCUT]
        whole = ((part - first) // unit if unit > 1 else part - first).astype(np.intp)
        if (whole * unit + first != part).any():
            return None
        steps[start : start + _WORTH_A_SHORTCUT], used[whole] = whole, True
    distinct = (lowest + step * np.flatnonzero(used)).astype(values.dtype)
    return CodedColumn(pd.Index(distinct), (np.cumsum(used) - 1).astype(np.min_scalar_type(len(distinct)))[steps])


def as_numbers(column: pd.Series[Any] | pd.Index[Any]) -> Floats:
    """Numbers as they are, and dates as years with a fraction, so that they can be banded or trended."""
    if type_of(column) == "date":
        dates = pd.DatetimeIndex(column)
        return np.asarray(dates.year + (dates.day_of_year - 1) / (365 + dates.is_leap_year), dtype=np.float64)
    return np.asarray(column, dtype=np.float64)


def label_of(value: Any) -> str:
    """A value as a level: 3.0 is "3", and a date is written year first."""
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return value.date().isoformat() if isinstance(value, pd.Timestamp) else str(value)


def level_key(label: str) -> str:
    """Levels that differ only by case or outer spaces are one level."""
    return label.strip().casefold()


def natural_order(label: str) -> tuple[Any, ...]:
    """A sort key that puts Zone 2 before Zone 10, and <25 before 25-29 before >35."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", level_key(label).lstrip("<>=≤≥ "))
    side = (label[:1] in ">≥") - (label[:1] in "<≤")
    return label == MISSING, [(float(part), side) if index % 2 else part for index, part in enumerate(parts)], label

"""Column types, and a column as its distinct values plus a small integer code for each row."""

import re
from dataclasses import dataclass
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


@dataclass(frozen=True)
class CodedColumn:
    values: "pd.Index[Any]"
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

    def numbers(self) -> Floats:
        """The number that each code stands for, NaN for the missing one."""
        return np.append(as_numbers(self.values), np.nan)


def type_of(column: "pd.Series[Any] | pd.Index[Any]") -> ColumnType:
    kinds: dict[str, ColumnType] = {"f": "number", "M": "date"}
    return kinds.get(column.dtype.kind, "text")


def code_column(column: "pd.Series[Any]") -> CodedColumn:
    if isinstance(column.dtype, pd.CategoricalDtype):
        values, order = column.cat.categories.sort_values(return_indexer=True)
        rank = np.append(np.argsort(order), len(values))
        return CodedColumn(values, rank.astype(np.min_scalar_type(len(values)))[column.cat.codes.to_numpy()])
    codes, distinct = column.factorize(sort=True)
    codes[codes < 0] = len(distinct)
    return CodedColumn(pd.Index(distinct), codes.astype(np.min_scalar_type(len(distinct))))


def as_numbers(column: "pd.Series[Any] | pd.Index[Any]") -> Floats:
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

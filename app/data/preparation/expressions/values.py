"""The values of the expression language, and how missing ones pass through it.

Text is an Arrow array. Numbers, dates (as days) and conditions (as 1 or 0) are floats, NaN where missing.
A constant has one element, and is broadcast.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.data.columns import Flags, Floats
from app.data.preparation import calendar

Kind = Literal["number", "text", "date", "condition", "missing"]


@dataclass(frozen=True)
class Value:
    kind: Kind
    data: Any


def texts(values: Any) -> pa.Array:
    return pa.array(values, pa.large_string())


def broadcast(array: pa.Array, *others: Any) -> Any:
    """Arrow broadcasts scalars only, and gives an array only if it is given one."""
    return array[0] if len(array) == 1 and any(len(other) != 1 for other in others) else array


def floats(array: pa.Array) -> Floats:
    return np.asarray(array.cast(pa.float64()).to_numpy(zero_copy_only=False))


def as_level(text: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(text))


def is_missing(value: Value) -> Flags:
    return np.asarray(value.data.is_null() if value.kind == "text" else np.isnan(value.data))


def result(kind: Kind, data: Any, *inputs: Value) -> Value:
    """Missing wherever an input is, and wherever there is no finite answer."""
    if kind == "text":
        return Value(kind, data)
    data = np.floor(data) if kind == "date" else data
    is_known = (data >= calendar.FIRST_DAY) & (data <= calendar.LAST_DAY) if kind == "date" else np.isfinite(data)
    return Value(kind, np.where(reduce(np.logical_or, map(is_missing, inputs), ~is_known), np.nan, data))


def plain(kind: Kind) -> Kind:
    return "number" if kind == "condition" else kind


def choose(test: Floats, yes: Value, no: Value) -> Value:
    if yes.kind != "text":
        return Value(yes.kind, np.where(np.isnan(test), np.nan, np.where(test == 1, yes.data, no.data)))
    parts = (pa.array(test == 1, mask=np.isnan(test)), yes.data, no.data)
    return Value("text", pc.if_else(*(broadcast(part, *parts) for part in parts)))


def both(left: Value, right: Value) -> Value:
    """False and missing is false, since the missing value could not change it."""
    return Value("condition", np.where((left.data == 0) | (right.data == 0), 0, left.data * right.data))


def either(left: Value, right: Value) -> Value:
    return Value("condition", np.where((left.data == 1) | (right.data == 1), 1, left.data + right.data))

"""What each column holds, in a few figures."""

from typing import Any

import numpy as np
import pandas as pd

from app.data.columns import CodedColumn, ColumnType, Floats, label_of
from app.data.dataset import Dataset
from app.frozen import Frozen
from app.threads import in_parallel

_HISTOGRAM_BARS = 24
_SAMPLE = 4096


class ColumnProfile(Frozen):
    name: str
    type: ColumnType
    missing: int
    distinct: int
    min: float | str | None = None
    max: float | str | None = None
    sum: float | None = None
    mean: float | None = None
    histogram: tuple[int, ...] = ()
    """Rows in even steps from `min` to `max`; for text, rows at the commonest levels."""
    commonest: tuple[str, ...] = ()


def profile(dataset: Dataset) -> list[ColumnProfile]:
    return in_parallel(lambda name: _profile(dataset, name), dataset.types)


def _profile(dataset: Dataset, name: str) -> ColumnProfile:
    column, column_type = dataset.series(name), dataset.types[name]
    # Coding a column here readies it for the first fit. One with a value for nearly every row is seldom a factor.
    is_nearly_unique = dataset.rows > 16 * _SAMPLE and column.iloc[:: dataset.rows // _SAMPLE].nunique() > _SAMPLE / 20
    if column_type == "number" and is_nearly_unique:
        figures = _of_many_numbers(dataset.numbers(name))
    elif isinstance(column.dtype, pd.StringDtype) and is_nearly_unique:
        figures = {
            "missing": column.isna().sum(),
            "distinct": column.nunique(),
            "min": column.min(),
            "max": column.max(),
        }
    else:
        figures = _of_coded(dataset.coded(name), column_type)
    return ColumnProfile(name=name, type=column_type, **figures)


def _of_many_numbers(numbers: Floats) -> dict[str, Any]:
    ordered = np.sort(numbers)
    known = ordered[: np.searchsorted(ordered, np.nan)]
    edges = np.searchsorted(known, np.linspace(known[0], known[-1], _HISTOGRAM_BARS + 1)[:-1])
    return {
        "missing": len(numbers) - len(known),
        "distinct": 1 + np.count_nonzero(known[1:] != known[:-1]),
        "min": known[0],
        "max": known[-1],
        **_total_and_mean(known.sum(), len(known)),
        "histogram": np.diff(edges, append=len(known)).tolist(),
    }


def _of_coded(coded: CodedColumn, column_type: ColumnType) -> dict[str, Any]:
    counts = np.bincount(coded.codes, minlength=coded.size)
    present = np.flatnonzero(counts[:-1])
    figures: dict[str, Any] = {"missing": counts[-1], "distinct": len(present)}
    if not len(present):
        return figures | ({"sum": 0} if column_type == "number" else {})
    figures["min"], figures["max"] = map(label_of, coded.values[present[[0, -1]]])
    if column_type == "text":
        commonest = present[np.argsort(-counts[present], kind="stable")[:_HISTOGRAM_BARS]]
        return figures | {"histogram": counts[commonest].tolist(), "commonest": coded.labels(commonest[:5])}
    numbers, rows = coded.numbers()[present], counts[present]
    span, bars = numbers[-1] / 2 - numbers[0] / 2 or 1, min(_HISTOGRAM_BARS, len(present))
    if np.all(numbers == np.round(numbers)) and span < 500:
        # Whole steps, or some bars would hold two values and others three.
        bar = ((numbers - numbers[0]) // np.ceil((2 * span + 1) / _HISTOGRAM_BARS)).astype(int)
    else:
        bar = np.minimum((numbers / 2 - numbers[0] / 2) / span * bars, bars - 1).astype(int)
    figures["histogram"] = np.bincount(bar, rows).astype(int).tolist()
    if column_type == "number":
        figures |= {"min": numbers[0], "max": numbers[-1], **_total_and_mean((numbers * rows).sum(), rows.sum())}
    return figures


def _total_and_mean(total: float, rows: int) -> dict[str, float]:
    return {"sum": total, "mean": total / rows} if np.isfinite(total) else {}

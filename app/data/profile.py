"""What each column holds, in a few figures."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.data.columns import CodedColumn, ColumnType, Floats, label_of
from app.data.dataset import Dataset
from app.frozen import Frozen
from app.threads import in_parallel

_HISTOGRAM_BARS = 24
_LONGEST_ID = 40
_STRETCH = 1 << 16
"""Rows at a time, which stay in the processor's cache."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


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
    column_type, is_nearly_unique = dataset.types[name], not dataset.repeats_itself(name)
    if column_type == "number" and is_nearly_unique:
        figures = _of_many_numbers(dataset.numbers(name))
    elif column_type == "text" and is_nearly_unique:
        texts = pa.chunked_array(dataset.series(name))
        figures = {
            "missing": texts.null_count,
            "distinct": _distinct_texts(texts.drop_null()),
            **pc.min_max(texts).as_py(),
        }
    else:
        # Coding a column here also readies it for the first fit.
        figures = _of_coded(dataset.coded(name), column_type)
    return ColumnProfile(name=name, type=column_type, **figures)


def _distinct_texts(texts: pa.ChunkedArray) -> int:
    """Sorting 64-bit digests is several times quicker than a hash table of millions of ids, and needs less memory."""
    width = -(-(pc.max(pc.binary_length(texts)).as_py() or 0) // 8) * 8
    if not 0 < width <= _LONGEST_ID:
        return len(texts.unique())
    digests, row = np.zeros(len(texts), np.uint64), 0
    for batch in pa.table([texts], ["text"]).to_batches(_STRETCH):
        padded, part = pc.ascii_rpad(batch["text"], width, "\0"), digests[row : row + len(batch)]
        for word in np.frombuffer(padded.buffers()[2], np.uint64, len(part) * width // 8).reshape(-1, width // 8).T:
            part ^= word
            part *= _MIXER
            part ^= part >> np.uint64(32)
            part *= _MIXER
        row += len(batch)
    digests.sort()
    return 1 + int(np.count_nonzero(digests[1:] != digests[:-1]))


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
    stretches = np.array_split(coded.codes, 1 + len(coded.codes) // max(_STRETCH, 16 * coded.size))
    counts = np.sum([np.bincount(codes, minlength=coded.size) for codes in stretches], axis=0)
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
        figures |= {"min": numbers[0], "max": numbers[-1], **_total_and_mean((numbers * rows).sum(), int(rows.sum()))}
    return figures


def _total_and_mean(total: float, rows: int) -> dict[str, float]:
    return {"sum": total, "mean": total / rows} if np.isfinite(total) else {}

"""CSV that a spreadsheet opens safely."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from app.result import Table
from app.threads import CORES, in_parallel

MEDIA_TYPE = "text/csv; charset=utf-8"
# Excel needs this mark to read UTF-8.
_BYTE_ORDER_MARK = "\ufeff".encode()
_ROWS_AT_A_TIME = 100_000


def table_as_csv(table: Table) -> bytes:
    frame = pd.DataFrame(table.rows, columns=[column.name for column in table.columns]).convert_dtypes()
    return b"".join(frame_as_csv(frame))


def frame_as_csv(frame: pd.DataFrame) -> Iterator[bytes]:
    names = _as_text(pa.array(list(frame.columns), pa.string())).to_pylist()
    yield _BYTE_ORDER_MARK
    table = pa.table([_for_csv(frame[name]) for name in frame.columns], names)

    def written(start: int) -> bytes:
        sink = pa.BufferOutputStream()
        csv.write_csv(table.slice(start, _ROWS_AT_A_TIME), sink, csv.WriteOptions(include_header=not start))
        return bytes(sink.getvalue().to_pybytes())

    starts = range(0, max(len(frame), 1), _ROWS_AT_A_TIME)
    for first in range(0, len(starts), CORES):
        yield from in_parallel(written, starts[first : first + CORES])


def _for_csv(column: pd.Series[Any]) -> pa.Array:
    is_mixed = column.dtype == object
    values = pa.array(column.astype("str") if is_mixed else column, from_pandas=True)
    if pa.types.is_dictionary(values.type):
        return pa.DictionaryArray.from_arrays(values.indices, _as_text(values.dictionary.cast(pa.string())))
    if pa.types.is_timestamp(values.type):
        return values.cast(pa.date32())
    return values if column.dtype.kind in "fiub" else _as_text(values.cast(pa.large_string()))


def _as_text(texts: pa.Array) -> pa.Array:
    """A leading apostrophe stops a spreadsheet from running the text as a formula. A plain number needs none."""
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, r"^\s*[=+\-@]|^[\t\r]"), pc.match_substring_regex(texts, r"^[+-]?[0-9.]+$")
    )
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)

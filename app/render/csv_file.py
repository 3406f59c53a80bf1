"""CSV that a spreadsheet opens safely."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from app.result import Table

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
    for start in range(0, max(len(frame), 1), _ROWS_AT_A_TIME):
        rows = frame.iloc[start : start + _ROWS_AT_A_TIME]
        sink = pa.BufferOutputStream()
        columns = [_for_csv(rows[name]) for name in rows.columns]
        csv.write_csv(pa.table(columns, names), sink, csv.WriteOptions(include_header=not start))
        yield sink.getvalue().to_pybytes()


def _for_csv(column: "pd.Series[Any]") -> pa.Array:
    is_mixed = column.dtype == object
    values = pa.array(column.astype("str") if is_mixed else column, from_pandas=True)
    if pa.types.is_timestamp(values.type):
        return values.cast(pa.date32())
    return values if column.dtype.kind in "fiub" else _as_text(values.cast(pa.string()))


def _as_text(texts: pa.Array) -> pa.Array:
    """A leading apostrophe stops a spreadsheet from running the text as a formula. A plain number needs none."""
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, r"^\s*[=+\-@]|^[\t\r]"), pc.match_substring_regex(texts, r"^[+-]?[0-9.]+$")
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)

"""A column whose type is settled, with the rows that did not fit it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from app.data.columns import ColumnType, Flags, Positions, label_of
from app.data.reading.cells import Cells, is_written
from app.data.reading.levels import text_column
from app.data.reading.options import DateOrder, DecimalMark
from app.errors import counted, listed
from app.result import Notice


@dataclass(frozen=True)
class Typed:
    values: Any
    notices: list[Notice] = field(default_factory=list)
    unreadable: Positions = field(default_factory=lambda: np.arange(0))
    mark: DecimalMark | None = None
    """The decimal mark, if it made a difference."""
    order: DateOrder | None = None


def as_written(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.float64():
        encoded = column.combine_chunks().dictionary_encode()
        labels = [None if np.isnan(number) else label_of(number) for number in encoded.dictionary.to_pylist()]
        return pa.chunked_array([pa.array(labels, pa.large_string()).take(encoded.indices)])
    is_coded = pa.types.is_dictionary(column.type) and not column.null_count
    return column if is_written(column) or is_coded else column.cast(pa.large_string())


def as_text(name: str, cells: Cells, *notices: Notice) -> Typed:
    values, merges = text_column(name, cells)
    return Typed(values, [*notices, *merges])


def with_unreadable(
    name: str, cells: Cells, values: Any, rows: Positions, kind: ColumnType, notices: list[Notice]
) -> Typed:
    if len(rows):
        message = (
            f"In '{name}', {counted(len(rows), 'cell')} could not be read as a {kind} and became missing: "
            f"{_named_rows(cells, rows)}. Correct the file, or change the column's type to text."
        )
        notices = [*notices, Notice(code="unreadable_cells", message=message)]
    return Typed(values, notices, rows)


def left_as_text(name: str, cells: Cells, odd: Flags, kind: ColumnType) -> Notice:
    message = (
        f"'{name}' is mostly {kind}s, but is read as text because of {_named_rows(cells, cells.rows(odd))}. "
        f"Change its type to {kind} to treat those cells as missing."
    )
    return Notice(code="read_as_text", message=message)


def _named_rows(cells: Cells, rows: Positions) -> str:
    named = listed(f"row {row + 1} ('{cells.text(row)[:40]}')" for row in rows[:5].tolist())
    return named + (f" and {len(rows) - 5:,} more" if len(rows) > 5 else "")

"""Leaves out of a grid what is not data, and gives every column a name of its own."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.data.columns import Positions
from app.data.reading.cells import is_written, trimmed
from app.data.reading.grid import Grid
from app.data.reading.numbers import CURRENCY
from app.data.reading.refusals import Mendable
from app.data.reading.totals import closing_rows, subtotal_rows
from app.errors import counted, listed
from app.result import Notice

_UNIT = re.compile(
    rf"[(\[]\D+[)\]]|(in )?{CURRENCY}|[-%#]|years?|yrs|months?|days?|count|km|km/h|kg|kw|hp|cc|m|s", re.IGNORECASE
)


def tidied(grid: Grid) -> Grid:
    notices = list(grid.notices)
    kept = [
        (place, " ".join(unicodedata.normalize("NFC", name).split()), column)
        for place, (name, column) in enumerate(zip(grid.names, grid.columns, strict=True), 1)
        if name.strip() or not pc.all(_is_empty(column, name), min_count=0).as_py()
    ]
    headers, columns = [name for _, name, _ in kept], [column for _, _, column in kept]
    if columns:
        columns = _without(columns, _rows_where(_is_empty, columns, headers))
        repeats = _rows_where(_is_header, columns, headers) if len(columns) > 1 else np.arange(0)
        if len(repeats):
            columns = _without(columns, repeats)
            message = f"Left out {counted(len(repeats), 'row')} repeating the header."
            notices.append(Notice(code="repeated_header", message=message))
    if not columns or not len(columns[0]):
        raise Mendable("The file has no rows of data, only a header.")
    if units := _units(columns):
        columns = [column[1:] for column in columns]
        notices.append(
            Notice(code="units_row", message=f"Left out the row of units below the header: {listed(units)}.")
        )
    if not grid.options.keep_total_row and len(subtotals := subtotal_rows(columns)):
        columns = _without(columns, subtotals)
        message = (
            f"Left out {counted(len(subtotals), 'row')} of totals and subtotals. "
            "If they are data, choose to keep the total row."
        )
        notices.append(Notice(code="total_row", message=message))
    rows, closing_notices = closing_rows(columns, keep_total=bool(grid.options.keep_total_row))
    names = _distinct_names([name or f"column_{place}" for place, name, _ in kept])
    renamed = [f"'{name}'" for name, header in zip(names, headers, strict=True) if name != header]
    if renamed and grid.options.header_line != 0:
        message = f"Columns with a blank or repeated name are now called {listed(renamed)}."
        notices.append(Notice(code="renamed_columns", message=message))
    options = grid.options.replace(keep_total_row=bool(grid.options.keep_total_row))
    return Grid(names, [column[:rows] for column in columns], options, notices + closing_notices)


def _units(columns: list[pa.ChunkedArray]) -> list[str]:
    """The first row's cells, if it holds nothing but units, each above a figure."""
    if len(columns[0]) < 2:
        return []
    tops = [[str(cell if cell is not None else "").strip() for cell in column[:2].to_pylist()] for column in columns]
    filled = [(unit, below) for unit, below in tops if unit]
    return [unit for unit, _ in filled] if all(_UNIT.fullmatch(a) and re.search(r"\d", b) for a, b in filled) else []


def _distinct_names(wanted: list[str]) -> list[str]:
    reserved = set(wanted)
    names: dict[str, None] = {}
    for stem in wanted:
        name, copy = stem, 1
        while name in names or (copy > 1 and name in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)


def _is_empty(column: pa.ChunkedArray, header: str) -> pa.ChunkedArray:
    return pc.is_null(trimmed(column) if is_written(column) else column)


def _is_header(column: pa.ChunkedArray, header: str) -> pa.ChunkedArray:
    return pc.equal(column, header) if is_written(column) else pa.chunked_array([np.zeros(len(column), bool)])


def _rows_where(
    holds: Callable[[pa.ChunkedArray, str], pa.ChunkedArray], columns: list[pa.ChunkedArray], headers: list[str]
) -> Positions:
    """The rows where it holds in every column. The first column usually rules them all out."""
    rows = np.flatnonzero(holds(columns[0], headers[0]).fill_null(False).to_numpy())
    for column, header in zip(columns[1:], headers[1:], strict=True):
        if len(rows):
            rows = rows[holds(column.take(rows), header).fill_null(False).to_numpy()]
    return rows


def _without(columns: list[pa.ChunkedArray], rows: Positions) -> list[pa.ChunkedArray]:
    if not len(rows):
        return columns
    keep = np.ones(len(columns[0]), bool)
    keep[rows] = False
    return [column.filter(keep) for column in columns]

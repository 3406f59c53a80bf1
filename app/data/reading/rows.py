"""JSON rows as a grid, typed as a file is."""

import math
from collections.abc import Mapping, Sequence

import pyarrow as pa

from app.data.columns import ColumnType, label_of
from app.data.reading.grid import Grid
from app.data.reading.numbers import LARGEST_EXACT
from app.data.reading.options import ReadOptions
from app.data.reading.reading import Reading
from app.data.reading.typing_stage import read_grid
from app.errors import InvalidInput
from app.result import Cell


def read_rows(
    rows: Sequence[Mapping[str, Cell]], types: Mapping[str, ColumnType] | None = None, *, every_column: bool = False
) -> Reading:
    """With `types`, exactly those columns unless `every_column`; an absent key is a missing value."""
    every_column = every_column or types is None
    names = list(dict.fromkeys(name for row in rows for name in row) if every_column else types or ())
    if every_column and not names:
        raise InvalidInput("There are no rows with values.", "Send at least one row.", field="rows")
    columns = [_column(name, [row.get(name) for row in rows]) for name in names]
    # The point is fixed, so that no row's text can change how another row's number is read.
    return read_grid(Grid(names, columns, ReadOptions(decimal=".", types=dict(types or {}))), rows=len(rows))


def _column(name: str, cells: list[Cell]) -> pa.ChunkedArray:
    if all(cell is None or type(cell) is float or (type(cell) is int and abs(cell) < LARGEST_EXACT) for cell in cells):
        return pa.chunked_array([pa.array(cells, pa.float64())])
    try:
        return pa.chunked_array([pa.array([_as_text(name, cell) for cell in cells], pa.large_string())])
    except UnicodeError as error:
        raise InvalidInput(f"'{name}' holds text that is not valid Unicode.", "Correct it.", field="rows") from error


def _as_text(name: str, cell: object) -> str | None:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if isinstance(cell, list | dict):
        raise InvalidInput(f"'{name}' holds a list or an object.", "Send one plain value for it.", field="rows")
    return str(cell).lower() if isinstance(cell, bool) else label_of(cell)

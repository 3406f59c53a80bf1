"""JSON rows as a grid, typed as a file is."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from app.data.columns import ColumnType, label_of
from app.data.reading.grid import Grid
from app.data.reading.numbers import LARGEST_EXACT
from app.data.reading.options import ReadOptions
from app.data.reading.reading import Reading
from app.data.reading.typing_stage import read_grid
from app.errors import InvalidInput
from app.result import Cell

_TEXT: Any = pd.StringDtype("pyarrow", np.nan)
_ISO_DATE = re.compile(r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}")


def read_rows(
    rows: Sequence[Mapping[str, Cell]], types: Mapping[str, ColumnType] | None = None, *, every_column: bool = False
) -> Reading:
    """With `types`, exactly those columns unless `every_column`; an absent key is a missing value."""
    every_column = every_column or types is None
    if types and len(rows) == 1 and not every_column:
        plain = {name: _plain_cell(rows[0].get(name), kind) for name, kind in types.items()}
        if all(values is not None for values in plain.values()):
            return Reading(pd.DataFrame(plain, copy=False), ReadOptions(decimal=".", types=dict(types)), [], {})
    names = list(dict.fromkeys(name for row in rows for name in row) if every_column else types or ())
    if every_column and not names:
        raise InvalidInput("There are no rows with values.", "Send at least one row.", field="rows")
    columns = [_column(name, [row.get(name) for row in rows]) for name in names]
    # The point is fixed, so that no row's text can change how another row's number is read.
    return read_grid(Grid(names, columns, ReadOptions(decimal=".", types=dict(types or {}))), rows=len(rows))


def _plain_cell(cell: Cell, kind: ColumnType) -> Any:
    """A column of one cell that needs no interpreting, or None. It spares a single quote the typing stage."""
    is_number = (type(cell) is float or type(cell) is int) and abs(cell) < LARGEST_EXACT
    if kind == "number" and (is_number or cell is None):
        return np.array([cell], np.float64) + 0.0
    if kind == "text" and (is_number or cell is None or (type(cell) is str and cell.isascii() and cell.isprintable())):
        text = None if cell is None else label_of(cell).strip() or None
        return _TEXT.__from_arrow__(pa.array([text], pa.large_string()))
    if kind == "date" and (cell is None or (type(cell) is str and _ISO_DATE.fullmatch(cell))):
        with suppress(ValueError):
            return np.array([cell], "datetime64[s]")
    return None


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

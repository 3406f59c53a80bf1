"""One plain row as a dataset. A quote has a few milliseconds, and building pandas columns would take them all."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from app.data.columns import CodedColumn, ColumnType, Floats, label_of
from app.data.dataset import Dataset
from app.data.reading.numbers import LARGEST_EXACT
from app.result import Cell

_ISO_DATE = re.compile(r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}")
_FIRST_CODE = np.zeros(1, np.uint8)


class SingleRow(Dataset):
    def __init__(self, cells: Mapping[str, Any], types: Mapping[str, ColumnType]) -> None:
        super().__init__(types, 1, lambda name: pd.Series(cells[name], dtype="str" if types[name] == "text" else None))
        self._cells = cells

    @staticmethod
    def if_plain(row: Mapping[str, Cell], types: Mapping[str, ColumnType]) -> SingleRow | None:
        """None if some cell needs the reader to interpret it."""
        cells = {name: _plain_cell(row.get(name), kind) for name, kind in types.items()}
        return None if any(cell is None for cell in cells.values()) else SingleRow(cells, types)

    def numbers(self, name: str) -> Floats:
        return self._cells[name] if self.types.get(name) == "number" else super().numbers(name)

    def _code(self, name: str) -> CodedColumn:
        cell = self._cells[name]
        return CodedColumn(pd.Index(cell[: int(not pd.isna(cell[0]))], dtype=cell.dtype), _FIRST_CODE)


def _plain_cell(cell: Cell, kind: ColumnType) -> Any:
    is_number = (type(cell) is float or type(cell) is int) and abs(cell) < LARGEST_EXACT
    if kind == "number" and (is_number or cell is None):
        return np.array([cell], np.float64) + 0.0
    if kind == "text" and (is_number or cell is None or (type(cell) is str and cell.isascii() and cell.isprintable())):
        return np.array([None if cell is None else label_of(cell).strip() or None], object)
    if kind == "date" and (cell is None or (type(cell) is str and _ISO_DATE.fullmatch(cell))):
        with suppress(ValueError):
            return np.array([cell], "datetime64[s]")
    return None

"""Recognises the totals and notes that close a spreadsheet's table."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.data.columns import Positions
from app.data.reading.cells import Cells, is_written, trimmed
from app.data.reading.numbers import parse_numbers
from app.result import Notice

_WORD = r"((grand|sub)[ -]?)?(totals?|totaal|totale|totalt|totaux|sum|summe|summa|suma|somme|gesamt|gesamtsumme)"
_LABEL = re.compile(rf"\W*{_WORD}\b.*|.*\s{_WORD}\W*", re.IGNORECASE)
_BARE_LABEL = re.compile(rf"\W*{_WORD}( g[ée]n[ée]ral)?\W*", re.IGNORECASE)
_MOST_CLOSING_ROWS = 10


def is_total_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text))


def subtotal_rows(columns: list[pa.ChunkedArray]) -> Positions:
    """Several rows labelled as totals, the last row among them, that alone leave some column empty."""
    last = [str(column[-1].as_py() or "").strip() for column in columns]
    labels = next((column for cell, column in zip(last, columns, strict=True) if is_total_label(cell)), None)
    if labels is not None and is_written(labels):
        labelled = pc.match_substring_regex(trimmed(labels), f"^(?:{_LABEL.pattern})$", ignore_case=True)
        labelled = labelled.fill_null(False)
        rows = np.flatnonzero(labelled.to_numpy())
        gaps = (
            trimmed(column).is_null()
            for cell, column in zip(last, columns, strict=True)
            if not cell and is_written(column)
        )
        # Totals are few. A cover named Total that has no excess is not.
        if 1 < len(rows) <= len(labels) / 3 and any(gap.equals(labelled) for gap in gaps) and _add_up(columns, rows):
            return rows
    return np.arange(0)


def _add_up(columns: list[pa.ChunkedArray], totals: Positions) -> bool:
    """Whether the last row is, in some column, the sum of all the other rows or of those since the total before."""
    details = np.setdiff1d(np.arange(len(columns[0])), totals, assume_unique=True)
    parts = (details, details[details > totals[-2]])
    return any(_is_sum(str(column[-1].as_py()).strip(), column.take(rows)) for column in columns for rows in parts)


def closing_rows(columns: list[pa.ChunkedArray], *, keep_total: bool) -> tuple[int, list[Notice]]:
    """How many rows come before any closing totals and notes."""
    rows = len(columns[0])
    notices: list[Notice] = []
    while not keep_total and rows > 1 and len(notices) < _MOST_CLOSING_ROWS:
        last = [column[rows - 1].as_py() for column in columns]
        cells = ["" if cell is None else str(cell).strip() for cell in last]
        above = [column[: rows - 1] for column in columns]
        shown = ", ".join(filter(None, cells))[:80]
        if _is_total(cells, above):
            message = f"Left out the closing row '{shown}' as a total. If it is data, choose to keep the total row."
            notices.append(Notice(code="total_row", message=message))
        elif _is_note(cells, above[0]):
            notices.append(Notice(code="footnote", message=f"Left out '{shown}' below the table."))
        else:
            if _BARE_LABEL.fullmatch(next(filter(None, cells))):
                message = f"The last row, '{shown}', may be a total, but is kept as data. If it is a total, remove it."
                notices.append(Notice(code="possible_total_row", message=message))
            break
        rows -= 1
    return rows, notices


def _is_total(cells: list[str], above: list[pa.ChunkedArray]) -> bool:
    first = next(place for place, cell in enumerate(cells) if cell)
    # "Total" and "Total loss" are also names of covers, so the word alone is not enough.
    labelled = is_total_label(cells[first]) and _is_new(cells[first], above[first])
    if not labelled and cells[0]:
        return False
    new_gap = any(not cell and _is_full(column) for cell, column in zip(cells, above, strict=True))
    if labelled and new_gap and _BARE_LABEL.fullmatch(cells[first]):
        return True
    if not labelled and not (new_gap and len(above[0]) > 2):
        return False
    if labelled and _BARE_LABEL.fullmatch(cells[first]):
        # A total can be stale, or rounded hard.
        return any(_is_sum(cell, column, 0.05) for cell, column in zip(cells, above, strict=True))
    sums = [_is_sum(cell, column) for cell, column in zip(cells, above, strict=True) if re.search(r"\d", cell)]
    return any(sums) if labelled and new_gap else 2 * sum(sums) > len(sums)


def _is_note(cells: list[str], first_column: pa.ChunkedArray) -> bool:
    """A sentence alone on its row, under a column of shorter values."""
    if len(cells) < 3 or any(cells[1:]) or not is_written(first_column):
        return False
    return " " in cells[0] and not pc.any(pc.match_substring(trimmed(first_column), " ")).as_py()


def _is_new(cell: str, column: pa.ChunkedArray) -> bool:
    return is_written(column) and not pc.any(pc.equal(pc.utf8_lower(trimmed(column)), cell.lower())).as_py()


def _is_full(column: pa.ChunkedArray) -> bool:
    return not (trimmed(column) if is_written(column) else column).null_count


def _is_sum(cell: str, column: pa.ChunkedArray, tolerance: float = 0.005) -> bool:
    if not re.search(r"\d", cell):
        return False
    cells = Cells.of(column.cast(pa.large_string()))
    for mark in (".", ","):
        total = parse_numbers(pa.array([cell]), mark)[0]
        if np.isfinite(total):
            parts = cells.by_row(parse_numbers(cells.values, mark))
            # Totals are often rounded. One value that is merely repeated is not a sum.
            if np.count_nonzero(np.nan_to_num(parts)) > 1 and abs(np.nansum(parts) - total) <= tolerance * abs(total):
                return True
    return False

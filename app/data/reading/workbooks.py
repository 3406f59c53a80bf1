"""A sheet of an Excel or OpenDocument workbook as a grid."""

import pickle
import re
import subprocess
import sys
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from app.data.columns import ColumnType, label_of
from app.data.reading.grid import Grid
from app.data.reading.layout import FIGURE, HEAD_LINES, Record, header_notices, header_of
from app.data.reading.numbers import MISSING_WORDS
from app.data.reading.options import ReadOptions
from app.data.reading.refusals import LINES_THAT_ARE_NOT_ROWS, Mendable, check_size, offering, refusal
from app.data.reading.typing_stage import are_few
from app.errors import listed
from app.result import Notice
from app.settings import Limits

_OTHER_MARK = re.compile(r"\d,\d|\d\.\d{3}(?!\d)")


def workbook_grid(path: Path, options: ReadOptions, limits: Limits) -> Grid:
    loaded = _load(path, options.sheet, limits)
    sheets = loaded["sheets"]
    with offering(sheets=sheets):
        if "sheet" not in loaded:
            raise Mendable(f"There is no sheet '{options.sheet}'.", f"Choose from: {listed(sheets, 20)}.")
        check_size(limits, rows=loaded["height"] - LINES_THAT_ARE_NOT_ROWS, columns=loaded["width"])
        sheet, rows = loaded["sheet"], loaded.get("rows", {})
        head = islice(rows.items(), (options.header_line or 0) + HEAD_LINES)
        records = [Record(line, line, [_as_text(cell).strip() for cell in row]) for line, row in head]
        if not (records := [record for record in records if record.filled]):
            raise Mendable(f"The sheet '{sheet}' is empty.", "Choose another sheet, or upload another file.")
        place, has_header = header_of(records, options.header_line)
    first = records[place]
    names = first.cells if has_header else [""] * len(first.cells)
    header_line = first.first_line if has_header else 0
    body = [row for line, row in rows.items() if line >= first.first_line + has_header]
    notices = list(header_notices([each.text for each in records[:place]], header_line, options))
    if len(sheets) > 1 and not options.sheet:
        message = f"The sheet '{sheet}' is read, and not {listed(f'{each!r}' for each in sheets if each != sheet)}."
        notices.insert(0, Notice(code="other_sheets", message=message))
    marks_differ = options.decimal == "," or any(
        type(cell) is str and _OTHER_MARK.search(cell) and FIGURE.fullmatch(cell) for row in body for cell in row
    )
    columns = [
        _column([row[place] for row in body], options.types.get(name), marks_differ) for place, name in enumerate(names)
    ]
    return Grid(names, columns, options.replace(sheet=sheet, header_line=header_line), notices, sheets)


def _load(path: Path, sheet: str | None, limits: Limits) -> dict[str, Any]:
    memory = limits.max_file_bytes + (1 << 30)
    request = memory, str(path), sheet, limits.max_rows + LINES_THAT_ARE_NOT_ROWS, limits.max_columns
    program = [sys.executable, "-P", str(Path(__file__).with_name("sheet_process.py"))]
    ended = subprocess.run(program, input=pickle.dumps(request), capture_output=True, check=False)
    if re.search(rb"Cell limit exceeded|memory allocation|MemoryError", ended.stderr):
        raise refusal(
            "The sheet is too large to load, perhaps because of a stray cell far from the table.",
            "Delete the rows and columns beyond the table, or save the sheet as CSV.",
        )
    if ended.returncode:
        raise refusal(
            "The file is a damaged workbook, or an Office document of another kind.", "Save it again as xlsx or CSV."
        )
    loaded: dict[str, Any] = pickle.loads(ended.stdout)
    if "locked" in loaded:
        raise refusal("The workbook is protected by a password.", "Save a copy without the password, and upload that.")
    return loaded


def _column(cells: Sequence[Any], forced: ColumnType | None, marks_differ: bool) -> pa.ChunkedArray:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float}:
        return pa.chunked_array([[cell if cell is None else float(cell) for cell in cells]], pa.float64())
    if kinds <= {date, datetime}:
        return pa.chunked_array([cells], pa.date32())
    texts = [_as_text(cell) for cell in cells]
    if float in kinds and (forced == "number" if forced else _may_be_numbers(texts)):
        texts = [
            _beyond_doubt(text, marks_differ) if type(cell) is float else text
            for cell, text in zip(cells, texts, strict=True)
        ]
    return pa.chunked_array([texts], pa.large_string())


def _may_be_numbers(texts: list[str]) -> bool:
    filled = [text for text in texts if text.strip().lower() not in MISSING_WORDS and re.search(r"\w", text)]
    words = sum(not re.search(r"\d", text) for text in filled)
    return are_few(words, len(filled) - words)


def _beyond_doubt(number: str, marks_differ: bool) -> str:
    """A true number among typed ones, written so that no choice of decimal mark can change it."""
    if "." not in number:
        return number
    if marks_differ:
        sign, digits, exponent = Decimal(number).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return number + "0" if _OTHER_MARK.search(number) and "e" not in number else number


def _as_text(cell: Any) -> str:
    if isinstance(cell, datetime):
        return cell.date().isoformat()
    if isinstance(cell, timedelta):
        return label_of(cell / timedelta(days=1))
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else label_of(cell)

"""Loads one sheet of a workbook, as a program of its own.

The library allocates the whole rectangle between a sheet's corners, gigabytes if one cell strays far, and aborts if
it cannot. That must not take the server with it. Few imports keep the start quick.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

_COVER_SHEET_ROWS = 20


def _load(path: str, wanted: str | None, max_rows: int, max_columns: int) -> dict[str, Any]:
    # From an open file, as the library would otherwise go by the name's ending.
    with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        about = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        sheets = [each.name for each in about]
        if wanted and wanted not in sheets:
            return {"sheets": sheets}
        visible = [each.name for each in about if each.visible == SheetVisibleEnum.Visible]
        sheet = _first_table(book, [wanted] if wanted else visible or sheets)
    found = {"sheets": sheets, "sheet": sheet.name, "height": sheet.height, "width": sheet.width}
    if sheet.start and sheet.height <= max_rows and sheet.width <= max_columns:
        rows = enumerate(sheet.to_python(preserve_errors=True, empty_as_none=True), sheet.start[0] + 1)
        found["rows"] = {
            line: [cell.value if type(cell) is CellError else cell for cell in row]
            for line, row in rows
            if row.count(None) < len(row)
        }
    return found


def _first_table(book: CalamineWorkbook, names: list[str]) -> CalamineSheet:
    """The first sheet that is more than a cover, or else the largest."""
    small = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > _COVER_SHEET_ROWS and sheet.width > 1:
            return sheet
        small.append(sheet)
    return max(small, key=lambda sheet: sheet.height * sheet.width)


if __name__ == "__main__":
    max_memory, *arguments = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (max_memory, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    try:
        answer = _load(*arguments)
    except PasswordError:
        answer = {"locked": True}
    pickle.dump(answer, sys.stdout.buffer)

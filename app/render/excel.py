"""Results as Excel workbooks."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any

lazy import xlsxwriter

from app.result import Style, Table

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_WIDEST = 60
_NUMBER_FORMATS: dict[Style, str] = {
    "count": "#,##0",
    "amount": "#,##0.0",
    "money": "#,##0.00",
    "ratio": "0.000",
    "percent": "0.0%",
    "change": "+0.0%;-0.0%;0.0%",
    "p_value": "0.0000",
}


def new_workbook(target: BytesIO) -> Any:
    """Users' text stays text in it: never a formula, a link or a number."""
    return xlsxwriter.Workbook(target, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False})


def add_sheet(workbook: Any, title: str) -> Any:
    """A sheet named as near to the title as Excel allows."""
    taken = {name.casefold() for name in workbook.sheetnames} | {"history"}
    stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title).strip()[:27] or "Sheet"
    names = (stem if number == 1 else f"{stem} {number}" for number in range(1, len(taken) + 2))
    sheet = workbook.add_worksheet(next(name for name in names if name.casefold() not in taken))
    # XlsxWriter would still take "{=…}" for an array formula.
    sheet.add_write_handler(str, lambda sheet, *arguments: sheet.write_string(*arguments))
    return sheet


def add_table(workbook: Any, table: Table) -> None:
    sheet = add_sheet(workbook, table.title)
    for index, column in enumerate(table.columns):
        values = table.values(column.name)
        longest = max((len(value) for value in values if isinstance(value, str)), default=0)
        place = {"align": "left", "indent": 1, "text_wrap": longest > _WIDEST} if longest else {"align": "right"}
        style = {"num_format": _NUMBER_FORMATS.get(column.style, "General"), "valign": "top"}
        sheet.write(0, index, column.label, workbook.add_format(place | {"bold": True, "bottom": 1}))
        sheet.write_column(1, index, values, workbook.add_format(place | style))
        sheet.set_column(index, index, min(max(longest or 12, len(column.label)), _WIDEST) + 3)
    sheet.freeze_panes(1, 0)


def tables_as_workbook(tables: Iterable[Table]) -> bytes:
    target = BytesIO()
    with new_workbook(target) as workbook:
        for table in tables:
            add_table(workbook, table)
    return target.getvalue()

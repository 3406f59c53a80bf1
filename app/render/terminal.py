"""Results for a terminal."""

import re

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from app.render.tables import is_numeric, shown_columns, shown_rows
from app.result import Notice, Result, show


def as_text(text: str, style: str = "") -> Text:
    """Neither rich's markup nor a terminal's escape codes can come from the data."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text), style)


def print_notices(console: Console, notices: list[Notice]) -> None:
    for notice in notices:
        console.print(as_text(f"Notice: {notice.message}", "yellow"), soft_wrap=True)


def print_result(console: Console, title: str, result: Result) -> None:
    console.print(as_text(title, "bold underline"))
    console.print(as_text(result.conclusion), soft_wrap=True)
    for figure in result.figures:
        if figure.shown:
            console.print(as_text(f"  {figure.label}: {show(result.summary[figure.name], figure.style)}"))
    print_notices(console, result.notices)
    for table in result.tables.values():
        if table.is_detail or not table.rows:
            continue
        grid = RichTable(title=as_text(table.title), title_justify="left", box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
        for column in shown_columns(table):
            grid.add_column(as_text(column.label), justify="right" if is_numeric(column) else "left")
        for row in shown_rows(table):
            grid.add_row(*map(as_text, row))
        # A squeezed table would cut digits off.
        grid.width = console.measure(grid, options=console.options.update(max_width=10_000)).maximum
        console.print()
        console.print(grid, crop=False)
    console.print()

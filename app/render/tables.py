"""A table's cells as text for people."""

import math
from collections.abc import Callable
from statistics import median

from app.result import Cell, Heading, Table, show


def shown_columns(table: Table) -> list[Heading]:
    return [column for column in table.columns if column.shown]


def is_numeric(column: Heading) -> bool:
    return column.style not in ("text", "status", "histogram")


def shown_rows(table: Table) -> list[list[str]]:
    writers = [(column.name, _writer(table, column)) for column in shown_columns(table)]
    return [[write(row[name]) for name, write in writers] for row in table.rows]


def _writer(table: Table, column: Heading) -> Callable[[Cell], str]:
    """One number of decimals for a whole column, so that its figures line up."""
    sizes = [abs(value) for value in table.values(column.name) if isinstance(value, float | int) and value]
    if column.style not in ("number", "amount") or not sizes or median(sizes) < 1e-6:
        return lambda value: show(value, column.style)
    if column.style == "amount":
        decimals = int(median(sizes) < 1000 and any(size != round(size) for size in sizes))
    else:
        decimals = max(0, 3 - math.floor(math.log10(median(sizes))))
    return lambda value: f"{value:z,.{decimals}f}" if isinstance(value, float | int) else show(value, column.style)

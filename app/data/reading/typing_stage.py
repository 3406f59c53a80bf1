"""The typing stage that serves every format: each column is examined alone, then settled with the others' evidence."""

from typing import Any

import pandas as pd
import pyarrow as pa

from app.data.reading.cells import Cells, is_written
from app.data.reading.dates import Dates, native_days
from app.data.reading.grid import Grid
from app.data.reading.number_columns import Numbers
from app.data.reading.options import ReadOptions
from app.data.reading.reading import Reading
from app.data.reading.settling import forced_serials, native_numbers, settle_dates, settle_numbers
from app.data.reading.typed import Typed, as_text, as_written, left_as_text
from app.threads import in_parallel

_ROWS_WORTH_THREADS = 10_000
_SAMPLE = 2_000

_Examined = Typed | Numbers | Dates


def read_grid(grid: Grid, rows: int | None = None) -> Reading:
    """Uses the grid up."""
    options = grid.options
    rows = len(grid.columns[0]) if rows is None else rows

    def each(work: Any, items: Any) -> list[Any]:
        return in_parallel(work, items) if rows > _ROWS_WORTH_THREADS else list(map(work, items))

    # Each column's cells are let go as soon as it has been examined.
    waiting = dict(zip(grid.names, grid.columns, strict=True))
    grid.columns.clear()
    examined = each(lambda name: _examine(name, waiting.pop(name), options), grid.names)
    marks = {column.mark for column in examined if isinstance(column, Numbers) and column.proven}
    orders = {order for column in examined if isinstance(column, Dates) for order in column.orders_shown()}

    def settle(pair: tuple[str, _Examined]) -> Typed:
        name, column = pair
        if isinstance(column, Numbers):
            return settle_numbers(name, column, marks, options)
        return settle_dates(name, column, orders, options) if isinstance(column, Dates) else column

    typed: dict[str, Typed] = dict(zip(grid.names, each(settle, zip(grid.names, examined, strict=True)), strict=True))
    marks_used = {column.mark for column in typed.values() if column.mark}
    orders_used = {column.order for column in typed.values() if column.order}
    return Reading(
        compact=pd.DataFrame({name: column.values for name, column in typed.items()}, pd.RangeIndex(rows), copy=False),
        # Where columns disagree there is no one answer, and working it out again gives the same.
        assumed=options.replace(
            decimal=options.decimal or (marks_used.pop() if len(marks_used) == 1 else None),
            date_order=options.date_order or (orders_used.pop() if len(orders_used) == len(orders) == 1 else None),
        ),
        notices=grid.notices + [notice for column in typed.values() for notice in column.notices],
        unreadable={name: column.unreadable for name, column in typed.items() if len(column.unreadable)},
    )


def _examine(name: str, column: pa.ChunkedArray, options: ReadOptions) -> _Examined:
    forced = options.types.get(name)
    if column.type == pa.float64() and forced != "text":
        return native_numbers(name, column, forced)
    if column.type == pa.date32() and forced in (None, "date"):
        return Typed(native_days(column))
    if pa.types.is_dictionary(column.type) and not is_written(column):
        forced = forced or "text"
    cells = Cells.of(as_written(column))
    if forced == "number":
        return Numbers.of(cells, options.decimal)
    if forced == "date":
        return Dates.of(cells, options.date_order) or forced_serials(name, cells, options)
    return as_text(name, cells) if forced == "text" else _infer(name, cells, options)


def _infer(name: str, cells: Cells, options: ReadOptions) -> _Examined:
    if cells.values.null_count == len(cells.values):
        return Numbers.of(cells, options.decimal)
    if cells.codes is None and len(cells.values) > _SAMPLE:
        # Spares trying every spelling of numbers and dates on millions of ids.
        sample = Cells.of(_sample(cells.values))
        tried = Numbers.of(sample, options.decimal)
        if tried.bad.any() and not tried.good.any():
            dates = Dates.of(sample, options.date_order) and Dates.of(cells, options.date_order)
            return _dates_or_text(name, cells, dates)
    numbers = Numbers.of(cells, options.decimal)
    if numbers.good.any() and not numbers.bad.any():
        return as_text(name, cells) if numbers.are_codes() else numbers
    zeros = numbers.dashes if numbers.dashes_are_zero() else False
    good, bad = cells.count(numbers.good | zeros), cells.count(numbers.bad)
    if good <= bad:
        return _dates_or_text(name, cells, Dates.of(cells, options.date_order))
    if numbers.are_codes():
        return as_text(name, cells)
    if not are_few(bad, good) or numbers.are_lettered_codes():
        return as_text(name, cells, left_as_text(name, cells, numbers.bad, "number"))
    return numbers


def _sample(values: pa.ChunkedArray) -> pa.ChunkedArray:
    # Chunk by chunk, or Arrow would first copy them all into one.
    step = len(values) // _SAMPLE
    return pa.chunked_array([chunk[::step] for chunk in values.chunks])


def _dates_or_text(name: str, cells: Cells, dates: Dates | None) -> _Examined:
    if dates:
        unread = dates.filled & ~dates.good
        good, bad = cells.count(dates.good), cells.count(unread)
        if good > bad:
            return dates if are_few(bad, good) else as_text(name, cells, left_as_text(name, cells, unread, "date"))
    return as_text(name, cells)


def are_few(bad: int, good: int) -> bool:
    """Whether this many unreadable cells are slips, and not a sign that the column is text."""
    return bad <= 0.05 * (good + bad) or (bad <= 5 and good >= 2 * bad)

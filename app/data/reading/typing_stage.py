"""The typing stage that serves every format: each column is examined alone, then settled with the others' evidence."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from app.data.columns import ColumnType, Flags, Floats, Positions, label_of
from app.data.reading.cells import Cells, is_written
from app.data.reading.dates import (
    FIRST_TWO_DIGIT_YEAR,
    Dates,
    Days,
    compact_days,
    filled_cells,
    native_days,
    serial_days,
)
from app.data.reading.grid import Grid
from app.data.reading.levels import text_column
from app.data.reading.number_columns import Numbers
from app.data.reading.numbers import parse_numbers
from app.data.reading.options import DateOrder, DecimalMark, ReadOptions
from app.data.reading.reading import Reading
from app.errors import counted, listed
from app.result import Notice
from app.threads import in_parallel

_ROWS_WORTH_THREADS = 10_000
_SAMPLE = 2_000
_DATE_NAME = re.compile(r"(?<![a-z])(?<!to.)(date|dt|dob|inception|expiry)(?![a-z])|datum|(start|end|birth)date")
_DAY_NAME = re.compile(r"(?<![a-z])(start|end|from|effective|renewal)(?![a-z])")


@dataclass(frozen=True)
class _Typed:
    values: Any
    notices: list[Notice] = field(default_factory=list)
    unreadable: Positions = field(default_factory=lambda: np.arange(0))
    mark: DecimalMark | None = None
    """The decimal mark, if it made a difference."""
    order: DateOrder | None = None


_Examined = _Typed | Numbers | Dates


def read_grid(grid: Grid, rows: int | None = None) -> Reading:
    options = grid.options
    rows = len(grid.columns[0]) if rows is None else rows

    def each(work: Any, items: Any) -> list[Any]:
        return in_parallel(work, items) if rows > _ROWS_WORTH_THREADS else list(map(work, items))

    examined = each(lambda pair: _examine(pair[0], pair[1], options), zip(grid.names, grid.columns, strict=True))
    marks = {column.mark for column in examined if isinstance(column, Numbers) and column.proven}
    orders = {order for column in examined if isinstance(column, Dates) for order in column.orders_shown()}

    def settle(pair: tuple[str, _Examined]) -> _Typed:
        name, column = pair
        if isinstance(column, Numbers):
            return _settle_numbers(name, column, marks, options)
        return _settle_dates(name, column, orders, options) if isinstance(column, Dates) else column

    typed: dict[str, _Typed] = dict(zip(grid.names, each(settle, zip(grid.names, examined, strict=True)), strict=True))
    marks_used = {column.mark for column in typed.values() if column.mark}
    orders_used = {column.order for column in typed.values() if column.order}
    return Reading(
        frame=pd.DataFrame({name: column.values for name, column in typed.items()}, pd.RangeIndex(rows), copy=False),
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
        return _native_numbers(name, column, forced)
    if column.type == pa.date32() and forced in (None, "date"):
        return _Typed(native_days(column))
    if pa.types.is_dictionary(column.type):
        forced = forced or "text"
    cells = Cells.of(_as_written(column))
    if forced == "number":
        return Numbers.of(cells, options.decimal)
    if forced == "date":
        return Dates.of(cells, options.date_order) or _forced_serials(name, cells, options)
    return _text(name, cells) if forced == "text" else _infer(name, cells, options)


def _as_written(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.float64():
        encoded = column.combine_chunks().dictionary_encode()
        labels = [None if np.isnan(number) else label_of(number) for number in encoded.dictionary.to_pylist()]
        return pa.chunked_array([pa.array(labels, pa.large_string()).take(encoded.indices)])
    return column if is_written(column) else column.cast(pa.large_string())


def _infer(name: str, cells: Cells, options: ReadOptions) -> _Examined:
    if cells.values.null_count == len(cells.values):
        return Numbers.of(cells, options.decimal)
    if cells.codes is None and len(cells.values) > _SAMPLE:
        # Spares trying every spelling of numbers and dates on millions of ids.
        sample = Cells.of(pa.chunked_array([cells.values[:: len(cells.values) // _SAMPLE]]))
        if not Numbers.of(sample, options.decimal).good.any():
            dates = Dates.of(sample, options.date_order) and Dates.of(cells, options.date_order)
            return _dates_or_text(name, cells, dates)
    numbers = Numbers.of(cells, options.decimal)
    zeros = numbers.dashes if numbers.dashes_are_zero() else False
    good, bad = cells.count(numbers.good | zeros), cells.count(numbers.bad)
    if good <= bad:
        return _dates_or_text(name, cells, Dates.of(cells, options.date_order))
    if numbers.are_codes():
        return _text(name, cells)
    if not _few(bad, good) or numbers.are_lettered_codes():
        return _text(name, cells, _left_as_text(name, cells, numbers.bad, "number"))
    return numbers


def _dates_or_text(name: str, cells: Cells, dates: Dates | None) -> _Examined:
    if dates:
        unread = dates.filled & ~dates.good
        good, bad = cells.count(dates.good), cells.count(unread)
        if good > bad:
            return dates if _few(bad, good) else _text(name, cells, _left_as_text(name, cells, unread, "date"))
    return _text(name, cells)


def _few(bad: int, good: int) -> bool:
    """Whether this many unreadable cells are slips, and not a sign that the column is text."""
    return bad <= 0.05 * (good + bad) or (bad <= 5 and good >= 2 * bad)


def _text(name: str, cells: Cells, *notices: Notice) -> _Typed:
    values, merges = text_column(name, cells)
    return _Typed(values, [*notices, *merges])


def _native_numbers(name: str, column: pa.ChunkedArray, forced: ColumnType | None) -> _Typed:
    numbers = column.to_numpy() + 0.0
    unread = np.isinf(numbers)
    values: Floats | Days = np.where(unread, np.nan, numbers)
    if forced == "date":
        values = _numbers_as_days(numbers)
        unread = ~np.isnan(numbers) & np.isnat(values)
    elif forced is None and (dates := _dates_in_numbers(name, numbers)):
        return _Typed(dates[0], [dates[1]])
    if not unread.any():
        return _Typed(values)
    return _with_unreadable(name, Cells.of(_as_written(column)), values, np.flatnonzero(unread), forced or "number", [])


def _settle_numbers(name: str, numbers: Numbers, marks: set[DecimalMark], options: ReadOptions) -> _Typed:
    cells, doubtful, notices = numbers.cells, numbers.doubtful, []
    if doubtful.any():
        example = cells.example(doubtful)
        settled = len(marks) == 1 and not numbers.proven
        if settled:
            numbers = Numbers.of(cells, next(iter(marks)))
            # A comma-separated file with a few decimal commas can still have decimal points elsewhere.
            settled = not (options.separator == "," and numbers.mark == ",")
        elif not numbers.proven:
            numbers = Numbers.of(cells, "," if "," in example and options.separator == ";" else ".")
            settled = options.separator == "," and "," not in example and not marks
        if not settled:
            value = label_of(float(numbers.values[doubtful.argmax()]))
            message = (
                f"In '{name}', the mark in '{example}' could be a decimal mark or a thousands mark. "
                f"It is read as {value}. If that is wrong, set the decimal mark."
            )
            notices.append(Notice(code="ambiguous_numbers", message=message))
    values: Floats | Days = numbers.values
    unread = numbers.bad
    if numbers.dashes_are_zero():
        values = np.where(numbers.dashes, 0.0, numbers.values)
    else:
        unread = unread | numbers.dashes
    notices += numbers.notices(name)
    kind: ColumnType = "number"
    if name not in options.types and (dates := _dates_in_numbers(name, numbers.values)):
        values, kind = dates[0], "date"
        notices.append(dates[1])
    typed = _with_unreadable(name, cells, cells.by_row(values), cells.rows(unread), kind, notices)  # type: ignore[misc]
    return _Typed(
        typed.values, typed.notices, typed.unreadable, numbers.mark if numbers.proven or doubtful.any() else None
    )


def _settle_dates(name: str, dates: Dates, orders: set[DateOrder], options: ReadOptions) -> _Typed:
    cells, notices = dates.cells, []
    shown = dates.orders_shown() or list(orders)
    order = options.date_order or (shown[0] if len(shown) == 1 else None)
    days, doubtful = dates.days(order)
    if doubtful.any():
        message = f"In '{name}', '{cells.example(doubtful)}' could be day first or month first. Set the date order."
        notices.append(Notice(code="ambiguous_dates", message=message))
        if name not in options.types:
            return _text(name, cells, *notices)
    if (short := dates.short_years() & ~np.isnat(days)).any():
        message = (
            f"'{name}' has two-digit years, which are read as {FIRST_TWO_DIGIT_YEAR} to {FIRST_TWO_DIGIT_YEAR + 99}: "
            f"'{cells.example(short)}' is {days[short.argmax()].astype('datetime64[D]')}. "
            "If that is wrong, set the date order or save the years in full."
        )
        notices.append(Notice(code="two_digit_years", message=message))
    if name in options.types and (dates.filled & ~dates.good).any():
        days = np.where(dates.good, days, _numbers_as_days(parse_numbers(cells.values, options.decimal or ".")))
    typed = _with_unreadable(
        name, cells, cells.by_row(days), cells.rows(dates.filled & np.isnat(days)), "date", notices
    )
    return _Typed(typed.values, typed.notices, typed.unreadable, order=order)


def _forced_serials(name: str, cells: Cells, options: ReadOptions) -> _Typed:
    days = _numbers_as_days(Numbers.of(cells, options.decimal).values)
    return _with_unreadable(
        name, cells, cells.by_row(days), cells.rows(filled_cells(cells) & np.isnat(days)), "date", []
    )


def _numbers_as_days(numbers: Floats) -> Days:
    serials = serial_days(numbers)
    return np.where(np.isnat(serials), compact_days(numbers), serials)


def _dates_in_numbers(name: str, numbers: Floats) -> tuple[Days, Notice] | None:
    """20240131 and 45322 could be amounts or ids, so the column's name must speak of a date too."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    surely = _DATE_NAME.search(words)
    if not (surely or _DAY_NAME.search(words)):
        return None
    known = ~np.isnan(numbers)
    if not known.any() or (numbers[known] % 1).any():
        return None
    # A name such as "start" needs more from the values: serials from 1990 to 2049.
    recent = surely or (numbers[known].min() >= 32874 and numbers[known].max() < 54789)
    days = serial_days(numbers) if recent and numbers[known].max() < 1e5 else compact_days(numbers)
    if np.isnat(days[known]).any():
        return None
    first = known.argmax()
    message = (
        f"'{name}' is read as dates: {numbers[first]:.0f} is {days[first].astype('datetime64[D]')}. "
        "If it holds numbers, change its type."
    )
    return days, Notice(code="numbers_as_dates", message=message)


def _with_unreadable(
    name: str, cells: Cells, values: Any, rows: Positions, kind: ColumnType, notices: list[Notice]
) -> _Typed:
    if len(rows):
        message = (
            f"In '{name}', {counted(len(rows), 'cell')} could not be read as a {kind} and became missing: "
            f"{_named_rows(cells, rows)}. Correct the file, or change the column's type to text."
        )
        notices = [*notices, Notice(code="unreadable_cells", message=message)]
    return _Typed(values, notices, rows)


def _left_as_text(name: str, cells: Cells, odd: Flags, kind: ColumnType) -> Notice:
    message = (
        f"'{name}' is mostly {kind}s, but is read as text because of {_named_rows(cells, cells.rows(odd))}. "
        f"Change its type to {kind} to treat those cells as missing."
    )
    return Notice(code="read_as_text", message=message)


def _named_rows(cells: Cells, rows: Positions) -> str:
    named = listed(f"row {row + 1} ('{cells.text(row)[:40]}')" for row in rows[:5].tolist())
    return named + (f" and {len(rows) - 5:,} more" if len(rows) > 5 else "")

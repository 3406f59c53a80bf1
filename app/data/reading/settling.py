"""Settles a column of numbers or dates, given what the whole file shows of its conventions."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from app.data.columns import ColumnType, Floats, label_of
from app.data.reading.cells import Cells
from app.data.reading.dates import FIRST_TWO_DIGIT_YEAR, Dates, Days, compact_days, filled_cells, serial_days
from app.data.reading.number_columns import Numbers
from app.data.reading.numbers import parse_numbers
from app.data.reading.options import DateOrder, DecimalMark, ReadOptions
from app.data.reading.typed import Typed, as_text, as_written, with_unreadable
from app.result import Notice

_DATE_NAME = re.compile(
    r"(?<![a-z])(?<!to.)(date|dt|dob|inception|expiry)(?![a-z])|datum|(start|end|birth)date|^(month|day)$"
)
_DAY_NAME = re.compile(r"(?<![a-z])(start|end|from|effective|renewal)(?![a-z])")


def native_numbers(name: str, column: pa.ChunkedArray, forced: ColumnType | None) -> Typed:
    numbers = column.to_numpy() + 0.0
    unread = np.isinf(numbers)
    values: Floats | Days = np.where(unread, np.nan, numbers) if unread.any() else numbers
    if forced == "date":
        values = _numbers_as_days(numbers)
        unread = ~np.isnan(numbers) & np.isnat(values)
    elif forced is None and (dates := dates_in_numbers(name, numbers)):
        return Typed(dates[0], [dates[1]])
    if not unread.any():
        return Typed(values)
    return with_unreadable(name, Cells.of(as_written(column)), values, np.flatnonzero(unread), forced or "number", [])


def settle_numbers(name: str, numbers: Numbers, marks: set[DecimalMark], options: ReadOptions) -> Typed:
    cells, doubtful, notices = numbers.cells, numbers.doubtful, []
    if numbers.proven and len(marks) > 1:
        # One slip, such as 1,23 for 1,230, must not quietly decide a column against the rest of the file.
        doubtful = numbers.either_way()
    if doubtful.any():
        example = cells.example(doubtful)
        settled = False
        if not numbers.proven:
            shown = next(iter(marks)) if len(marks) == 1 else None
            numbers = Numbers.of(cells, shown or numbers.likeliest_mark(options.separator))
            # Commas between fields speak for decimal points, unless other columns say otherwise.
            if options.separator == ",":
                settled = shown == "." or (not marks and "," not in example)
            else:
                settled = shown is not None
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
    if name not in options.types and (dates := dates_in_numbers(name, numbers.values)):
        values, kind = dates[0], "date"
        notices.append(dates[1])
    typed = with_unreadable(name, cells, cells.column(values), cells.rows(unread), kind, notices)
    return replace(typed, mark=numbers.mark if numbers.proven or doubtful.any() else None)


def settle_dates(name: str, dates: Dates, orders: set[DateOrder], options: ReadOptions) -> Typed:
    cells, notices = dates.cells, []
    shown = dates.orders_shown() or list(orders)
    order = options.date_order or (shown[0] if len(shown) == 1 else None)
    days, doubtful = dates.days(order)
    if doubtful.any():
        message = f"In '{name}', '{cells.example(doubtful)}' could be day first or month first. Set the date order."
        notices.append(Notice(code="ambiguous_dates", message=message))
        if name not in options.types:
            return as_text(name, cells, *notices)
    if (short := dates.short_years() & ~np.isnat(days)).any():
        message = (
            f"'{name}' has two-digit years, which are read as {FIRST_TWO_DIGIT_YEAR} to {FIRST_TWO_DIGIT_YEAR + 99}: "
            f"'{cells.example(short)}' is {days[short.argmax()].astype('datetime64[D]')}. "
            "If that is wrong, set the date order or save the years in full."
        )
        notices.append(Notice(code="two_digit_years", message=message))
    if name in options.types and (dates.filled & ~dates.good).any():
        days = np.where(dates.good, days, _numbers_as_days(parse_numbers(cells.values, options.decimal or ".")))
    typed = with_unreadable(name, cells, cells.column(days), cells.rows(dates.filled & np.isnat(days)), "date", notices)
    return replace(typed, order=order)


def forced_serials(name: str, cells: Cells, options: ReadOptions) -> Typed:
    days = _numbers_as_days(Numbers.of(cells, options.decimal).values)
    return with_unreadable(
        name, cells, cells.column(days), cells.rows(filled_cells(cells) & np.isnat(days)), "date", []
    )


def _numbers_as_days(numbers: Floats) -> Days:
    serials = serial_days(numbers)
    return np.where(np.isnat(serials), compact_days(numbers), serials)


def dates_in_numbers(name: str, numbers: Floats) -> tuple[Days, Notice] | None:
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

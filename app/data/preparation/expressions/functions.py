"""The functions of the expression language."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.data.columns import Floats, label_of
from app.data.preparation import calendar
from app.data.preparation.expressions.values import Kind, as_level, broadcast, floats, texts

LONGEST_TEXT = 200


@dataclass(frozen=True)
class Function:
    takes: tuple[Kind, ...]
    gives: Kind
    compute: Callable[..., Any]
    example: str


def joined(left: pa.Array, right: pa.Array) -> pa.Array:
    whole = pc.binary_join_element_wise(broadcast(left, right), broadcast(right, left), texts([""])[0])
    return pc.if_else(pc.greater(pc.utf8_length(whole), LONGEST_TEXT), None, whole)


def _round(number: Floats, digits: Floats) -> Floats:
    """Halves go away from zero, as in a spreadsheet."""
    scale = 10 ** np.floor(digits)
    return np.asarray(np.sign(number) * np.floor(np.abs(number) * scale * (1 + 2**-52) + 0.5) / scale)


def _number(text: pa.Array) -> Floats:
    text = pc.utf8_trim_whitespace(text)
    return floats(pc.if_else(pc.match_substring_regex(text, r"^-?[0-9]+(\.[0-9]+)?$"), text, None))


def _text(numbers: Floats) -> pa.Array:
    coded = pa.array(numbers, from_pandas=True).dictionary_encode()
    return texts([label_of(value) for value in coded.dictionary.to_pylist()]).take(coded.indices)


def _search(find: Callable[..., pa.Array]) -> Callable[[pa.Array, pa.Array], Floats]:
    return lambda text, part: floats(find(as_level(text), part[0].as_py().lower()))


def _count(length: Floats) -> int:
    return int(np.clip(length[0], 0, 1_000_000))


def _right(text: pa.Array, length: Floats) -> pa.Array:
    return pc.utf8_slice_codeunits(text, -_count(length), None if _count(length) else 0)


def _of_number(compute: Callable[..., Any], name: str) -> Function:
    return Function(("number",), "number", compute, f"{name}(value)")


FUNCTIONS: dict[str, Function] = {
    **{name: _of_number(getattr(np, name), name) for name in ("abs", "ceil", "exp", "floor", "log", "log10", "sqrt")},
    "round": Function(("number", "number"), "number", _round, "round(value, 2)"),
    "number": Function(("text",), "number", _number, "number(code)"),
    "text": Function(("number",), "text", _text, "text(value)"),
    "upper": Function(("text",), "text", pc.utf8_upper, "upper(code)"),
    "lower": Function(("text",), "text", pc.utf8_lower, "lower(code)"),
    "length": Function(("text",), "number", lambda text: floats(pc.utf8_length(text)), "length(code)"),
    "left": Function(
        ("text", "number"), "text", lambda text, n: pc.utf8_slice_codeunits(text, 0, _count(n)), "left(code, 2)"
    ),
    "right": Function(("text", "number"), "text", _right, "right(code, 2)"),
    "contains": Function(("text", "text"), "condition", _search(pc.match_substring), 'contains(code, "A")'),
    "starts_with": Function(("text", "text"), "condition", _search(pc.starts_with), 'starts_with(code, "A")'),
    "year": Function(("date",), "number", calendar.year_of, "year(start)"),
    "month": Function(("date",), "number", lambda days: calendar.months_of(days) % 12 + 1, "month(start)"),
    "day": Function(("date",), "number", calendar.day_of_month, "day(start)"),
    "years_between": Function(("date", "date"), "number", calendar.years_between, "years_between(born, start)"),
}
WITH_CONSTANT_SECOND = {"left", "right", "contains", "starts_with"}

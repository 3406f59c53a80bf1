"""Working out an expression for all rows at once. Whether it is refused depends on types, never on the rows."""

import ast
import datetime
import sys
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.data.dataset import Dataset
from app.data.preparation import calendar
from app.data.preparation.expressions import functions
from app.data.preparation.expressions.functions import FUNCTIONS
from app.data.preparation.expressions.parsing import Expression, parse
from app.data.preparation.expressions.values import (
    Kind,
    Value,
    as_level,
    both,
    broadcast,
    choose,
    either,
    floats,
    is_missing,
    plain,
    result,
    texts,
)
from app.data.reading.cells import Cells
from app.data.reading.levels import text_column
from app.errors import unknown_name

_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_WITH_DATES: dict[tuple[Kind, type, Kind], Kind] = {
    ("date", ast.Sub, "date"): "number",
    ("date", ast.Sub, "number"): "date",
    ("date", ast.Add, "number"): "date",
    ("number", ast.Add, "date"): "date",
}
# NumPy and Arrow share these names.
_COMPARISONS: dict[type, str] = {
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
_CONVERT = 'Convert with number(…), text(…) or date("2025-12-31"), and put text in quotes.'
FUNCTION_NAMES = sorted([*FUNCTIONS, "min", "max", "date", "is_missing", "if_missing"])


def evaluate(text: str, data: Dataset) -> pd.Series[Any]:
    expression = parse(text)
    with np.errstate(all="ignore"):
        value = _Evaluation(expression, data).of(expression.tree)
    if value.kind == "text":
        cells = Cells.of(pa.chunked_array([value.data]))
        column = pd.Series(text_column("", cells)[0])
        return column if len(column) == data.rows else column.repeat(data.rows).reset_index(drop=True)
    numbers = np.broadcast_to(value.data, data.rows) + 0.0
    return calendar.dates_of(numbers) if value.kind == "date" else pd.Series(numbers)


@dataclass(frozen=True)
class _Evaluation:
    expression: Expression
    data: Dataset

    def of(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value=None):
                return Value("missing", np.array([np.nan]))
            case ast.Constant(value=int() | float() as number) if number <= sys.float_info.max:
                return Value("condition" if isinstance(number, bool) else "number", np.array([float(number)]))
            case ast.Constant(value=str() as text) if len(text) <= functions.LONGEST_TEXT and text.isprintable():
                return Value("text", texts([text]))
            case ast.Name():
                return self._column(node)
            case ast.UnaryOp(op=ast.Not()):
                return Value("condition", 1 - self._as("condition", node.operand).data)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return Value("number", self._as("number", node.operand).data * (-1 if type(node.op) is ast.USub else 1))
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return self._arithmetic(node)
            case ast.BoolOp():
                return reduce(
                    both if type(node.op) is ast.And else either, (self._as("condition", n) for n in node.values)
                )
            case ast.Compare():
                sides = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
                return reduce(both, (self._compare(node, op, left, right) for op, (left, right) in sides))
            case ast.IfExp():
                yes, no = self._alike(node, self.of(node.body), self.of(node.orelse))
                return choose(self._as("condition", node.test).data, yes, no)
            case ast.Call(func=ast.Name() as function, keywords=[]):
                return self._call(node, self.expression.name(function).lower())
        raise self.expression.refusal(
            node,
            "this is not part of the language.",
            "Use columns, numbers, short text, + - * / **, comparisons, and, or, not, in, if-else and functions.",
        )

    def _as(self, kind: Kind, node: ast.expr) -> Value:
        value = self.of(node)
        if kind not in (value.kind, plain(value.kind)):
            remedy = "Compare it with something, as in x > 0." if kind == "condition" else _CONVERT
            raise self.expression.refusal(node, f"a {kind} value is needed, and this is a {value.kind} value.", remedy)
        return value

    def _alike(self, node: ast.expr, left: Value, right: Value) -> tuple[Value, Value]:
        kinds = {left.kind, right.kind} - {"missing"} or {"missing"}
        if len(kinds) > 1 and kinds != {"number", "condition"}:
            raise self.expression.refusal(node, f"this mixes a {left.kind} value with a {right.kind} value.", _CONVERT)
        kind: Kind = "number" if len(kinds) > 1 else kinds.pop()
        left, right = (Value(kind, texts([None]) if kind == "text" != v.kind else v.data) for v in (left, right))
        return left, right

    def _column(self, node: ast.Name) -> Value:
        name = self.expression.name(node)
        if name not in self.data.types:
            refusal = unknown_name("column", name, self.data.types)
            raise self.expression.refusal(node, "there is no such column.", f"{refusal.remedy} Text needs quotes.")
        kind = self.data.types[name]
        if kind == "text":
            return Value(kind, pa.table({"": self.data.series(name)})[0].cast(pa.large_string()).combine_chunks())
        return Value(
            kind, calendar.days_of(self.data, name, "expression") if kind == "date" else self.data.numbers(name)
        )

    def _arithmetic(self, node: ast.BinOp) -> Value:
        left, right, op = self.of(node.left), self.of(node.right), type(node.op)
        if (left.kind, op, right.kind) == ("text", ast.Add, "text"):
            return Value("text", functions.joined(left.data, right.data))
        is_numbers = plain(left.kind) == plain(right.kind) == "number"
        if not (kind := "number" if is_numbers else _WITH_DATES.get((left.kind, op, right.kind))):
            raise self.expression.refusal(
                node, f"this cannot be done with {left.kind} and {right.kind} values.", _CONVERT
            )
        return result(kind, _ARITHMETIC[op](left.data, right.data), left, right)

    def _compare(self, node: ast.expr, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Value:
        if type(op) in _COMPARISONS:
            return self._comparison(node, _COMPARISONS[type(op)], self.of(left), self.of(right))
        if not isinstance(op, ast.In | ast.NotIn):
            raise self.expression.refusal(node, "'is' is not a comparison.", "Use == or is_missing(…).")
        if not isinstance(right, ast.List | ast.Tuple | ast.Set) or not right.elts:
            raise self.expression.refusal(right, "'in' needs a list of values.", 'Write it as ["A", "B"].')
        value, listed = self.of(left), []
        for item in right.elts:
            listed.append(self._alike(node, value, self._constant(item))[1].data)
        if value.kind == "text":
            found = floats(pc.is_in(as_level(value.data), as_level(pa.concat_arrays(listed))))
        else:
            found = np.isin(value.data, np.concatenate(listed)).astype(float)
        return result("condition", found if isinstance(op, ast.In) else 1 - found, value)

    def _comparison(self, node: ast.expr, name: str, left: Value, right: Value) -> Value:
        if "missing" in (left.kind, right.kind):
            raise self.expression.refusal(node, "nothing compares with None.", "Use is_missing(…).")
        left, right = self._alike(node, left, right)
        if left.kind != "text":
            return result("condition", getattr(np, name)(left.data, right.data), left, right)
        sides = as_level(left.data), as_level(right.data)
        return Value("condition", floats(getattr(pc, name)(*(broadcast(side, *sides) for side in sides))))

    def _constant(self, node: ast.expr) -> Value:
        if replace(self.expression, tree=node).columns() or is_missing(value := self.of(node))[0]:
            raise self.expression.refusal(node, "a fixed value is needed here.", "Write a number, or text in quotes.")
        return value

    def _call(self, node: ast.Call, name: str) -> Value:
        match name, node.args:
            case "date", [ast.Constant(value=str() as text)]:
                try:
                    return Value("date", np.array([datetime.date.fromisoformat(text)], "M8[D]").astype(float))
                except ValueError:
                    raise self.expression.refusal(node, "there is no such date.", 'Write date("2025-12-31").') from None
            case "is_missing", [argument]:
                return Value("condition", is_missing(self.of(argument)).astype(float))
            case "if_missing", [argument, default]:
                value, instead = self._alike(node, self.of(argument), self.of(default))
                return choose(is_missing(value).astype(float), instead, value)
            case "min" | "max", [first, *rest] if rest:
                value = self.of(first)
                for each in rest:
                    value, other = self._alike(node, value, self.of(each))
                    value = choose(
                        self._comparison(node, "less" if name == "min" else "greater", value, other).data, value, other
                    )
                return value
            case "round", [argument]:
                return result("number", FUNCTIONS[name].compute(self._as("number", argument).data, 0.0))
            case _, arguments if (function := FUNCTIONS.get(name)) and len(arguments) == len(function.takes):
                if name in functions.WITH_CONSTANT_SECOND:
                    self._constant(arguments[1])
                values = [self._as(kind, each).data for kind, each in zip(function.takes, arguments, strict=True)]
                return result(function.gives, function.compute(*values))
        if name not in FUNCTION_NAMES:
            raise self.expression.refusal(
                node, "there is no such function.", unknown_name("", name, FUNCTION_NAMES).remedy
            )
        examples = {"date": 'date("2025-12-31")', "is_missing": "is_missing(value)"}
        example = FUNCTIONS[name].example if name in FUNCTIONS else examples.get(name, f"{name}(value, 0)")
        raise self.expression.refusal(node, f"{name} is not used this way.", f"Write it as {example}.")

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.preparation.derive import Derive
from app.data.preparation.expressions.evaluation import FUNCTION_NAMES, evaluate
from app.errors import InvalidInput
from tests.data.preparation.stages import dates, run, stage_of, values

STAGE = stage_of(
    x=[2.5, 0, None],
    t=pd.Categorical(["North", "075", None]),
    d=dates("2024-02-29", "1969-12-31", None),
    **{"prime é": [1, 2, 3]},
)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("`prime é` / x + `prime é` * 2", [2.4, None, None]),
        ("x ** 0", [1, 1, None]),
        ("9 ** 9 ** 9 ** 9", [None] * 3),
        ("round(-x) + round(1.005, 2)", [-1.99, 1.01, None]),
        ("0 < x <= 3", [1, 0, None]),
        ("x > 1 or `prime é` == 3", [1, 0, 1]),
        ("not (x > 1 and `prime é` < 3)", [0, 1, 1]),
        ("t not in [' NORTH', 'x']", [0, 1, None]),
        ("'big' if x > 1 else None", ["big", None, None]),
        ("'A' if x > 1 else 'a '", ["A", "A", None]),
        ("1 / x if x > 0 else 7", [0.4, 7, None]),
        ("if_missing(upper(left(t, 2)) + '#' + text(x), '`?`')", ["NO#2.5", "07#0", "`?`"]),
        ("number(right(t, 2))", [None, 75, None]),
        ("contains(t, 'ORT') + length(t)", [6, 3, None]),
        ("year(d) * 10000 + month(d) * 100 + day(d)", [20240229, 19691231, None]),
        ("min(d + 1, date('2000-01-01')) - date('1970-01-01')", [10957, 0, None]),
        ("'all'", ["all"] * 3),
    ],
)
def test_values(expression, expected):
    assert values(evaluate(expression, STAGE.data)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("`prime é` + xx", "character 13, “xx”.*Did you mean 'x'"),
        ("x = 1", "character 3.*=="),
        ("x # 2", "character 3"),
        ("x + t", "number and text"),
        ("sqr(x)", "Did you mean 'sqrt'"),
        ("left(t)", r"left\(code, 2\)"),
        ("t.upper()", "not part of the language"),
        ("open('file')", "no such function"),
        ("-" * 1500 + "x", "levels of nesting"),
        ("x+" * 1001 + "x", "2,000 characters"),
    ],
)
def test_refusals_name_the_place_and_the_fix(expression, message):
    with pytest.raises(InvalidInput, match=message):
        evaluate(expression, STAGE.data)


ATOMS = ["x", "t", "d", "`prime é`", "0", "-1", "1e308", "1e999", "'a'", "''", "None", "True", "date('9999-12-31')"]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<", "==", "and", "or", "in", "is", "if x > 0 else", "if True else"]


def compounds(inner):
    arguments = st.lists(inner, min_size=1, max_size=2).map(", ".join)
    return st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds("{}({})".format, st.sampled_from([*FUNCTION_NAMES, "not ", "-"]), arguments),
        st.builds("({} in [{}])".format, inner, arguments),
    )


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.text(st.characters()) | st.recursive(st.sampled_from(ATOMS), compounds, max_leaves=5))
def test_any_text_gives_a_finite_column_or_a_refusal(expression):
    with contextlib.suppress(InvalidInput):
        column = run(Derive(name="new", expression=expression), STAGE).stage.frame["new"]
        assert len(column) == 3
        assert column.dtype.kind != "f" or not np.isinf(column).any()


def test_scoring_reads_only_the_columns_named():
    step = Derive(name="new", expression="log(`prime é`) if t == 'x' else 0")
    assert set(step.makes_for_scoring()["new"]) == {"prime é", "t"}
    assert values(step.columns_for_scoring(STAGE.data.subset(np.array([0])))["new"]) == [0]

"""Which rating factors say much the same thing."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.dataset.experience import Experience
from app.analyses.dataset.subject import Book
from app.charts.chart import Chart
from app.charts.heat_map import heat_map
from app.data.columns import Floats, Positions
from app.errors import InvalidInput, counted, listed
from app.result import Notice, Result, heading, result_of, table_of_rows
from app.stats.association import cramers_v, predictability
from app.stats.display_levels import display_levels
from app.stats.totals import totals_by_code
from app.threads import in_parallel

_MOST_FACTORS, _BANDS, _MOST_TEXT_LEVELS = 60, 10, 200
_NEAR_ALIAS_V, _NESTED_LAMBDA = 0.8, 0.98
_MOST_EXACT_VALUES = 2000
# A value with a row or two of its own predicts anything.
_ROWS_PER_VALUE = 10


@dataclass(frozen=True)
class _Factor:
    """Nesting shows in exact values, which bands would blur, so rows are counted by value where that is possible."""

    name: str
    codes: NDArray[np.uint32]
    level_of_code: Positions
    can_predict: bool
    is_exact: bool


def association(book: Book, _: NoOptions) -> Result:
    """Exposure-weighted Cramér's V for each pair of rating factors, with near-aliases and nested factors named."""
    names = book.factors[:_MOST_FACTORS]
    if len(names) < 2:
        raise InvalidInput("There are fewer than two rating factors to compare.", "Check the dataset's roles.")
    experience = Experience(book.dataset, book.roles)
    factors = in_parallel(lambda name: _factor(experience, name), names)
    pairs = in_parallel(lambda pair: _compare(*pair, experience.exposure), list(combinations(factors, 2)))
    columns = [
        heading("first", "Factor", "text"),
        heading("second", "With", "text"),
        heading("v", "Cramér's V", "ratio"),
    ]
    v_of = {frozenset((pair["first"], pair["second"])): pair["v"] for pair in pairs}
    matrix = [{"first": a, "second": b, "v": v_of.get(frozenset((a, b)))} for a in names for b in names]
    pairs.sort(key=lambda pair: (not pair["relation"], -np.nan_to_num(pair["v"])))
    tables = {
        "pairs": table_of_rows(
            "Pairs, closest first",
            [*columns, heading("relation", "Relation", "status"), heading("finding", "Finding", "text")],
            pairs,
            f"0 is no association and 1 is complete. Numbers are in about {_BANDS} bands, and rows weigh by exposure.",
        ),
        "matrix": table_of_rows("Every pair", columns, matrix).folded(),
    }
    if findings := [pair["finding"] for pair in pairs if pair["relation"]]:
        more = f" The table names {counted(len(findings) - 3, 'more pair')}." * (len(findings) > 3)
        conclusion = f"{' '.join(findings[:3])}{more} Start a model with one of each pair, or group the finer one."
    else:
        closest = pairs[0]
        conclusion = (
            f"No two factors are near-aliases. The closest are {closest['first']} and {closest['second']}, "
            f"with a Cramér's V of {np.nan_to_num(closest['v']):.2f}."
        )
    notices = experience.notices([], book.dataset)
    if beyond := book.factors[_MOST_FACTORS:]:
        message = f"Only the first {_MOST_FACTORS} factors are compared. Left out: {listed(beyond)}."
        notices.append(Notice(code="too_many_factors", message=message))
    if unfit := [name for name in book.unfit if name not in (*book.roles.assigned().values(), book.dataset.split)]:
        notices.append(Notice(code="not_factors", message=f"Left out as not rating factors: {listed(unfit, 10)}."))
    if weightless := int((experience.exposure == 0).sum()):
        notices.append(Notice(code="left_out", message=f"Left out: {counted(weightless, 'row')} without exposure."))
    return result_of(conclusion, {}, tables, notices)


def _factor(experience: Experience, name: str) -> _Factor:
    levels = display_levels(experience.data, name, experience.exposure, _BANDS, most_text=_MOST_TEXT_LEVELS)
    is_exact = len(levels.level_of_code) <= _MOST_EXACT_VALUES
    codes, level_of_code = (
        (levels.codes, levels.level_of_code) if is_exact else (levels.levels(), np.arange(len(levels.labels)))
    )
    can_predict = (level_of_code >= 0).sum() * _ROWS_PER_VALUE <= experience.data.rows
    return _Factor(name, codes.astype(np.uint32), level_of_code, bool(can_predict), is_exact)


def _compare(first: _Factor, second: _Factor, exposure: Floats) -> dict[str, Any]:
    height, width = len(first.level_of_code), len(second.level_of_code)
    table = totals_by_code(first.codes * np.uint32(width) + second.codes, exposure, exposure, height * width)[0]
    table = table.reshape(height, width)
    v = cramers_v(_merged(_merged(table, first).T, second))
    fixes_second = first.can_predict and second.is_exact and predictability(table) >= _NESTED_LAMBDA
    fixes_first = second.can_predict and first.is_exact and predictability(table.T) >= _NESTED_LAMBDA
    relation = finding = ""
    if fixes_first and fixes_second:
        relation, finding = "alias", f"{first.name} and {second.name} are aliases: each fixes the other."
    elif fixes_first or fixes_second:
        inner, outer = (first, second) if fixes_second else (second, first)
        relation, finding = "nested", f"{inner.name} is nested in {outer.name}."
    elif v >= _NEAR_ALIAS_V:
        relation, finding = "near_alias", f"{first.name} and {second.name} are near-aliases."
    return {"first": first.name, "second": second.name, "v": v, "relation": relation, "finding": finding}


def _merged(table: Floats, factor: _Factor) -> Floats:
    """The table's rows, summed by level."""
    levels = factor.level_of_code
    return np.array([table[levels == level].sum(axis=0) for level in range(levels.max() + 1)])


def draw(result: Result) -> list[Chart]:
    return [heat_map("Cramér's V", result.tables["matrix"], down="first", across="second", value="v", limits=(0, 1))]


ASSOCIATION = Analysis("association", "Association", NoOptions, association, draw)

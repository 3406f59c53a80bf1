"""Each term's relativities, beside the experience behind them."""

from collections.abc import Iterator
from math import floor, log10
from typing import Any

import numpy as np

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.model.subject import ModelOnData
from app.charts.chart import Chart
from app.charts.relativities import curve_chart, level_chart
from app.data.columns import MISSING, Floats
from app.frozen import Frozen
from app.glm.fitted import Inference
from app.glm.terms.curve import Curve
from app.glm.terms.levels import LevelTerm
from app.result import Heading, Result, heading, result_of, show, table_of_rows
from app.stats.totals import Grouping

_MOST_CURVE_POINTS = 90
Rows = list[dict[str, Any]]


class Options(Frozen):
    term: str | None = chosen_from("terms", "Term", "One term only. All unless given.")


def relativities(subject: ModelOnData, options: Options) -> Result:
    """Each level's relativity, 95% interval, exposure, and observed and fitted rates. Curves are in `curves`."""
    model = subject.model
    levels: Rows = []
    curves: Rows = []
    for term, span in [model.term_named(options.term, "term")] if options.term else model.spans():
        if isinstance(term, Curve):
            curves += _curve_rows(subject, term, span)
            levels += _curve_summary_rows(subject, term, span)
        elif isinstance(term, LevelTerm):
            levels += _level_rows(subject, term, span)
    base_rate = model.distribution.build().link.inverse(model.coefficients[0])
    term_heading = heading("term", "Term", "text", shown=options.term is None)
    tables = {"relativities": table_of_rows("Relativities", [term_heading, *_level_headings(subject)], levels)}
    if curves:
        tables["curves"] = table_of_rows("Curves", [term_heading, *_curve_headings(subject)], curves)
    conclusion = f"With every term at its base, the rate is {show(base_rate)} ({subject.rate_name})"
    conclusion += ", before offsets." if model.spec.offsets else "."
    return result_of(conclusion, {heading("base_rate", "Base rate"): base_rate}, tables)


def _level_rows(subject: ModelOnData, term: LevelTerm, span: slice) -> Rows:
    grouping = term.grouping(subject.observations.data)
    columns = {
        "level": term.levels,
        "from": term.lower_bounds(),
        "is_ordered": [term.is_ordered] * term.width,
        "status": subject.model.statuses[span],
        **_experience(subject, grouping, term.base, np.array(subject.model.coefficients[span])),
        **_effects(subject.model.infer(span)),
    }
    return list(_rows(term.name, columns))


def _curve_rows(subject: ModelOnData, term: Curve, span: slice) -> Rows:
    grid = _grid(term)
    numbers = subject.observations.data.numbers(term.column)
    nearest = np.where(np.isnan(numbers), len(grid), np.searchsorted((grid[1:] + grid[:-1]) / 2, numbers))
    grouping = Grouping(nearest.astype(np.uint8), np.append(np.arange(len(grid)), -1), [""] * len(grid))
    inference = subject.model.infer(span, term.rows_at(grid).T)
    columns = {
        "value": grid,
        "status": np.where(grid == term.base, "base", "estimated"),
        **_experience(subject, grouping, int(np.argmax(grid == term.base)), inference.estimate),
        **_effects(inference),
    }
    return list(_rows(term.name, columns))


def _curve_summary_rows(subject: ModelOnData, term: Curve, span: slice) -> Rows:
    """A line's slope in the user's units, and the relativity of missing values."""
    contrasts = term.per_unit() | ({MISSING: np.eye(term.width)[-1]} if term.has_missing else {})
    if not contrasts:
        return []
    observations = subject.observations
    missing = observations.weight @ np.isnan(observations.data.numbers(term.column))
    columns = {
        "level": list(contrasts),
        "exposure": [missing if label == MISSING else observations.weight.sum() - missing for label in contrasts],
        "status": [subject.model.statuses[span][int(np.argmax(row != 0))] for row in contrasts.values()],
        **_effects(subject.model.infer(span, np.array(list(contrasts.values())))),
    }
    return list(_rows(term.name, columns))


def _grid(term: Curve) -> Floats:
    """Round values across the range, with its ends and the base."""
    if term.low == term.high:
        return np.array([term.base])
    rough = (term.high - term.low) / _MOST_CURVE_POINTS
    digits = -floor(log10(rough))
    step = next(size * 10.0**-digits for size in (1, 2, 5, 10) if size * 10.0**-digits >= rough)
    if term.low == round(term.low) and term.high == round(term.high) and term.high - term.low > 3:
        step = max(step, 1)
    inner = (np.arange(np.ceil(term.low / step), term.high / step) * step).round(max(digits, 0))
    return np.unique(np.clip([term.low, *inner, term.base, term.high], term.low, term.high))


def _experience(subject: ModelOnData, grouping: Grouping, base: int, effects: Floats) -> dict[str, Floats]:
    scored = subject.judged("training").scored
    exposure, actual = grouping.totals(scored.exposure, scored.actual)
    with np.errstate(divide="ignore", invalid="ignore"):
        observed, fitted = actual / exposure, grouping.total(scored.expected) / exposure
    # Charts show rates over the base's, on the relativities' axis. A base with no rows borrows the fullest level's.
    anchor = base if exposure[base] else int(np.argmax(exposure))
    base_rate = fitted[anchor] / np.exp(effects[anchor])
    return {
        "exposure": exposure,
        "response": actual,
        "observed": observed,
        "fitted": fitted,
        "observed_relativity": observed / base_rate,
        "fitted_relativity": fitted / base_rate,
    }


def _effects(inference: Inference) -> dict[str, Floats]:
    is_estimated = np.where(inference.std_error > 0, 1.0, np.nan)
    with np.errstate(over="ignore"):
        return {
            "estimate": inference.estimate,
            "std_error": inference.std_error * is_estimated,
            "relativity": np.exp(inference.estimate),
            "lower": np.exp(inference.lower) * is_estimated,
            "upper": np.exp(inference.upper) * is_estimated,
            "p_value": inference.p_value * is_estimated,
        }


def _rows(term: str, columns: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return ({"term": term, **dict(zip(columns, row, strict=True))} for row in zip(*columns.values(), strict=True))


def _shared_headings(subject: ModelOnData) -> list[Heading]:
    return [
        heading("exposure", subject.volume_name, "amount"),
        heading("response", subject.model.spec.response, "amount"),
        heading("observed", "Observed"),
        heading("fitted", "Fitted"),
        heading("relativity", "Relativity", "ratio"),
        heading("lower", "Lower 95%", "ratio"),
        heading("upper", "Upper 95%", "ratio"),
        heading("estimate", "Estimate", shown=False),
        heading("std_error", "Std error"),
        heading("observed_relativity", "Observed over base", shown=False),
        heading("fitted_relativity", "Fitted over base", shown=False),
    ]


def _level_headings(subject: ModelOnData) -> list[Heading]:
    return [
        heading("level", "Level", "text"),
        heading("from", "From", shown=False),
        heading("is_ordered", "Ordered", shown=False),
        *_shared_headings(subject),
        heading("p_value", "p-value", "p_value"),
        heading("status", "Status", "status"),
    ]


def _curve_headings(subject: ModelOnData) -> list[Heading]:
    return [heading("value", "Value", "exact"), *_shared_headings(subject), heading("status", "Status", "status")]


def draw(result: Result) -> list[Chart]:
    levels, curves = result.tables["relativities"], result.tables.get("curves")
    curved = dict.fromkeys(curves.values("term")) if curves else {}
    charts = [
        level_chart(term, levels.where("term", term))
        for term in dict.fromkeys(levels.values("term"))
        if term not in curved
    ]
    return charts + [curve_chart(term, curves.where("term", term)) for term in curved if curves]


RELATIVITIES = Analysis("relativities", "Relativities", Options, relativities, draw)

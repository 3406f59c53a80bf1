"""The rows that each kind of term adds to the table of relativities."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from app.analyses.model.selection.effects import as_shown
from app.analyses.model.subject import ModelOnData
from app.data.columns import MISSING, Floats
from app.glm.fitted import Inference
from app.glm.terms.bands import Bands
from app.glm.terms.curve import Curve
from app.glm.terms.interaction import Interaction
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import Term
from app.stats.bands import band_of
from app.stats.grid import grid_of
from app.stats.totals import Grouping

_MOST_POINTS = 90
Rows = list[dict[str, Any]]


@dataclass
class TermRows:
    levels: Rows = field(default_factory=list)
    curves: Rows = field(default_factory=list)
    detail: Rows = field(default_factory=list)

    def extend(self, other: TermRows) -> None:
        self.levels += other.levels
        self.curves += other.curves
        self.detail += other.detail


def rows_of_term(subject: ModelOnData, term: Term, span: slice, *, detail: bool = False) -> TermRows:
    if isinstance(term, Curve):
        return TermRows(_slopes(subject, term, span), _curve(subject, term, span))
    if isinstance(term, Interaction):
        if isinstance(term.other, Curve):
            return TermRows(curves=_curves_by_level(subject, term, term.other, span))
        return TermRows(_cells(subject, term, term.other, span))
    assert isinstance(term, LevelTerm)
    within = _within_bands(subject, term, span) if detail and isinstance(term, Bands) else []
    return TermRows(_levels(subject, term, span), detail=within)


def _levels(subject: ModelOnData, term: LevelTerm, span: slice) -> Rows:
    inference = subject.model.infer(span)
    columns = {
        "level": term.levels,
        "from": term.lower_bounds(),
        "is_ordered": [term.is_ordered] * term.width,
        "status": subject.model.statuses[span],
        **_experience(subject, term.grouping(subject.observations.data), term.base, inference.estimate),
        **_effects(subject, inference),
    }
    return _rows(term.name, columns)


def _cells(subject: ModelOnData, term: Interaction, other: LevelTerm, span: slice) -> Rows:
    model, cells = subject.model, term.cells(subject.observations.data)
    assert cells
    coefficients = np.array(model.coefficients)
    mains = np.add.outer(*(coefficients[model.term_named(each.name)[1]] for each in (term.by, other))).ravel()
    combined = mains + coefficients[span]
    columns = {
        "level": term.labels,
        "by": np.repeat(term.by.levels, other.width),
        "across": np.tile(other.levels, term.by.width),
        "status": model.statuses[span],
        "combined": as_shown(subject.model, combined),
        **_experience(subject, cells[0], term.by.base * other.width + other.base, combined),
        **_effects(subject, model.infer(span)),
    }
    return _rows(term.name, columns)


def _curve(subject: ModelOnData, term: Curve, span: slice) -> Rows:
    grid = grid_of(term.low, term.high, term.base)
    inference = subject.model.infer(span, term.rows_at(grid).T)
    grouping = _nearest(subject, term.column, grid)
    columns = {
        "value": grid,
        "status": np.where(grid == term.base, "base", "estimated"),
        **_experience(subject, grouping, int(np.argmax(grid == term.base)), inference.estimate),
        **_effects(subject, inference),
    }
    return _rows(term.name, columns)


def _curves_by_level(subject: ModelOnData, term: Interaction, curve: Curve, span: slice) -> Rows:
    """Each level's whole curve: both main effects and the interaction."""
    model, grid = subject.model, grid_of(curve.low, curve.high, curve.base, max(12, _MOST_POINTS // term.by.width))
    by_span, curve_span = (model.term_named(each.name)[1] for each in (term.by, curve))
    basis, nearest = curve.rows_at(grid).T, _nearest(subject, curve.column, grid)
    scored, levels = subject.judged("training").scored, term.by.grouping(subject.observations.data).levels()
    joint = levels * (len(grid) + 1) + nearest.codes
    exposure, actual, expected = (
        np.bincount(joint, values, term.by.width * (len(grid) + 1)).reshape(term.by.width, -1)[:, :-1]
        for values in (scored.exposure, scored.actual, scored.expected)
    )
    rows: Rows = []
    for level, label in enumerate(term.by.levels):
        own = span.start + level * curve.width + np.arange(curve.width)
        places = np.concatenate([[by_span.start + level], np.arange(curve_span.start, curve_span.stop), own])
        inference = model.infer(places, np.hstack([np.ones((len(grid), 1)), basis, basis]))
        columns = {
            "by": [label] * len(grid),
            "value": grid,
            "status": np.where((grid == curve.base) & (level == term.by.base), "base", "estimated"),
            "combined": as_shown(subject.model, inference.estimate),
            **_rates(exposure[level], actual[level], expected[level]),
            **_effects(subject, inference),
        }
        rows += _rows(term.name, columns)
    return rows


def _slopes(subject: ModelOnData, term: Curve, span: slice) -> Rows:
    """A line's slope in the user's units, and the relativity of missing values."""
    contrasts = term.per_unit() | ({MISSING: np.eye(term.width)[-1]} if term.has_missing else {})
    if not contrasts:
        return []
    observations = subject.observations
    missing = observations.weight @ np.isnan(observations.data.numbers(term.column))
    columns = {
        "level": list(contrasts),
        "exposure": [missing if label == MISSING else None for label in contrasts],
        "status": [subject.model.statuses[span][int(np.argmax(row != 0))] for row in contrasts.values()],
        **_effects(subject, subject.model.infer(span, np.array(list(contrasts.values())))),
    }
    return _rows(term.name, columns)


def _within_bands(subject: ModelOnData, term: Bands, span: slice) -> Rows:
    """What each value's own experience says that its relativity should be, the other terms held."""
    grid = np.union1d(grid_of(term.low, term.high), [cut for cut in term.cuts[:100] if term.low < cut < term.high])
    coded, scored = subject.observations.data.coded(term.column), subject.judged("training").scored
    step = np.where(np.isnan(coded.numbers()), -1, np.searchsorted(grid, coded.numbers(), side="right") - 1)
    grouping = Grouping(coded.codes, step, [""] * len(grid))
    rates = _rates(*grouping.totals(scored.exposure, scored.actual), grouping.total(scored.expected))
    effects = np.array(subject.model.coefficients[span])[band_of(grid, term.cuts)]
    link = subject.model.distribution.predictor_of
    implied = as_shown(subject.model, effects + link(rates["observed"]) - link(rates["fitted"]))
    return _rows(term.name, {"value": grid, **rates, "shown": as_shown(subject.model, effects), "implied": implied})


def _nearest(subject: ModelOnData, column: str, grid: Floats) -> Grouping:
    numbers = subject.observations.data.numbers(column)
    nearest = np.where(np.isnan(numbers), len(grid), np.searchsorted((grid[1:] + grid[:-1]) / 2, numbers))
    return Grouping(nearest.astype(np.uint8), np.append(np.arange(len(grid)), -1), [""] * len(grid))


def _rates(exposure: Floats, actual: Floats, expected: Floats) -> dict[str, Floats]:
    with np.errstate(divide="ignore", invalid="ignore"):
        return {"exposure": exposure, "response": actual, "observed": actual / exposure, "fitted": expected / exposure}


def _experience(subject: ModelOnData, grouping: Grouping, base: int, effects: Floats) -> dict[str, Floats]:
    scored, link = subject.judged("training").scored, subject.model.distribution.predictor_of
    rates = _rates(*grouping.totals(scored.exposure, scored.actual), grouping.total(scored.expected))
    # Charts show rates against the base's, on the relativities' axis. A base with no rows borrows the fullest level's.
    anchor = base if rates["exposure"][base] else int(np.argmax(rates["exposure"]))
    origin = link(rates["fitted"][anchor]) - effects[anchor]
    return rates | {
        f"{name}_effect": as_shown(subject.model, link(rates[name]) - origin) for name in ("observed", "fitted")
    }


def _effects(subject: ModelOnData, inference: Inference) -> dict[str, Floats]:
    is_estimated = np.where(inference.std_error > 0, 1.0, np.nan)
    return {
        "estimate": inference.estimate,
        "std_error": inference.std_error * is_estimated,
        "relativity": as_shown(subject.model, inference.estimate)
        * (1 if subject.model.distribution.is_multiplicative else np.nan),
        "lower": as_shown(subject.model, inference.lower) * is_estimated,
        "upper": as_shown(subject.model, inference.upper) * is_estimated,
        "p_value": inference.p_value * is_estimated,
    }


def _rows(term: str, columns: dict[str, Any]) -> Rows:
    return [{"term": term, **dict(zip(columns, row, strict=True))} for row in zip(*columns.values(), strict=True)]

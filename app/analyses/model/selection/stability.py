"""Whether a term's relativities hold from one period to the next, and from one part of the book to another."""

import numpy as np
from pydantic import Field
lazy from scipy import special

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.model.selection.effects import as_shown, interaction_notices, points_along
from app.analyses.model.subject import ModelOnData
from app.charts.chart import PALETTE, Chart, axis, chart, level_axis, line
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.glm.families import EFFECT_NAMES
from app.glm.folds import deal_folds
from app.glm.stability import effects_by_slice
from app.glm.terms.curve import Curve
from app.glm.terms.levels import LevelTerm
from app.result import Action, Result, heading, p_in_words, result_of, table_of_columns
from app.stats.display_levels import display_levels
from app.stats.totals import Grouping

_MOST_PERIODS, _MOST_CELLS, _CURVE_POINTS = 10, 2_000, 24
_TERM = chosen_from("terms", "Term", "A main effect. The first that suits, unless given.", empty="First")


class PeriodOptions(Frozen):
    term: str | None = _TERM
    period: str | None = chosen_from("columns", "Period", "Any column. Dates go by year.", empty="Year")


class FoldOptions(Frozen):
    term: str | None = _TERM
    folds: int = Field(default=4, ge=2, le=10, title="Folds")


def by_period(subject: ModelOnData, options: PeriodOptions) -> Result:
    """A term's relativities fitted apart in each period, with a test of whether they differ."""
    observations, period = subject.observations, options.period or _usual_period(subject)
    if period is None:
        folds = Action(label="Compare random folds instead", view=BY_FOLD.name)
        return result_of("No column is a date or a year. Choose the one that holds the period.", {}, actions=[folds])
    observations.data.require(period, "period")
    if period == subject.model.spec.response:
        raise InvalidInput(f"'{period}' is the response.", "Choose a column such as the year.", field="period")
    slices = display_levels(observations.data, period, observations.weight, _MOST_PERIODS, by_year=True)
    if len(slices.labels) == 1 and observations.data.types[period] == "date":
        slices = display_levels(observations.data, period, observations.weight, _MOST_PERIODS)
    if len(slices.labels) == 1:
        return result_of(f"{period} has one value on the fitted rows, so there are no periods to compare.", {})
    advice = "Look for a change in the book or in how it is coded before relying on the overall figures."
    return _stability(subject, options.term, slices, period, advice)


def by_fold(subject: ModelOnData, options: FoldOptions) -> Result:
    """A term's relativities fitted apart in random folds of the fitted rows, with a test of whether they differ."""
    folds = deal_folds(subject.observations.data, options.folds, subject.roles.policy_id).astype(np.uint8)
    slices = Grouping(folds, np.arange(options.folds), [f"Fold {fold + 1}" for fold in range(options.folds)])
    advice = "Folds are random, so the standard errors are probably too small: see the robust errors."
    return _stability(subject, options.term, slices, None, advice)


def _usual_period(subject: ModelOnData) -> str | None:
    data = subject.observations.data

    def is_year(column: str) -> bool:
        if "year" not in column.casefold() or data.types[column] == "text":
            return False
        values = data.coded(column).numbers()[:-1]
        return bool(((values >= 1950) & (values <= 2100)).all())

    dates = (column for column, kind in data.types.items() if kind == "date")
    return subject.roles.date or next(filter(is_year, data.types), None) or next(dates, None)


def _main_terms(subject: ModelOnData) -> list[LevelTerm | Curve]:
    return [term for term in subject.model.terms if isinstance(term, LevelTerm | Curve)]


def _stability(subject: ModelOnData, name: str | None, slices: Grouping, period: str | None, advice: str) -> Result:
    model, count = subject.model, len(slices.labels)
    suitable = [term for term in _main_terms(subject) if term.column != period and term.width * count <= _MOST_CELLS]
    # A control such as year is usually the period under another name.
    suitable.sort(key=lambda term: term.control)
    if name:
        model.term_named(name, "term")
    term = next((each for each in suitable if name in (None, each.name)), None)
    if term is None:
        limits = f"a main effect, not on the period's own column, with at most {_MOST_CELLS // count:,} levels"
        if name is None:
            return result_of(f"No term can be followed here: that needs {limits}.", {})
        raise InvalidInput(f"'{name}' cannot be followed here.", f"Choose {limits}.", field="term")
    if isinstance(term, Curve):
        labels, values, contrasts = points_along(term, _CURVE_POINTS)
    else:
        labels, values, contrasts = term.levels, np.full(term.width, np.nan), np.eye(term.width)
    found = effects_by_slice(model, subject.observations, term, slices, contrasts)
    overall = model.infer(model.term_named(term.name)[1], contrasts).estimate
    margin = special.ndtri(0.975) * np.where(found.std_error > 0, found.std_error, np.nan)
    effect, between = EFFECT_NAMES[model.spec.link_name], f"periods of {period}" if period else "folds"
    table = table_of_columns(
        f"{term.name} by {period or 'fold'}",
        {
            heading("slice", period or "Fold", "text"): np.repeat(slices.labels, len(labels)),
            heading("level", term.name, "text"): labels * count,
            heading("value", "Value", shown=False): np.tile(values, count),
            heading("effect", effect): as_shown(model, found.estimate).ravel(),
            heading("lower", "Lower 95%"): as_shown(model, found.estimate - margin).ravel(),
            heading("upper", "Upper 95%"): as_shown(model, found.estimate + margin).ravel(),
            heading("overall", "On all rows"): np.tile(as_shown(model, overall), count),
        },
        "Each slice has its own overall rate, and the other terms are shared. A dash marks a level whose rows or "
        "claims in that slice, or whose base's, are too few for an estimate.",
    )
    test = f"{counted(found.df, 'parameter')}, {p_in_words(found.p_value)}"
    if np.isnan(found.p_value):
        conclusion = f"The rows cannot tell whether {term.name} differs between {between}."
    elif found.p_value < 0.05:
        conclusion = f"{term.name} differs between {between} by more than chance explains ({test}). {advice}"
    else:
        conclusion = f"{term.name} differs between {between} by no more than chance explains ({test})."
    figures = {
        heading("term", "Term", "text"): term.name,
        heading("deviance_change", "Fall in deviance if fitted apart", "amount"): found.deviance_change,
        heading("df", "Further parameters", "count"): found.df,
        heading("p_value", "p-value", "p_value"): found.p_value,
    }
    return result_of(conclusion, figures, {"stability": table}, interaction_notices(model, term.name))


def draw(result: Result) -> list[Chart]:
    if not (table := result.tables.get("stability")):
        return []
    parts = {name: table.where("slice", name) for name in dict.fromkeys(table.values("slice"))}
    first, title = next(iter(parts.values())), table.label_of("level")
    is_curve = first.rows[0]["value"] is not None
    x = first.values("value" if is_curve else "level")
    traces = [
        line(name, x, part.values("effect"), PALETTE[index % len(PALETTE)], dash="dot" if index >= 7 else "solid")
        for index, (name, part) in enumerate(parts.items())
    ]
    traces.append(line("All rows", x, first.values("overall"), "var(--text)", dash="dash", mode="lines"))
    return [
        chart(table.title, traces, axis(title) if is_curve else level_axis(title, x), axis(table.label_of("effect")))
    ]


def _has_terms(subject: ModelOnData) -> bool:
    return bool(subject.model.terms)


_NEEDS = "It needs a model with a term."
BY_PERIOD = Analysis("stability", "By period", PeriodOptions, by_period, draw, _has_terms, _NEEDS, "Stability")
BY_FOLD = Analysis("stability-by-fold", "By fold", FoldOptions, by_fold, draw, _has_terms, _NEEDS, "Stability")

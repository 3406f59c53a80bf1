"""Where the model's prices miss, by one column or by two."""

import numpy as np

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.model.diagnostics.experience import Experience
from app.analyses.model.subject import ROWS_OPTION, Judged, ModelOnData
from app.charts.chart import (
    ACCENT,
    OBSERVED,
    Chart,
    axis,
    chart,
    credible,
    level_axis,
    line,
    points,
    readable_range,
    volume_bars,
)
from app.charts.heat_map import heat_map
from app.charts.observed_rates import observed_rate_chart
from app.data.dataset import Part
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.glm.terms.levels import LevelTerm
from app.result import Action, Heading, Notice, Result, heading, p_in_words, result_of, show, table_of_columns
from app.stats.display_levels import crossed, display_levels
from app.stats.totals import Grouping

_TAB = "Actual vs expected"
_NOTE = "Intervals use the variance of the model's family, and take the expected values as known."


class Options(Frozen):
    column: str | None = chosen_from(
        "columns", "Column", "Any column, in the model or not.", empty="First in the model"
    )
    rows: Part | None = ROWS_OPTION


class TwoWayOptions(Frozen):
    column: str | None = chosen_from("columns", "Column", empty="First in the model")
    by: str | None = chosen_from("columns", "By", empty="Next in the model")
    rows: Part | None = ROWS_OPTION


def actual_expected(subject: ModelOnData, options: Options) -> Result:
    """Actual against expected by the levels of any column, with 95% intervals on their ratio."""
    judged, column = subject.judged(options.rows), _chosen(subject, options.column, "column")
    levels = display_levels(judged.data, column, judged.scored.exposure, most_text=50)
    experience = Experience.by(levels, subject.model, judged)
    columns = {heading("level", column, "text"): levels.labels, **experience.columns(subject)}
    conclusion, figures = _verdict(subject, options.rows, judged, experience, levels, [column])
    figures[heading("ordered", "Ordered", "text", shown=False)] = judged.data.types[column] != "text"
    add = Action(label=f"Add {column} to the model", edit={"kind": "add_term", "column": column})
    return result_of(
        conclusion,
        figures,
        {"levels": table_of_columns("Actual against expected", columns, f"Rates are {subject.rate_name}. {_NOTE}")},
        judged.notices + _outcome_notices(subject, [column]),
        [add] if column in subject.unused_columns() else [],
    )


def actual_expected_two_way(subject: ModelOnData, options: TwoWayOptions) -> Result:
    """Actual against expected for each pair of levels of two columns, which shows a missing interaction."""
    judged = subject.judged(options.rows)
    column = _chosen(subject, options.column, "column", options.by)
    by = _chosen(subject, options.by, "by", column)
    down, across = (display_levels(judged.data, each, judged.scored.exposure, 8, most_text=15) for each in (by, column))
    cells = crossed(down, across)
    experience = Experience.by(cells, subject.model, judged)
    columns = {
        heading("by", by, "text"): [label for label in down.labels for _ in across.labels],
        heading("level", column, "text"): across.labels * len(down.labels),
        **experience.columns(subject),
    }
    return result_of(
        *_verdict(subject, options.rows, judged, experience, cells, [by, column]),
        {"cells": table_of_columns("Actual against expected by cell", columns, _NOTE).folded()},
        judged.notices + _outcome_notices(subject, [column, by]),
        _interaction_actions(subject, column, by),
    )


def _chosen(subject: ModelOnData, column: str | None, field: str, other: str | None = None) -> str:
    if column is None:
        columns = [*subject.model.needed_columns, *subject.unused_columns(), *subject.choices("columns")]
        column = next((each for each in columns if each != other), columns[0])
    if column == other:
        raise InvalidInput(f"Both columns are '{column}'.", "Choose two different columns.", field=field)
    subject.dataset.require(column, field)
    return column


def _outcome_notices(subject: ModelOnData, columns: list[str]) -> list[Notice]:
    roles = subject.roles
    outcomes = {subject.model.spec.response, roles.claim_count, roles.claim_amount} - {subject.model.spec.exposure}
    return [
        Notice(code="outcome_column", message=f"{column} is an outcome, so even a perfect model misses by its levels.")
        for column in columns
        if column in outcomes
    ]


def _interaction_actions(subject: ModelOnData, *columns: str) -> list[Action]:
    main_terms = {term.columns: term for term in subject.model.terms}
    terms = [main_terms[(column,)] for column in columns if (column,) in main_terms]
    names = [term.name for term in terms]
    is_in_model = any(set(term.builds_on) == set(names) for term in subject.model.spec.terms)
    if len(terms) < 2 or is_in_model or not any(isinstance(term, LevelTerm) for term in terms):
        return []
    edit = {"kind": "add_term", "term": {"kind": "interaction", "of": names}}
    return [Action(label=f"Add the interaction {' × '.join(names)}", edit=edit)]


def _verdict(
    subject: ModelOnData,
    part: Part | None,
    judged: Judged,
    experience: Experience,
    levels: Grouping,
    columns: list[str],
) -> tuple[str, dict[Heading, object]]:
    model, scored, name = subject.model, judged.scored, " × ".join(columns)
    # On held-out rows a fitted level also misses by the error of its own estimate.
    is_held_out = (part or subject.parts()[0]) != "training"
    is_fitted = any(set(term.columns) == set(columns) for term in model.terms)
    p_value = experience.pattern_p_value(1 + is_held_out * is_fitted * scored.exposure.sum() / model.fit.exposure)
    outside, count = int(experience.is_outside().sum()), int(np.count_nonzero(experience.exposure > 0))
    if np.isnan(p_value):
        conclusion = f"On {judged.label}, {name} has too few levels with enough data to show a pattern."
    elif p_value < 0.05:
        worst = int(np.nanargmax(np.where(experience.is_thin, np.nan, np.abs(experience.scores()))))
        conclusion = (
            f"On {judged.label}, the model misses a pattern by {name} ({p_in_words(p_value)}). "
            f"The clearest gap is at {levels.labels[worst]}: an actual {show(experience.actual[worst], 'amount')} "
            f"against an expected {show(experience.expected[worst], 'amount')}."
        )
    else:
        conclusion = f"On {judged.label}, the gaps by {name} show no pattern beyond chance ({p_in_words(p_value)})."
    conclusion += f" The interval misses the expected value for {outside} of {counted(count, 'level')}."
    expected = scored.expected.sum()
    return conclusion, {
        heading("ratio", "Actual ÷ expected", "ratio"): scored.actual.sum() / expected if expected > 0 else None,
        heading("outside", "Levels beyond chance", "count"): outside,
        heading("p_value", "p-value of a pattern", "p_value"): p_value,
        heading("rows", "Judged on", "text"): judged.label,
    }


def draw(result: Result) -> list[Chart]:
    table, is_ordered = result.tables["levels"], bool(result.summary["ordered"])
    x, volumes, actual, expected = map(table.values, ("level", "exposure", "actual_rate", "expected_rate"))
    trace = line if is_ordered else points
    traces = [
        volume_bars(table.label_of("exposure"), x, volumes),
        trace("Actual", x, actual, OBSERVED),
        trace("Expected", x, expected, ACCENT),
    ]
    in_view = readable_range(credible(actual, volumes), credible(expected, volumes))
    ratio = next(column for column in table.columns if column.name == "ratio")
    return [
        chart("Rates", traces, level_axis(table.label_of("level"), x), axis("", range=in_view), is_wide=False),
        observed_rate_chart(table, ratio, "exposure", 1, is_ordered=is_ordered, is_wide=False),
    ]


def draw_two_way(result: Result) -> list[Chart]:
    details, cells = ("ratio_lower", "ratio_upper", "actual", "expected", "exposure"), result.tables["cells"]
    title = "Actual ÷ expected"
    return [heat_map(title, cells, down="by", across="level", value="ratio", centre=1, thin="thin", details=details)]


ACTUAL_EXPECTED = Analysis("actual-expected", "By one column", Options, actual_expected, draw, group=_TAB)
ACTUAL_EXPECTED_TWO_WAY = Analysis(
    "actual-expected-two-way", "By two columns", TwoWayOptions, actual_expected_two_way, draw_two_way, group=_TAB
)

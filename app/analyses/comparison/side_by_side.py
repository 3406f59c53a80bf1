"""Models side by side. The first is the one that the others are measured against."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from app import progress
from app.analyses.challenger.subject import ChallengerOnData
from app.analyses.comparison.judging import (
    FEWEST_LOSSES,
    Entrant,
    double_lifts,
    judged_figures,
    margin_of_total,
    on_common_rows,
    row_deviances,
)
from app.analyses.comparison.overlay import columns_of, overlay, overlay_chart
from app.analyses.comparison.product import ProductOnData, glms_of
from app.analyses.model.subject import Judged, ModelOnData
from app.charts.chart import Chart
from app.charts.double_lift import double_lift_chart
from app.data.columns import Floats
from app.errors import InvalidInput, counted, listed, unknown_name
from app.glm.comparison import have_same_deviance, have_same_likelihood, have_same_target, nested_test
from app.glm.families import FAMILIES
from app.glm.folds import clusters_of
from app.glm.likelihood import criteria
from app.result import Notice, Result, Style, Table, heading, p_in_words, result_of, show, table_of_rows
from app.stats.gini_bootstrap import gini_replicates
from app.stats.ranking import Ranking

Rows = dict[str, dict[str, Any]]
_COLUMNS = [
    heading("model", "Model", "text"),
    heading("id", "Id", "text", shown=False),
    heading("family", "Family", "text"),
    heading("response", "Response", "text"),
    heading("rows", "Rows", "count"),
    heading("parameters", "Parameters", "count"),
    heading("deviance", "Deviance", "amount"),
    heading("aic", "AIC", "amount"),
    heading("validation_deviance", "Validation deviance", "amount"),
    heading("deviance_difference", "Against the first", "amount"),
    heading("deviance_margin", "± 95%", "amount"),
    heading("gini", "Gini", "ratio"),
    heading("actual_over_expected", "Actual ÷ expected", "ratio"),
]
_OFTEN_SHARED = ("response", "rows")
_TEST_COLUMNS = [
    heading("smaller", "Smaller model", "text"),
    heading("larger", "Larger model", "text"),
    heading("df", "Further parameters", "count"),
    heading("method", "Test", "text"),
    heading("p_value", "p-value", "p_value"),
]


def side_by_side(subjects: Mapping[str, ModelOnData], column: str | None) -> Result:
    """`subjects` are by the names to show. A figure that does not compare with the first model's is null."""
    (name, first), *others = subjects.items()
    columns = columns_of(subjects.values())
    if column and column not in columns:
        raise unknown_name("modelled column", column, columns, "column")
    rows = {each: _fit_figures(each, subject, first) for each, subject in subjects.items()}
    notices = [
        Notice(code="not_comparable", message=f"{other} and {name} {reason}")
        for other, subject in others
        if (reason := _why_not_comparable(first, subject))
    ]
    notices += _fixed_levels(subjects)
    alike = {each: subject for each, subject in subjects.items() if have_same_target(first.model, subject.model)}
    verdict, lifts = "", dict[str, Table]()
    if len(alike) > 1:
        verdict, lifts = _judge(alike, rows, notices)
    tests, tested = _nested_tests({each: subject for each, subject in alike.items() if _is_glm(subject)})
    note = (
        "Gini and actual ÷ expected are on validation rows where there are any. "
        "A difference in validation deviance that is smaller than its ± is within noise. "
        f"A dash marks a figure that does not exist, or does not compare with that of {name}."
    )
    # What all share goes in the title, which leaves room for the figures.
    shared = all(len({row[field] for row in rows.values()}) == 1 for field in _OFTEN_SHARED)
    title = (
        f"Fit and validation: {first.rate_name}, fitted on {counted(first.model.fit.rows, 'row')}"
        if shared
        else "Fit and validation"
    )
    headings = [
        heading(each.name, each.label, each.style, shown=False) if shared and each.name in _OFTEN_SHARED else each
        for each in _COLUMNS
    ]
    tables = {"models": table_of_rows(title, headings, rows.values(), note), "nested": tests}
    if column := column or next(iter(columns), None):
        tables["relativities"], overlay_notices = overlay(subjects, column)
        notices += overlay_notices
    conclusion = " ".join(filter(None, (verdict, tested))) or "These models' figures cannot be compared."
    figures = {heading("column", "Column", "text", shown=False): column}
    return result_of(conclusion, figures, tables | lifts, notices)


def _is_glm(subject: ModelOnData) -> bool:
    return not isinstance(subject, ChallengerOnData | ProductOnData)


def _fixed_levels(subjects: Mapping[str, ModelOnData]) -> list[Notice]:
    fixed = {name: subject.fixed_terms for name, subject in subjects.items() if _is_glm(subject)}
    why = "They count as no parameters, which flatters its AIC if they came from these rows, as zones do."
    return [
        Notice(code="fixed_levels", message=f"{name} has fixed relativities in {listed(terms)}. {why}")
        for name, terms in fixed.items()
        if terms and any(terms != others for others in fixed.values())
    ]


def _fit_figures(name: str, subject: ModelOnData, first: ModelOnData) -> dict[str, Any]:
    """Trees have no count of parameters, and their deviance on their own rows says nothing."""
    model, found, is_glm = subject.model, None, _is_glm(subject)
    if is_glm and have_same_likelihood(first.model, model):
        found = criteria(subject.observations, model.distribution, model.fit.deviance, model.fit.parameters)
    shape = model.distribution.shape
    family = " × ".join(FAMILIES[each.model.spec.family].title for each in glms_of(subject))
    return {
        "model": name,
        "id": subject.id,
        "family": family + ("" if shape is None or isinstance(subject, ProductOnData) else f" ({shape:.4g})"),
        "response": subject.rate_name,
        "rows": model.fit.rows,
        "parameters": model.fit.parameters if is_glm else None,
        "deviance": model.fit.deviance if is_glm and have_same_deviance(first.model, model) else None,
        "aic": found and found.aic,
    }


def _why_not_comparable(first_subject: ModelOnData, subject: ModelOnData) -> str:
    first, other = first_subject.model, subject.model
    if not have_same_target(first, other):
        fields = ("response", "event", "exposure", "weights")
        differing = [field for field in fields if getattr(first.spec, field) != getattr(other.spec, field)]
        cause = f"differ in their {' and '.join(differing)}" if differing else "were fitted on different rows"
        return f"{cause}, so their deviance, AIC, Gini and lift do not compare."
    if not _is_glm(subject):
        return ""
    reasons = []
    if not have_same_deviance(first, other):
        shape = "power" if first.spec.family == "tweedie" else "alpha"
        cause = shape if first.spec.family == other.spec.family else "family"
        reasons.append(f"differ in their {cause}, so their deviances do not compare")
    if not have_same_likelihood(first, other):
        reasons.append("have no likelihood of the same kind, so AIC does not compare")
    return "; they ".join(reasons) + "." * bool(reasons)


def _judge(subjects: Mapping[str, ModelOnData], rows: Rows, notices: list[Notice]) -> tuple[str, dict[str, Table]]:
    """Adds each model's figures to `rows`, on the rows that all can rate. Test rows are never used."""
    judged: dict[str, Judged] = {}
    for name in progress.tracked(list(subjects), "Rating the rows"):
        try:
            judged[name] = subjects[name].judged()
        except InvalidInput as error:
            notices.append(Notice(code="not_judged", message=f"{name}: {error.cause}"))
    numbers = {name: each.data.row_numbers(np.arange(each.data.rows)) for name, each in judged.items()}
    if len(judged) < 2:
        return "", {}
    entrants = on_common_rows([Entrant(name, numbers[name], each.scored) for name, each in judged.items()])
    common, first = entrants[0].row_numbers, next(iter(subjects.values()))
    if not len(common):
        return "No row can be rated by all of these models.", {}
    own, is_validated = judged[entrants[0].name], "validation" in first.parts()
    observations = own.observations.where(np.isin(numbers[entrants[0].name], common))
    deviances: dict[str, Floats] = {}
    for each in entrants:
        rows[each.name] |= judged_figures(each.scored)
        # A challenger has only rates, so it is judged by the first model's deviance whatever it was grown on.
        model = subjects[each.name].model if _is_glm(subjects[each.name]) else first.model
        if is_validated and have_same_deviance(first.model, model):
            deviances[each.name] = row_deviances(model, observations, each.scored.rate)
            rows[each.name]["validation_deviance"] = float(deviances[each.name].sum())
    policies, scored = (
        clusters_of(observations.data, first.roles.policy_id),
        {each.name: each.scored for each in entrants},
    )

    def margin(figure: str, one: str, other: str) -> float | None:
        """Of the difference between two models in that figure. Rows that they were fitted on cannot give one."""
        actual, exposure = scored[one].actual, scored[one].exposure
        if not is_validated or np.count_nonzero(actual) < FEWEST_LOSSES:
            return None
        if figure != "gini":
            return margin_of_total(deviances[one] - deviances[other], policies)
        rankings = [Ranking.by(scored[name].rate, exposure) for name in (one, other)]
        return float(1.96 * np.nanstd(np.subtract(*gini_replicates(rankings, actual, exposure, policies))))

    for name, each_row in deviances.items():
        if name != (against := next(iter(subjects))) and against in deviances:
            rows[name]["deviance_difference"] = each_row.sum() - deviances[against].sum()
            rows[name]["deviance_margin"] = margin("validation_deviance", name, against)
    if any(each.notices for each in judged.values()):
        message = f"All are judged on the {counted(len(common), 'row')} that every one of them can rate."
        notices.append(Notice(code="unrated_rows", message=message))
    if not is_validated:
        message = "With no validation rows, Gini and double lift are on the fitted rows, which favours larger models."
        if any(isinstance(subject, ChallengerOnData) for subject in subjects.values()):
            message += " Trees gain most from that: split the dataset before trusting this."
        notices.append(Notice(code="not_validated", message=message))
    lifts, closer = double_lifts(entrants)
    label = own.label if is_validated else "the fitted rows"
    return f"{_best([rows[each.name] for each in entrants], label, margin)} {closer}".strip(), lifts


def _best(rows: list[dict[str, Any]], label: str, margin: Callable[[str, str, str], float | None]) -> str:
    """By the fairest figure that all of them have."""
    measures = [("validation_deviance", "lowest deviance", 1), ("gini", "highest Gini", -1)]
    if label == "the fitted rows":
        measures.insert(0, ("aic", "lowest AIC", 1))
    for figure, words, sign in measures:
        if all(row.get(figure) is not None and np.isfinite(row[figure]) for row in rows):
            best, second = (rows[place] for place in np.argsort([sign * row[figure] for row in rows])[:2])
            style: Style = "ratio" if figure == "gini" else "amount"
            values = [show(row[figure], style) for row in (best, second)]
            if values[0] == values[1]:
                return f"On {label}, {best['model']} and {second['model']} tie for the {words}, {values[0]}."
            verdict = (
                f"On {label}, {best['model']} has the {words}: {values[0]} against {values[1]} for {second['model']}."
            )
            gap, noise = abs(best[figure] - second[figure]), margin(figure, best["model"], second["model"])
            if noise is None or not np.isfinite(noise):
                return verdict
            size = " ± ".join(show(each, "count" if noise >= 100 else style) for each in (gap, noise))
            return f"{verdict} That lead, {size}, is {'more than' if gap > noise else 'within'} noise."
    return ""


def _nested_tests(subjects: Mapping[str, ModelOnData]) -> tuple[Table, str]:
    if len(subjects) < 2:
        return table_of_rows("Nested tests", _TEST_COLUMNS, []), ""
    (name, first), *others = subjects.items()
    rows: list[dict[str, Any]] = []
    sentence = ""
    for other, subject in progress.tracked(others, "Testing nested models"):
        test = nested_test(first.model, subject.model, first.observations)
        if test is None:
            sentence = (
                "There is no nested test: that needs one family, and one model to be a special case of the other."
            )
            continue
        smaller, larger = sorted((name, other), key=lambda each: subjects[each].model.fit.parameters)
        rows.append({"smaller": smaller, "larger": larger, **vars(test)})
        sentence = (
            f"For {counted(test.df, 'parameter')} more, {larger} {'fits' if test.p_value < 0.05 else 'does not fit'} "
            f"significantly better ({p_in_words(test.p_value)})."
        )
    note = f"Only for a model that is a special case of {name}, or the reverse."
    return table_of_rows("Nested tests", _TEST_COLUMNS, rows, note), sentence if len(others) == 1 or not rows else ""


def draw(result: Result) -> list[Chart]:
    charts = [overlay_chart(table) for name, table in result.tables.items() if name == "relativities"]
    return charts + [double_lift_chart(table) for name, table in result.tables.items() if name.startswith("double_")]

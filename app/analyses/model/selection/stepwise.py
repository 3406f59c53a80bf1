"""Stepwise selection from a model, and the trail that it leaves."""

from typing import Any, Literal

from pydantic import Field

from app.analyses.analysis import Analysis
from app.analyses.model.subject import ModelOnData
from app.charts.chart import Chart, axis, chart, level_axis, line
from app.errors import counted, listed
from app.frozen import Frozen
from app.glm.folds import deal_folds
from app.glm.search.stepwise import Direction, Step, held_out_deviance, information_criterion, stepwise
from app.glm.treatments import candidate
from app.result import Action, Notice, Result, heading, result_of, show, table_of_rows

_NAMES = {"aic": "AIC", "bic": "BIC", "cross_validation": "Cross-validated deviance"}


class Options(Frozen):
    direction: Direction = Field(default="both", title="Direction")
    criterion: Literal["aic", "bic", "cross_validation"] = Field(default="aic", title="Criterion")
    folds: int = Field(default=5, ge=2, le=20, title="Folds, if cross-validated")


def stepwise_selection(subject: ModelOnData, options: Options) -> Result:
    """Adds unused columns and drops terms, one at a time, while AIC, BIC or cross-validated deviance improves."""
    model, observations, name = subject.model, subject.observations, _NAMES[options.criterion]
    if options.criterion == "cross_validation":
        folds = deal_folds(observations.data, options.folds, subject.roles.policy_id)
        criterion = held_out_deviance(folds)
    else:
        criterion = information_criterion(model, options.criterion)
        name = name if model.distribution.family.has_likelihood else f"Quasi-{name}"
    titles = {term.title for term in model.spec.terms}
    unused = [] if options.direction == "backward" else subject.unused_columns()
    offers = [candidate(observations, column) for column in unused if column not in titles]
    trail = stepwise(model, observations, [each.term for each in offers if each.proposed], options.direction, criterion)
    first, last = trail.steps[0], trail.steps[-1]
    columns = [
        heading("move", "Move", "text"),
        heading("term", "Term", "text"),
        heading("parameters", "Parameters", "count"),
        heading("deviance", "Deviance", "money"),
        heading("criterion", name, "money"),
        heading("change", "Change", "money"),
    ]
    before = [None, *trail.steps]
    rows = [{"step": number, **_row(step, before[number])} for number, step in enumerate(trail.steps)]
    note = "Lower is better. The terms were picked on these rows, which flatters their tests: judge on validation rows."
    tables = {
        "trail": table_of_rows("Steps taken", [heading("step", "Step", "count"), *columns], rows, note),
        "declined": table_of_rows("Moves that would not help", columns, [_row(step, last) for step in trail.declined]),
    }
    notices = []
    if passed_over := [each.term.title for each in offers if not each.proposed]:
        message = f"Not tried: {listed(passed_over, 8)}. Change set-up says why, and Columns shows their signal."
        notices.append(Notice(code="not_tried", message=message))
    if trail.unfitted:
        message = f"The model could not be fitted after adding or dropping {listed(trail.unfitted, 8)}."
        notices.append(Notice(code="not_fitted", message=message))
    conclusion, actions = f"No single step improves this model. {name}: {show(first.value, 'money')}.", []
    if last is not first:
        moves = listed((f"{step.move} {step.term}" for step in trail.steps[1:]), 8)
        conclusion = (
            f"{name} falls by {show(first.value - last.value, 'money')} in "
            f"{counted(len(trail.steps) - 1, 'step')}: {moves}."
        )
        terms = [term.model_dump(mode="json", exclude_none=True) for term in last.model.spec.terms]
        edit = {"kind": "change", "changes": {"terms": terms}, "note": f"Stepwise selection: {name}"}
        actions = [Action(label="Take as the next version", edit=edit)]
    figures = {heading("steps", "Steps", "count", shown=False): len(trail.steps) - 1}
    return result_of(conclusion, figures, tables, notices, actions)


def _row(step: Step, before: Step | None) -> dict[str, Any]:
    return {
        "move": step.move,
        "term": step.term,
        "parameters": step.model.fit.parameters,
        "deviance": step.model.fit.deviance,
        "criterion": step.value,
        "change": before and step.value - before.value,
    }


def draw(result: Result) -> list[Chart]:
    trail = result.tables["trail"]
    if len(trail.rows) < 2:
        return []
    name, steps = trail.label_of("criterion"), [f"{row['step']}. {row['move']} {row['term']}" for row in trail.rows]
    trace = line(name, steps, trail.values("criterion"))
    return [
        chart(
            f"{name} after each step",
            [trace],
            level_axis("Step", steps),
            axis(name, hoverformat=",.2f", tickformat=",~f"),
        )
    ]


STEPWISE = Analysis("stepwise", "Stepwise", Options, stepwise_selection, draw, group="Suggestions")

"""Several models' relativities for one column, read at the same values and against the same base."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from app.analyses.challenger.subject import ChallengerOnData
from app.analyses.comparison.product import glms_of
from app.analyses.model.selection.effects import as_shown
from app.analyses.model.subject import ModelOnData
from app.charts.chart import PALETTE, Chart, axis, chart, level_axis, line
from app.data.columns import CodedColumn, Floats, Positions, natural_order
from app.data.dataset import Dataset
from app.glm.estimation import design_of
from app.glm.families import EFFECT_NAMES
from app.glm.fitted import FittedModel
from app.glm.terms.bands import Bands
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import Term
from app.result import Notice, Table, heading, table_of_columns

_MOST_NUMBERS, _MOST_LEVELS = 120, 60


def terms_on(model: FittedModel, column: str) -> list[Term]:
    return [term for term in model.terms if term.columns == (column,)]


def columns_of(subjects: Iterable[ModelOnData]) -> list[str]:
    """Those that any has a term on, led by those that the models treat differently."""
    every = [[term for each in glms_of(subject) for term in each.model.terms] for subject in subjects]
    columns = dict.fromkeys(column for terms in every for term in terms for column in term.columns)

    def is_treated_alike(column: str) -> bool:
        first, *others = ([term for term in terms if column in term.columns] for terms in every)
        return all(terms == first for terms in others)

    return sorted(columns, key=is_treated_alike)


def overlay(subjects: Mapping[str, ModelOnData], column: str) -> tuple[Table, list[Notice]]:
    source = next(each for subject in subjects.values() for each in glms_of(subject) if terms_on(each.model, column))
    kind, link = source.dataset.types[column], source.model.spec.link_name
    models, notices = {}, []
    for name, subject in subjects.items():
        model = subject.model
        types = subject.challenger.column_types if isinstance(subject, ChallengerOnData) else model.column_types
        if model.spec.link_name != link or types.get(column, kind) != kind:
            message = f"{name} is not in the overlay: its link, or the type of its {column}, is different."
            notices.append(Notice(code="not_overlaid", message=message))
            continue
        models[name] = glms_of(subject)
        if any(len(term.columns) > 1 and column in term.columns for each in models[name] for term in each.model.terms):
            message = f"{name} has an interaction with {column}, so its line holds at the base of the other term."
            notices.append(Notice(code="in_interaction", message=message))
    coded, (weight, _) = source.observations.data.coded(column), source.observations.totals_by_code(column)
    terms = [term for glms in models.values() for each in glms for term in terms_on(each.model, column)]
    codes, values = values_to_show(source, column, terms)
    effects = np.array([sum(_effects(each, values, column) for each in glms) for glms in models.values()])
    # A number's base is its median, since its commonest value may be an oddity such as zero.
    merit = weight[codes] if kind == "text" else -np.abs((weight.cumsum() - weight / 2)[codes] - weight[:-1].sum() / 2)
    base = int(np.lexsort((merit, np.isfinite(effects).sum(axis=0)))[-1])
    labels = coded.labels(codes)
    numbers = coded.numbers()[codes] if kind == "number" else [None] * len(codes)
    columns = {heading("level", column, "text"): labels, heading("value", "Value", shown=False): numbers}
    for number, (name, own) in enumerate(zip(models, effects, strict=True), 1):
        columns[heading(f"model_{number}", name)] = as_shown(source.model, own - own[base])
    note = "A model without the column is flat, and a dash marks a value that a model was not fitted on."
    if any(isinstance(subjects[name], ChallengerOnData) for name in models):
        note += " A challenger's line is its partial dependence."
    if len(codes) < np.count_nonzero(weight):
        note += f" Shown: {len(codes):,} of {np.count_nonzero(weight):,} values."
    title = f"{EFFECT_NAMES[link]} by {column}, against {labels[base]}"
    return table_of_columns(title, columns, note).folded(), notices


def values_to_show(subject: ModelOnData, column: str, terms: Sequence[Term]) -> tuple[Positions, Dataset]:
    """Few enough of a column's training values for a chart: their codes, and a dataset that holds them alone."""
    coded, (weight, _) = subject.observations.data.coded(column), subject.observations.totals_by_code(column)
    kind = subject.dataset.types[column]
    codes = _largest_levels(coded, weight) if kind == "text" else _spread_numbers(coded, weight, terms)
    codes = np.append(codes, np.flatnonzero(weight[-1:]) + coded.size - 1)
    values = pd.Series(coded.values).reindex(codes).reset_index(drop=True)
    return codes, Dataset({column: kind}, len(codes), lambda _: values)


def _largest_levels(coded: CodedColumn, weight: Floats) -> Positions:
    codes = np.argsort(-weight[:-1], kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(weight[:-1]))]
    return np.array(sorted(codes, key=lambda code: natural_order(str(coded.values[code]))), dtype=np.intp)


def _spread_numbers(coded: CodedColumn, weight: Floats, terms: Sequence[Term]) -> Positions:
    """Values spread by exposure and by range, with those on each side of every cut so that steps stay steps."""
    present = np.flatnonzero(weight[:-1])
    if len(present) <= _MOST_NUMBERS:
        return present
    numbers, running, shares = coded.numbers()[present], weight[present].cumsum(), np.linspace(0, 1, 41)
    cuts = np.searchsorted(numbers, [cut for term in terms if isinstance(term, Bands) for cut in term.cuts[:50]])
    evenly = np.searchsorted(numbers, numbers[0] + shares * (numbers[-1] - numbers[0]))
    places = np.concatenate([np.searchsorted(running, shares * running[-1]), evenly, cuts, cuts - 1])
    return np.unique(present.take(places, mode="clip"))


def _effects(subject: ModelOnData, values: Dataset, column: str) -> Floats:
    model, effects = subject.model, np.zeros(values.rows)
    if isinstance(subject, ChallengerOnData) and column in subject.challenger.columns:
        return np.asarray(model.distribution.predictor_of(subject.partial_dependence(column, values)))
    for term in terms_on(model, column):
        effects += design_of(values, [term]).times(np.append(0, model.coefficients[model.term_named(term.name)[1]]))
        if isinstance(term, LevelTerm):
            effects[term.grouping(values).levels() < 0] = np.nan
        for remark in term.remarks(values):
            if remark.is_error:
                effects[remark.rows] = np.nan
    return effects


def overlay_chart(table: Table) -> Chart:
    is_number = sum(value is not None for value in table.values("value")) > 12
    x, title = table.values("value" if is_number else "level"), table.label_of("level")
    traces = [
        line(each.label, x, table.values(each.name), PALETTE[index], dash="dash" if index % 2 else "solid")
        for index, each in enumerate(table.columns[2:])
    ]
    return chart(table.title, traces, axis(title) if is_number else level_axis(title, x), axis(""))

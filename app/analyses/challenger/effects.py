"""What a challenger has learned: which columns matter, and how its rate moves with each."""

import numpy as np

from app import progress
from app.analyses.analysis import Analysis, chosen_from
from app.analyses.challenger.subject import ChallengerOnData, some_of
from app.analyses.comparison.overlay import values_to_show
from app.analyses.model.subject import ROWS_OPTION
from app.charts.chart import Chart, axis, bars, chart, level_axis, line, points
from app.data.dataset import Part
from app.errors import unknown_name
from app.frozen import Frozen
from app.result import Result, heading, result_of, show, table_of_columns

_MOST_SHUFFLED = 50_000


class ImportanceOptions(Frozen):
    rows: Part | None = ROWS_OPTION


class DependenceOptions(Frozen):
    column: str | None = chosen_from("features", "Column")


def importance(subject: ChallengerOnData, options: ImportanceOptions) -> Result:
    """How far the deviance rises when each column is shuffled."""
    judged, challenger = subject.judged(options.rows), subject.challenger
    chosen = some_of(judged.data.rows, _MOST_SHUFFLED)
    start, matrix = subject.inputs(judged.data.subset(chosen))
    observed, weight = judged.observations.rate[chosen], judged.observations.weight[chosen]

    def deviance() -> float:
        return challenger.loss.deviance(observed, challenger.rates(start, matrix), weight)

    whole, rises = deviance(), np.zeros(len(challenger.features))
    for place in progress.tracked(range(len(rises)), "Shuffling each column"):
        # The rows are in a random order, so each takes the value of a random other.
        matrix[:, place] = np.roll(matrix[:, place], 1)
        rises[place] = deviance() - whole
        matrix[:, place] = np.roll(matrix[:, place], -1)
    order = np.argsort(-rises, kind="stable")
    names, shares = [challenger.columns[place] for place in order], rises.clip(0) / (rises.clip(0).sum() or 1)
    columns = {
        heading("column", "Column", "text"): names,
        heading("rise", "Rise in deviance", "amount"): rises[order],
        heading("share", "Share", "percent"): shares[order],
    }
    note = f"On {len(chosen):,} rows. Columns that stand in for each other share their importance."
    conclusion = (
        f"On {judged.label}, {names[0]} matters most, with {show(shares.max(), 'percent')} of the importance."
        if shares.any()
        else f"On {judged.label}, no column improves the rates."
    )
    return result_of(conclusion, {}, {"importance": table_of_columns("Importance", columns, note)}, judged.notices)


def draw_importance(result: Result) -> list[Chart]:
    table = result.tables["importance"]
    names = table.values("column")
    share = axis("Share of importance", tickformat=".0%", hoverformat=".1%")
    return [chart("Importance", [bars("Share", names, table.values("share"))], level_axis("", names), share)]


def partial_dependence(subject: ChallengerOnData, options: DependenceOptions) -> Result:
    """The average rate if every row had each value of a column, with its other columns as they are."""
    column = options.column or subject.challenger.columns[0]
    if column not in subject.challenger.columns:
        raise unknown_name("modelled column", column, subject.challenger.columns, "column")
    coded = subject.observations.data.coded(column)
    codes, values = values_to_show(subject, column, [])
    rates, labels = subject.partial_dependence(column, values), coded.labels(codes)
    is_number = subject.challenger.features[subject.challenger.columns.index(column)].factor is None
    columns = {
        heading("level", column, "text"): labels,
        heading("value", "Value", shown=False): coded.numbers()[codes] if is_number else [None] * len(codes),
        heading("rate", "Average rate"): rates,
    }
    low, high = int(np.nanargmin(rates)), int(np.nanargmax(rates))
    conclusion = (
        f"The average rate runs from {show(rates[low])} where {column} is {labels[low]} to {show(rates[high])} where "
        f"it is {labels[high]}."
        if rates[low] < rates[high]
        else f"The rate does not depend on {column}."
    )
    table = table_of_columns(f"Partial dependence on {column}", columns, f"Rates are {subject.rate_name}.")
    return result_of(conclusion, {}, {"dependence": table.folded()})


def draw_dependence(result: Result) -> list[Chart]:
    table = result.tables["dependence"]
    title, levels, numbers, rates = table.label_of("level"), *map(table.values, ("level", "value", "rate"))
    if any(number is not None for number in numbers):
        return [chart(table.title, [line("Average rate", numbers, rates)], axis(title), axis("Rate"))]
    return [chart(table.title, [points("Average rate", levels, rates)], level_axis(title, levels), axis("Rate"))]


IMPORTANCE = Analysis("importance", "Importance", ImportanceOptions, importance, draw_importance)
DEPENDENCE = Analysis(
    "partial-dependence", "Partial dependence", DependenceOptions, partial_dependence, draw_dependence
)

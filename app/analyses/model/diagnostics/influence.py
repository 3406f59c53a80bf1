"""The rows that move the estimates most."""

from typing import Any

import numpy as np
from pydantic import Field

from app.analyses.analysis import Analysis
from app.analyses.model.subject import ModelOnData
from app.charts.chart import Chart, axis, chart, points
from app.data.columns import Positions
from app.errors import counted
from app.frozen import Frozen
from app.glm.residuals import RowDiagnostics
from app.result import Heading, Notice, Result, heading, result_of, show, table_of_columns

_LARGE_DISTANCE = 0.5


class Options(Frozen):
    top: int = Field(default=20, ge=1, le=1000, title="Rows to show")


def influence(subject: ModelOnData, options: Options) -> Result:
    """Leverage and Cook's distance of the most influential rows, largest first, with their own values."""
    observations = subject.observations
    rows = RowDiagnostics(subject.model, observations)
    distance = rows.cooks_distance()
    order, count = -np.nan_to_num(distance, nan=-1), min(options.top, observations.rows)
    top = np.flatnonzero(order <= np.partition(order, count - 1)[count - 1])
    top = top[np.argsort(order[top], kind="stable")[:count]]
    numbers, largest = observations.data.row_numbers(top), distance[top[0]]
    columns: dict[Heading, Any] = {
        heading("row", "Row", "exact"): numbers,
        heading("cooks_distance", "Cook's distance", "varied"): distance[top],
        heading("leverage", "Leverage", "varied"): rows.leverage[top],
        heading("residual", "Standardised residual", "money"): rows.standardised()[top],
        heading("expected", "Expected", "varied"): subject.judged("training").scored.rate[top]
        * observations.exposure[top],
        **_own_values(subject, top),
    }
    large = int((distance > _LARGE_DISTANCE).sum())
    conclusion = f"The largest Cook's distance is {show(largest)}, on row {numbers[0]}."
    if np.isnan(largest):
        conclusion = "The model fits every row exactly, so influence cannot be measured."
    elif large:
        conclusion = f"Check the {counted(large, 'row')} with a Cook's distance above {_LARGE_DISTANCE}. {conclusion}"
    else:
        conclusion = f"No single row moves the model as a whole by much. {conclusion}"
    notices = []
    if alone := np.flatnonzero(rows.leverage > 1 - 1e-6).tolist():
        message = (
            f"A parameter rests on one row alone for {counted(len(alone), 'row')}, the first being row "
            f"{observations.data.row_numbers(np.array(alone))[0]}. Such rows have no Cook's distance."
        )
        notices.append(Notice(code="full_leverage", message=message))
    figures = {
        heading("largest_cooks_distance", "Largest Cook's distance"): largest,
        heading("largest_leverage", "Largest leverage"): rows.leverage.max(),
        heading("mean_leverage", "Mean leverage"): rows.leverage.mean(),
    }
    note = "Rows count from 1 in the dataset. Cook's distance is how far all estimates move together without the row."
    return result_of(
        conclusion, figures, {"influence": table_of_columns("Most influential rows", columns, note)}, notices
    )


def _own_values(subject: ModelOnData, positions: Positions) -> dict[Heading, list[object]]:
    spec, data = subject.model.spec, subject.observations.data.subset(positions)
    values: dict[Heading, list[object]] = {}
    for column in filter(None, (spec.response, spec.exposure, spec.weights, *subject.model.needed_columns)):
        coded = None if data.types[column] == "number" else data.coded(column)
        # The prefix keeps a column called "row" or "leverage" apart from the figures.
        name = heading(f"value:{column}", column, "text" if coded else "exact")
        values[name] = list(coded.labels(coded.codes.astype(np.intp)) if coded else data.numbers(column))
    return values


def draw(result: Result) -> list[Chart]:
    table = result.tables["influence"]
    rows = [f"Row {row}" for row in table.values("row")]
    dots = points("Row", table.values("leverage"), table.values("cooks_distance"), text=rows)
    x, y = (
        axis("Leverage", rangemode="tozero", tickformat=".3~r"),
        axis("Cook's distance", rangemode="tozero", tickformat=".3~r"),
    )
    return [chart(table.title, [dots], x, y, hovermode="closest", height=280)]


INFLUENCE = Analysis("influence", "Influence", Options, influence, draw, group="Diagnostics")

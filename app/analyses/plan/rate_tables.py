"""Current, indicated and selected relativities side by side."""

from itertools import cycle, product
from typing import Any

import numpy as np

from app.analyses.analysis import Analysis, chosen_from
from app.charts.chart import (
    ACCENT,
    FITTED,
    MUTED,
    PALETTE,
    Chart,
    axis,
    chart,
    level_axis,
    level_line,
    line,
    readable_range,
    volume_bars,
)
from app.frozen import Frozen
from app.rating.current import current_relativities
from app.rating.on_book import PlanOnBook
from app.rating.tariff import PlacedTable, Tariff
from app.result import Result, Table, heading, result_of, show, table_of_rows


class Options(Frozen):
    name: str | None = chosen_from("tables", "Table", "One table only. All unless given.")


def rate_tables(subject: PlanOnBook, options: Options) -> Result:
    """Each level's exposure, and its current, indicated and selected relativity."""
    tariff = subject.plan.tariff
    placed = [tariff.table_named(options.name)] if options.name else tariff.tables()
    has_book, has_current = subject.known_book is not None, bool(subject.known_book and subject.current)
    columns = [
        heading("table", "Table", "text", shown=options.name is None),
        heading("level", "Level", "text"),
        heading("across", "Level of the longer side", "text", shown=False),
        heading("by", "Level of the shorter side", "text", shown=False),
        heading("exposure", "Exposure", "amount", shown=has_book),
        heading("claims", "Claims", "amount", shown=has_book),
        heading("current", "Current", "ratio", shown=has_current),
        heading("indicated", "Indicated", "ratio"),
        heading("selected", "Selected", "ratio"),
        heading("change", "Against current", "change", shown=has_current),
        heading("status", "Status", "status"),
    ]
    note = ""
    if subject.current and not isinstance(subject.current.plan.selected, Tariff):
        note = "Current relativities are those that best reproduce the current premiums on this plan's levels."
    rates = ", ".join(
        show(peril.base_rate) + (f" ({peril.name})" if len(tariff.perils) > 1 else "") for peril in tariff.perils
    )
    table = table_of_rows("Relativities", columns, (row for each in placed for row in _rows(subject, each)), note)
    base_rate = sum(peril.base_rate for peril in tariff.perils)
    return result_of(
        f"The base rate is {rates}.", {heading("base_rate", "Base rate"): base_rate}, {"relativities": table}
    )


def _rows(subject: PlanOnBook, placed: PlacedTable) -> list[dict[str, Any]]:
    table, built = placed.table, subject.plan.indicated
    assert isinstance(built, Tariff)
    selected, indicated = np.array(table.relativities), np.array(built.table_named(placed.key).table.relativities)
    status = np.where(np.abs(selected / indicated - 1) > 1e-9, "adjusted", "estimated").astype(object)
    status[table.base] = "base"
    columns = {"level": table.labels, "indicated": indicated, "selected": selected, "status": status}
    if len(table.axes) == 2:
        sides = list(zip(*product(*(axis.levels for axis in table.axes)), strict=True))
        columns["across"], columns["by"] = sides[:: 1 if table.axes[0].width >= table.axes[1].width else -1]
    if subject.known_book:
        columns["exposure"], columns["claims"] = table.grouping(subject.data).totals(
            subject.book.exposure, subject.book.claims
        )
        if subject.current:
            current = current_relativities(subject, placed) * selected[table.base]
            columns |= {"current": current, "change": selected / current - 1}
    return [
        {"table": placed.key, **dict(zip(columns, row, strict=True))} for row in zip(*columns.values(), strict=True)
    ]


def spreads(result: Result) -> Table:
    """A line for each table of that result, led by those whose relativities vary most over the book."""
    every, rows = result.tables["relativities"], []
    for name in dict.fromkeys(every.values("table")):
        table = every.where("table", name)
        selected, levels = np.array(table.values("selected")), table.values("level")
        weights = table.values("exposure") if any(table.values("exposure")) else None
        gaps = np.abs(np.log(selected) - np.average(np.log(selected), weights=weights))
        rows.append(
            {"table": name, "levels": len(levels), "spread": np.average(gaps, weights=weights)}
            | {"lowest": selected.min(), "lowest_at": levels[selected.argmin()]}
            | {"highest": selected.max(), "highest_at": levels[selected.argmax()]}
            | {"adjusted": table.values("status").count("adjusted")}
        )
    columns = [
        heading("table", "Table", "text"),
        heading("levels", "Levels", "count"),
        heading("lowest", "Lowest", "ratio"),
        heading("lowest_at", "At", "text"),
        heading("highest", "Highest", "ratio"),
        heading("highest_at", "At", "text"),
        heading("spread", "Spread", "percent"),
        heading("adjusted", "Levels adjusted", "count"),
    ]
    note = "Spread is how far the table moves a policy from the average, typically."
    return table_of_rows("Selected relativities", columns, sorted(rows, key=lambda row: -row["spread"]), note)


def draw(result: Result) -> list[Chart]:
    charts, every = [], result.tables["relativities"]
    for name in dict.fromkeys(every.values("table")):
        table = every.where("table", name)
        if table.rows[0]["by"] is not None:
            charts.append(_two_way_chart(name, table))
            continue
        x = table.values("level")
        lines = [
            line(table.label_of(column), x, table.values(column), colour, dash=dash)
            for column, colour, dash in (
                ("current", MUTED, "dot"),
                ("indicated", FITTED, "dash"),
                ("selected", ACCENT, "solid"),
            )
            if any(table.values(column))
        ]
        bars = [volume_bars("Exposure", x, table.values("exposure"))] if any(table.values("exposure")) else []
        y = axis("Relativity", range=readable_range(*(each["y"] for each in lines)), hoverformat=".3f")
        charts.append(chart(name, [*bars, *lines], level_axis(name, x), y, shapes=[level_line(1)]))
    return charts


def _two_way_chart(name: str, table: Table) -> Chart:
    """The selected relativities, with a line for each level of the shorter side."""
    x = list(dict.fromkeys(table.values("across")))
    levels = list(dict.fromkeys(table.values("by")))
    lines = [
        line(level, x, table.where("by", level).values("selected"), colour)
        for level, colour in zip(levels, cycle(PALETTE))
    ]
    y = axis("Selected, on top of each column's own", hoverformat=".3f")
    return chart(name, lines, level_axis("", x), y, shapes=[level_line(1)])


def has_tables(subject: PlanOnBook) -> bool:
    return isinstance(subject.plan.indicated, Tariff)


RATE_TABLES = Analysis("tables", "Tables", Options, rate_tables, draw, has_tables, "A premium column has no tables.")

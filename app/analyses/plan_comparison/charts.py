"""The charts of a comparison, or of any part of it, from its tables alone."""

from collections.abc import Callable
from dataclasses import replace
from textwrap import wrap

import numpy as np

from app.charts.chart import (
    ACCENT,
    FITTED,
    MUTED,
    OBSERVED,
    PALETTE,
    Chart,
    Trace,
    axis,
    bars,
    chart,
    level_axis,
    level_line,
    line,
    positions,
    readable_range,
    volume_bars,
)
from app.charts.double_lift import double_lift_chart
from app.result import Result, Table, show

# The proposed plan, then the current one, keep the colours that they have in double lift.
_COLOURS = (FITTED, ACCENT, *PALETTE[3:])
_RELATIVE = "Relative to the mean"


def draw(result: Result) -> list[Chart]:
    return [
        each
        for name, table in result.tables.items()
        if (drawing := _DRAWINGS.get(name.rstrip("_0123456789")))
        for each in drawing(table)
    ]


def _lift(table: Table) -> list[Chart]:
    traces = [
        line(each.label, table.values("bin"), table.values(each.name), _COLOURS[place // 2], **style)
        for place, each in enumerate(table.columns[1:])
        for style in [{"dash": "dot", "mode": "lines"} if place % 2 else {}]
    ]
    order = axis("Bins of equal exposure, by each plan's own rate", dtick=1, showgrid=False)
    return [chart(table.title, traces, order, axis(_RELATIVE))]


def _double_lift(table: Table) -> list[Chart]:
    drawn = double_lift_chart(table)
    drawn.figure["layout"]["yaxis"] |= axis(_RELATIVE)
    drawn.figure["layout"]["xaxis"] |= axis("Bins of equal exposure, by proposed ÷ other rate")
    return [replace(drawn, is_wide=False)]


def _loss_ratio(table: Table) -> list[Chart]:
    traces = [
        line(table.label_of(name), table.values("bin"), table.values(name), colour)
        for name, colour in (("current", ACCENT), ("proposed", FITTED))
    ]
    order = axis("Bins of equal exposure, by proposed cost ÷ current rate", dtick=1, showgrid=False)
    ratio = axis("Actual ÷ plan", tickformat=".0%", hoverformat=".1%")
    return [chart(table.title, traces, order, ratio, is_wide=False)]


def _histogram(table: Table) -> list[Chart]:
    bands = table.values("change")
    ticks = {"tickmode": "array", "tickvals": bands, "ticktext": [band.replace(" ", "<br>") for band in bands]}
    traces = [
        bars(table.label_of(name), bands, table.values(name), colour)
        for name, colour in (("share_of_policies", ACCENT), ("share_of_premium", MUTED))
    ]
    share = axis("Share", tickformat=".0%", hoverformat=".1%")
    return [chart(table.title, traces, level_axis("Change", bands) | ticks, share, barmode="group")]


def _waterfall(table: Table) -> list[Chart]:
    """In shares of the current premium, from zero, since steps are too small to see beside the totals."""
    shares = table.values("share")[1:-1]
    heights, places = [*shares, sum(shares)], list(range(len(shares) + 1))
    colours = [OBSERVED if share > 0 else ACCENT for share in shares] + [MUTED]
    more: Trace = {"base": [0, *np.cumsum(shares)[:-1].tolist(), 0], "marker": {"color": colours}, "hoverinfo": "skip"}
    more |= {"text": [show(height, "change") for height in heights], "textposition": "outside", "cliponaxis": False}
    names = ["<br>".join(positions(wrap(str(step), 24))) for step in (*table.values("step")[1:-1], "Total")]
    steps = axis("", tickvals=places, ticktext=names, showgrid=False)
    change = axis("Change in the total", tickformat="+.1~%")
    return [chart(table.title, [bars("Change", places, heights, **more)], steps, change, showlegend=False, height=440)]


def _levels(table: Table) -> list[Chart]:
    factor, levels = table.label_of("level"), table.values("level")
    is_wide = len(levels) > 25
    relativities = [
        line(table.label_of(name), levels, table.values(name), colour)
        for name, colour in (("relativity_against", ACCENT), ("relativity", FITTED))
    ]
    return [
        chart(
            f"Change by {factor}",
            [bars("Change", levels, table.values("change"), MUTED)],
            level_axis(factor, levels),
            axis("Change", tickformat="+.1~%", hoverformat="+.1%"),
            is_wide=is_wide,
            showlegend=False,
        ),
        chart(
            f"Relativities of {factor}",
            [volume_bars("Exposure", levels, table.values("exposure")), *relativities],
            level_axis(factor, levels),
            axis("Relativity", range=readable_range(*(each["y"] for each in relativities))),
            is_wide=is_wide,
            shapes=[level_line(1)],
        ),
    ]


_DRAWINGS: dict[str, Callable[[Table], list[Chart]]] = {
    "lift": _lift,
    "double_lift": _double_lift,
    "loss_ratio": _loss_ratio,
    "dislocation": _histogram,
    "capped_dislocation": _histogram,
    "waterfall": _waterfall,
    "levels": _levels,
}

"""The chart that actuaries know: exposure as pale bars, with observed, fitted and the relativity as lines."""

from itertools import cycle
from typing import Any

from app.charts.chart import (
    ACCENT,
    FITTED,
    MOST_LABELLED_LEVELS,
    MUTED,
    OBSERVED,
    PALETTE,
    Chart,
    Trace,
    axis,
    chart,
    credible,
    error_bars,
    interval,
    level_axis,
    level_line,
    line,
    points,
    readable_range,
    volume_bars,
)
from app.result import Table


def effect_column(table: Table) -> str:
    """The column that holds what users call the effect: a relativity, an odds ratio, or an additive estimate."""
    return next(column.name for column in table.columns if column.name in ("relativity", "estimate") and column.shown)


def level_chart(term: str, table: Table) -> Chart:
    is_crowded, name = len(table.rows) > MOST_LABELLED_LEVELS, effect_column(table)
    title, label = term, table.label_of(name)
    if is_crowded and not table.rows[0]["is_ordered"]:
        table = table.model_copy(update={"rows": sorted(table.rows, key=lambda row: row[name] or 0)})
        title = f"{term}, in order of {label.lower()}"
    x, effect, lower, upper = (table.values(column) for column in ("level", name, "lower", "upper"))
    if is_crowded:
        traces = [*interval(x, lower, upper), _rate(table, x, "observed", points), line(label, x, effect)]
    else:
        traces = [
            _rate(table, x, "observed", line),
            _rate(table, x, "fitted", line),
            line(label + ", 95% interval" * any(lower), x, effect, error_y=error_bars(effect, lower, upper)),
        ]
    # The workbench finds each point's row of the table by these.
    return _assemble(term, table, x, traces, level_axis(title, x), meta={"levels": x})


def curve_chart(term: str, table: Table) -> Chart:
    x, name = table.values("value"), effect_column(table)
    traces = [
        *interval(x, *_closed_at_base(table, name)),
        _rate(table, x, "observed", points),
        _rate(table, x, "fitted", line) | {"mode": "lines"},
        line(table.label_of(name), x, table.values(name), mode="lines"),
    ]
    return _assemble(term, table, x, traces, axis(term, showgrid=False))


def interaction_chart(term: str, table: Table, across: str) -> Chart:
    """A line for each level of the factor, main effects included. The largest levels only, if there are many."""
    parts = {level: table.where("by", level) for level in dict.fromkeys(table.values("by"))}
    largest = sorted(parts, key=lambda level: -sum(parts[level].values("exposure")))[: len(PALETTE)]
    x = parts[largest[0]].values(across)
    exposure = [sum(each) for each in zip(*(part.values("exposure") for part in parts.values()), strict=True)]
    traces = [volume_bars(table.label_of("exposure"), x, exposure)]
    in_view: list[float | None] = []
    for level, colour in zip((level for level in parts if level in largest), cycle(PALETTE)):
        part = parts[level]
        if across == "value":
            edge, band = interval(x, *_closed_at_base(part, "combined"))
            # Faint, or together they would hide the lines.
            look = {"fillcolor": "var(--faint-interval)", "showlegend": level == largest[0], "legendrank": 2000}
            traces += [edge, band | look]
        traces.append(
            line(level, x, part.values("combined"), colour, **({"mode": "lines"} if across == "value" else {}))
        )
        in_view += part.values("combined")
    x_axis = axis("", showgrid=False) if across == "value" else level_axis("", x)
    y_title = f"{table.label_of(effect_column(table))}, with main effects"
    title = term + (f": the {len(largest)} largest of {len(parts)} levels" if len(parts) > len(largest) else "")
    return chart(title, traces, x_axis, axis(y_title, range=readable_range(in_view)))


def cuts_chart(term: str, detail: Table, levels: Table) -> Chart:
    """The bands as steps over each value's own experience. The workbench lets its cuts be dragged."""
    x, exposure, shown, implied = (detail.values(name) for name in ("value", "exposure", "shown", "implied"))
    cuts = [cut for cut in levels.values("from") if cut is not None]
    steps = line(detail.label_of("shown"), x, shown, mode="lines")
    steps["line"]["shape"] = "hv"
    traces = [
        volume_bars(detail.label_of("exposure"), x, exposure),
        points(detail.label_of("implied"), x, implied, OBSERVED),
        steps,
    ]
    style = {"color": MUTED, "width": 2, "dash": "dot"}
    shapes = [{"type": "line", "yref": "paper", "x0": cut, "x1": cut, "y0": 0, "y1": 1, "line": style} for cut in cuts]
    y_axis = axis(detail.label_of("shown"), range=readable_range(shown, credible(implied, exposure)))
    return chart(
        f"Within the bands of {term}",
        traces,
        axis(term, showgrid=False),
        y_axis,
        shapes=shapes,
        meta={"cuts": cuts},
        height=280,
    )


def _closed_at_base(table: Table, name: str) -> tuple[list[Any], list[Any]]:
    lower, upper = (
        [row[name] if row[side] is None else row[side] for row in table.rows] for side in ("lower", "upper")
    )
    return lower, upper


def _rate(table: Table, x: list[Any], name: str, draw: Any) -> Trace:
    trace: Trace = draw(
        name.capitalize(),
        x,
        table.values(f"{name}_effect"),
        OBSERVED if name == "observed" else FITTED,
        customdata=table.values(name),
        hovertemplate="%{y:,.4~r} (rate %{customdata:,.4~r})",
    )
    trace["line"] |= {"width": 1.5, "dash": "solid" if name == "observed" else "dash"}
    if name == "fitted":
        # Poisson's fitted rates equal the observed ones, which must still show through.
        trace["marker"] |= {"symbol": "circle-open", "size": 9}
    return trace


def _assemble(term: str, table: Table, x: list[Any], traces: list[Trace], x_axis: dict[str, Any], **more: Any) -> Chart:
    name = effect_column(table)
    exposure, effect = table.values("exposure"), table.values(name)
    base = [index for index, status in enumerate(table.values("status")) if status == "base"]
    marker = {"symbol": "diamond", "size": 12, "color": "var(--surface)", "line": {"color": ACCENT, "width": 2}}
    base_point = points("Base", [x[i] for i in base], [effect[i] for i in base], marker=marker, hoverinfo="skip")
    in_view = ("observed_effect", "fitted_effect", "lower", "upper")
    y_range = readable_range(effect, *(credible(table.values(column), exposure) for column in in_view))
    return chart(
        term,
        [volume_bars(table.label_of("exposure"), x, exposure), *traces, base_point],
        x_axis,
        axis("Against the base", range=y_range),
        shapes=[level_line(1 if name == "relativity" else 0)],
        **more,
    )

"""The chart that actuaries know: exposure as pale bars, with observed, fitted and the relativity as lines."""

from typing import Any

from app.charts.chart import (
    ACCENT,
    FITTED,
    MOST_LABELLED_LEVELS,
    OBSERVED,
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


def level_chart(term: str, table: Table) -> Chart:
    is_crowded, is_ordered = len(table.rows) > MOST_LABELLED_LEVELS, table.rows[0]["is_ordered"]
    title = term
    if is_crowded and not is_ordered:
        table = table.model_copy(update={"rows": sorted(table.rows, key=lambda row: row["relativity"] or 0)})
        title = f"{term}, in order of relativity"
    x, relativity, ends = (
        table.values("level"),
        table.values("relativity"),
        (table.values("lower"), table.values("upper")),
    )
    if is_crowded:
        traces = [*interval(x, *ends), _rate(table, x, "observed", points), line("Relativity", x, relativity)]
    else:
        traces = [
            _rate(table, x, "observed", line),
            _rate(table, x, "fitted", line),
            line("Relativity, 95% interval", x, relativity, error_y=error_bars(relativity, *ends)),
        ]
    return _assemble(term, table, x, traces, level_axis(title, x))


def curve_chart(term: str, table: Table) -> Chart:
    x = table.values("value")
    # At the base the interval closes to a point.
    lower, upper = ([row[side] or row["relativity"] for row in table.rows] for side in ("lower", "upper"))
    traces = [
        *interval(x, lower, upper),
        _rate(table, x, "observed", points),
        _rate(table, x, "fitted", line) | {"mode": "lines"},
        line("Relativity", x, table.values("relativity"), mode="lines"),
    ]
    return _assemble(term, table, x, traces, axis(term, showgrid=False))


def _rate(table: Table, x: list[Any], name: str, draw: Any) -> Trace:
    trace: Trace = draw(
        name.capitalize(),
        x,
        table.values(f"{name}_relativity"),
        OBSERVED if name == "observed" else FITTED,
        customdata=table.values(name),
        hovertemplate="%{y:.3f} (rate %{customdata:,.4~r})",
    )
    trace["line"] |= {"width": 1.5, "dash": "solid" if name == "observed" else "dash"}
    if name == "fitted":
        # Poisson's fitted rates equal the observed ones, which must still show through.
        trace["marker"] |= {"symbol": "circle-open", "size": 9}
    return trace


def _assemble(term: str, table: Table, x: list[Any], traces: list[Trace], x_axis: dict[str, Any]) -> Chart:
    exposure, relativity = table.values("exposure"), table.values("relativity")
    base = [index for index, status in enumerate(table.values("status")) if status == "base"]
    marker = {"symbol": "diamond", "size": 12, "color": "var(--surface)", "line": {"color": ACCENT, "width": 2}}
    base_point = points("Base", [x[i] for i in base], [relativity[i] for i in base], marker=marker, hoverinfo="skip")
    in_view = ("observed_relativity", "fitted_relativity", "lower", "upper")
    y_range = readable_range(relativity, *(credible(table.values(name), exposure) for name in in_view))
    return chart(
        term,
        [volume_bars(table.label_of("exposure"), x, exposure), *traces, base_point],
        x_axis,
        axis("Relative to the base", range=y_range, hoverformat=".3f"),
        shapes=[level_line(1)],
    )

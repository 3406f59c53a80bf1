"""Charts of a factor's zones: the map, their experience, the choice of their number, and the tree."""

lazy from plotly.colors import sample_colorscale

from app.charts.chart import (
    ACCENT,
    MUTED,
    OBSERVED,
    Chart,
    axis,
    chart,
    level_axis,
    level_line,
    line,
    points,
    positions,
    readable_range,
    ring,
    volume_bars,
)
from app.result import Result, Table


def draw(result: Result) -> list[Chart]:
    tables, summary = result.tables, result.summary
    charts = _choice(tables["choice"], summary["zones"])
    if summary["zones"] == 1:
        return charts
    charts.insert(0, _experience(tables["zones"]))
    if isinstance(scale := summary["east_scale"], float):
        charts.insert(0, _map(tables["levels"], tables["zones"].values("zone"), scale))
    if isinstance(height := summary.get("cut"), float):
        charts.append(_dendrogram(tables["tree"], height))
    return charts


def _map(levels: Table, zones: list[str], east_scale: float) -> Chart:
    # Blue through sand to red: it reads on light and dark pages, and without telling red from green.
    scale = [[0, "rgb(33,90,190)"], [0.3, "rgb(110,180,225)"], [0.6, "rgb(240,195,90)"], [1, "rgb(200,35,40)"]]
    size = 12 if len(levels.rows) < 200 else 7 if len(levels.rows) < 2000 else 3
    traces = []
    for zone, colour in zip(zones, sample_colorscale(scale, len(zones)), strict=True):
        own = levels.where("zone", zone)
        hover = {"text": positions(own.values("level")), "customdata": own.values("relativity")}
        hover_text, marker = "%{text}: %{customdata:.3f}", {"color": colour, "size": size}
        east, north = own.values("east"), own.values("north")
        traces.append(points(zone, east, north, colour, marker=marker, hovertemplate=hover_text, **hover))
    upward = axis("", scaleanchor="x", scaleratio=1 / east_scale, visible=False)
    look = {"hovermode": "closest", "height": 440, "margin": {"l": 4, "b": 4}}
    return chart("Map", traces, axis("", visible=False), upward, is_wide=False, **look)


def _experience(table: Table) -> Chart:
    zones = table.values("zone")
    series = {"relativity": ("Relativity", ACCENT), "training_ratio": ("Training", MUTED)}
    series |= {"validation_ratio": ("Validation", OBSERVED)} if "validation_ratio" in table.rows[0] else {}
    traces = [volume_bars(table.label_of("exposure"), zones, table.values("exposure"))]
    traces += [line(label, zones, table.values(name), colour) for name, (label, colour) in series.items()]
    upward = axis("Actual ÷ expected", range=readable_range(*map(table.values, series)))
    return chart("Experience by zone", traces, level_axis("", zones), upward, is_wide=False, height=440)


def _choice(table: Table, count: object) -> list[Chart]:
    charts = []
    for name, style in (("deviance", ",.6~r"), ("within", ".0%")):
        if name in table.rows[0]:
            label, counts, values = table.label_of(name), table.values("zones"), table.values(name)
            traces = [
                line(label, counts, values),
                ring("Chosen", [count], [values[counts.index(count)]]),
            ]
            upward = axis("", tickformat=style, hoverformat=style)
            charts.append(chart(label, traces, axis("Number of zones"), upward, is_wide=False))
    return charts


def _dendrogram(tree: Table, height: float) -> Chart:
    across = [each for row in tree.rows for each in (row["left"], row["left"], row["right"], row["right"], None)]
    up = [
        each
        for row in tree.rows
        for each in (row["left_height"], row["height"], row["height"], row["right_height"], None)
    ]
    branches = line("Merges", across, up, mode="lines", hoverinfo="skip")
    cut = level_line(height) | {"line": {"color": OBSERVED, "width": 2, "dash": "dash"}}
    return chart("Dendrogram and its cut", [branches], axis("", visible=False), axis("Distance"), shapes=[cut])

"""Plotly figures as plain data. Colours are the page's CSS variables, so one figure serves light and dark."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

Trace = dict[str, Any]

ACCENT, OBSERVED, FITTED, MUTED = "var(--accent)", "var(--observed)", "var(--fitted)", "var(--muted)"
PALETTE = (ACCENT, OBSERVED, FITTED, "var(--series-4)", "var(--series-5)", "var(--series-6)", MUTED)
# Past this many levels, tick labels and joining lines only hide the data.
MOST_LABELLED_LEVELS = 60
_MOST_NUMBERS = 30


@dataclass(frozen=True)
class Chart:
    title: str
    figure: dict[str, Any]
    is_wide: bool = True


def plain(text: object) -> str:
    """Plotly reads labels as markup, and users' text must stay text."""
    return escape(str(text), quote=False)


def positions(values: Iterable[Any]) -> list[Any]:
    return [plain(value) if isinstance(value, str) else value for value in values]


def line(
    name: str, x: Iterable[Any], y: Sequence[Any], colour: str = ACCENT, *, dash: str = "solid", **more: Any
) -> Trace:
    return {
        "type": "scatter",
        "name": plain(name),
        "x": positions(x),
        "y": list(y),
        "mode": "lines+markers" if len(y) <= 40 else "lines",
        "line": {"color": colour, "width": 2, "dash": dash},
        "marker": {"color": colour, "size": 6},
        **more,
    }


def points(name: str, x: Iterable[Any], y: Sequence[Any], colour: str = ACCENT, **more: Any) -> Trace:
    marker = {"color": colour, "size": 8 if len(y) <= MOST_LABELLED_LEVELS else 4}
    return line(name, x, y, colour, **{"mode": "markers", "marker": marker, **more})


def ring(name: str, x: Iterable[Any], y: Sequence[Any]) -> Trace:
    """Marks the chosen point of a line."""
    return points(name, x, y, marker={"color": FITTED, "size": 14, "symbol": "circle-open", "line": {"width": 2}})


def bars(name: str, x: Iterable[Any], y: Sequence[Any], colour: str = ACCENT, **more: Any) -> Trace:
    return {"type": "bar", "name": plain(name), "x": positions(x), "y": list(y), "marker": {"color": colour}, **more}


def volume_bars(name: str, x: Iterable[Any], y: Sequence[Any]) -> Trace:
    """Pale bars along the foot of a chart, on their own axis."""
    return bars(name, x, y, "var(--volume)", yaxis="y2", yhoverformat=",.0f")


def interval(x: Iterable[Any], lower: Sequence[Any], upper: Sequence[Any], name: str = "95% interval") -> list[Trace]:
    known = [row for row in zip(positions(x), lower, upper, strict=True) if None not in row]
    edge = {"type": "scatter", "mode": "lines", "line": {"width": 0}, "x": [row[0] for row in known]}
    edge |= {"legendgroup": name, "hoverinfo": "skip", "name": name}
    return [
        {**edge, "y": [row[1] for row in known], "showlegend": False},
        {**edge, "y": [row[2] for row in known], "fill": "tonexty", "fillcolor": "var(--interval)"},
    ]


def error_bars(centre: Sequence[Any], lower: Sequence[Any], upper: Sequence[Any], colour: str = ACCENT) -> Trace:
    def gaps(ends: Sequence[Any]) -> list[float | None]:
        return [None if None in pair else abs(pair[0] - pair[1]) for pair in zip(centre, ends, strict=True)]

    return {
        "type": "data",
        "array": gaps(upper),
        "arrayminus": gaps(lower),
        "color": colour,
        "thickness": 1.2,
        "width": 4,
    }


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": plain(title)}, **more}


def level_axis(title: str, levels: Sequence[str]) -> dict[str, Any]:
    """Every name is shown while they fit. A long run of numbers, such as ages, reads well with gaps."""
    is_run = len(levels) > _MOST_NUMBERS and all(str(level).isdigit() for level in levels[1:-2])
    # Plotly keeps to `nticks` as a most, so a caller that wants fewer can give its own.
    ticks: dict[str, Any] = {"nticks": 25}
    if len(levels) <= MOST_LABELLED_LEVELS and not is_run:
        ticks = {"nticks": 2 * len(levels)} | ({"tickfont": {"size": 10}} if len(levels) > _MOST_NUMBERS else {})
    return axis(title, type="category", categoryorder="array", categoryarray=positions(levels), showgrid=False, **ticks)


def level_line(at: float) -> dict[str, Any]:
    """A faint reference line across the chart, for `shapes`."""
    style = {"color": MUTED, "width": 1, "dash": "dot"}
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": at, "y1": at, "line": style, "layer": "below"}


def chart(
    title: str, traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], *, is_wide: bool = True, **more: Any
) -> Chart:
    layout = {"xaxis": x, "yaxis": {"hoverformat": ",.4~r", **y}, **more}
    if volumes := [trace for trace in traces if trace.get("yaxis") == "y2"]:
        tallest = max((value or 0 for value in volumes[0]["y"]), default=1)
        # The lines overlay the bars, not the reverse, so that they are drawn on top.
        layout["yaxis"] |= {"overlaying": "y2", "tickmode": "auto", "showgrid": True}
        layout["yaxis2"] = {"title": {"text": volumes[0]["name"]}, "side": "right", "showgrid": False}
        layout["yaxis2"] |= {"range": [0, 3 * tallest], "fixedrange": True, "nticks": 5, "zeroline": False}
    return Chart(title, {"data": list(traces), "layout": layout}, is_wide)


def readable_range(*series: Iterable[float | None]) -> list[float] | None:
    """An axis range that holds these values, and leaves room below for the bars."""
    values = [value for each in series for value in each if value is not None]
    if not values:
        return None
    low, high = min(values), max(values)
    span = max(high - low, abs(high) * 0.1, 1e-12)
    floor = low - 0.4 * span
    return [max(floor, -0.02 * span) if low >= 0 else floor, high + 0.12 * span]


def credible(values: Sequence[float | None], volumes: Sequence[float]) -> list[float | None]:
    """The values whose volume is not tiny. A wild rate on a handful of policies must not flatten the chart."""
    least = sum(volumes) / max(len(volumes), 1) / 10
    return [value for value, volume in zip(values, volumes, strict=True) if volume >= least]

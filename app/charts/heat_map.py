"""A grid of values, in blue and orange so that it reads with any colour vision."""

from collections.abc import Sequence

from app.charts.chart import MUTED, Chart, Trace, level_axis, points, positions
from app.result import Style, Table, show

_MOST_LABELLED_COLUMNS = 18
# Translucent, so that the page's own text colour reads on every cell, in light and in dark.
_BLUE, _NEUTRAL, _ORANGE = "rgba(30,115,235,0.68)", "rgba(140,150,165,0.14)", "rgba(235,130,0,0.62)"
_THIN = "var(--surface)"


def heat_map(
    title: str,
    cells: Table,
    *,
    down: str,
    across: str,
    value: str,
    centre: float | None = None,
    limits: tuple[float, float] | None = None,
    thin: str | None = None,
    details: Sequence[str] = (),
) -> Chart:
    """`cells` has a row for each cell, and the other arguments name its columns. Levels keep their first order.

    With a `centre`, lower values are blue and higher ones orange. Cells whose `thin` is true get no colour and no say
    in the scale. `details` are shown on hovering.
    """
    ys, xs = (list(dict.fromkeys(cells.values(name))) for name in (down, across))
    style_of: dict[str, Style] = {column.name: column.style for column in cells.columns}
    known = [row for row in cells.rows if row[value] is not None]

    def layer(is_thin: bool) -> Trace:
        at = {(row[down], row[across]): row for row in known if bool(thin and row[thin]) == is_thin}
        grid = [[at.get((y, x)) for x in xs] for y in ys]
        hovered = [
            [
                "<br>".join(
                    positions(
                        f"{cells.label_of(name)}: {show(row[name], style_of[name])}"
                        for name in (down, across, value, *details)
                    )
                )
                if row
                else ""
                for row in line
            ]
            for line in grid
        ]
        return {
            "type": "heatmap",
            "x": positions(xs),
            "y": positions(ys),
            "z": [[row[value] if row else None for row in line] for line in grid],
            "text": [[show(row[value], style_of[value]) if row else "" for row in line] for line in grid],
            "texttemplate": "%{text}" if len(xs) <= _MOST_LABELLED_COLUMNS else "",
            "textfont": {"size": 11, "color": "var(--text)"},
            "hovertext": hovered,
            "hoverinfo": "text",
            "hoverongaps": False,
            "showscale": False,
            "xgap": 2,
            "ygap": 2,
        }

    solid = layer(False)
    values = [each for line in solid["z"] for each in line if each is not None] or [centre or 0]
    low, high = limits or (min(values), max(values))
    stops = {low: _NEUTRAL, high if high > low else low + 1: _BLUE}
    if centre is not None:
        # Neither side reaches its full colour for a difference that is slight beside the other's.
        reach = max(centre - low, high - centre) or 1
        bottom = min(low, max(centre - reach, centre / 2) if low >= 0 < centre else centre - reach)
        stops = {bottom: _BLUE, centre: _NEUTRAL, centre + reach: _ORANGE}
    low, high = min(stops), max(stops)
    scale = [[(at - low) / (high - low), colour] for at, colour in stops.items()]
    traces = [solid | {"colorscale": scale, "zmin": low, "zmax": high}]
    traces += [_swatch(show(at, style_of[value]), colour) for at, colour in stops.items()]
    if thin and any(row[thin] for row in known):
        pale = {"colorscale": [[0, _THIN], [1, _THIN]], "textfont": {"size": 10, "color": MUTED}}
        traces += [layer(True) | pale, _swatch("Too thin to judge", _THIN)]
    layout = {
        "xaxis": level_axis(cells.label_of(across), xs),
        "yaxis": level_axis(cells.label_of(down), ys) | {"autorange": "reversed"},
        "hovermode": "closest",
        "height": min(max(300, 130 + 28 * len(ys)), 900),
        "legend": {"itemclick": False, "itemdoubleclick": False},
    }
    return Chart(title, {"data": traces, "layout": layout})


def _swatch(label: str, colour: str) -> Trace:
    """An entry in the legend. Plotly's colour bar sets style attributes, which the pages' security policy forbids."""
    marker = {"color": colour, "symbol": "square", "size": 14, "line": {"color": "var(--field-border)", "width": 1}}
    return points(label, [None], [None], marker=marker, showlegend=True, hoverinfo="skip")

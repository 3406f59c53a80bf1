"""A grid of values, in blue and orange so that it reads with any colour vision."""

from collections.abc import Sequence

from app.charts.chart import ACCENT, MUTED, OBSERVED, Chart, Trace, level_axis, positions
from app.result import Style, Table, show

_MOST_LABELLED_COLUMNS = 18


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
            "textfont": {"size": 11},
            "hovertext": hovered,
            "hoverinfo": "text",
            "hoverongaps": False,
            "xgap": 2,
            "ygap": 2,
        }

    solid = layer(False)
    values = [each for line in solid["z"] for each in line if each is not None] or [centre or 0]
    low, high = limits or (min(values), max(values))
    scale = [[0, "var(--accent-soft)"], [1, ACCENT]]
    if centre is not None:
        # Neither side reaches its full colour for a difference that is slight beside the other's.
        reach = max(centre - low, high - centre) or 1
        low, high = min(low, max(centre - reach, centre / 2 if low >= 0 else -reach)), centre + reach
        scale = [[0, ACCENT], [(centre - low) / (high - low), "var(--volume)"], [1, OBSERVED]]
    bar = {"thickness": 10, "outlinewidth": 0, "tickformat": ".0%" if style_of[value] == "percent" else ""}
    traces = [solid | {"colorscale": scale, "zmin": low, "zmax": high, "colorbar": bar}]
    if thin and any(row[thin] for row in known):
        pale = {"colorscale": [[0, "var(--raised)"], [1, "var(--raised)"]], "textfont": {"size": 10, "color": MUTED}}
        traces.append(layer(True) | pale | {"showscale": False})
    layout = {
        "xaxis": level_axis(cells.label_of(across), xs),
        "yaxis": level_axis(cells.label_of(down), ys) | {"autorange": "reversed"},
        "hovermode": "closest",
        "height": min(max(300, 130 + 28 * len(ys)), 900),
        "margin": {"t": 16},
    }
    return Chart(title, {"data": traces, "layout": layout})

"""An observed rate by level, with its interval, over the volume behind it."""

from typing import Any

from app.charts.chart import (
    ACCENT,
    MOST_LABELLED_LEVELS,
    Chart,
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
from app.data.columns import MISSING
from app.result import Heading, Table, show

# As many as can be read on a narrow screen.
_MOST_NAMES = 40


def readable_levels(table: Table, *, is_ordered: bool) -> tuple[Table, str]:
    """The rows to chart and the title of their axis. The smallest of many unordered levels are left to the table."""
    title, count = table.label_of("level"), len(table.rows)
    if is_ordered or count <= _MOST_NAMES:
        return table, title
    rows = sorted(table.rows, key=lambda row: -float(row["exposure"] or 0))[:_MOST_NAMES]
    return table.model_copy(update={"rows": rows}), f"{title}: the {len(rows)} largest of the table's {count:,} levels"


def observed_rate_chart(
    table: Table, rate: Heading, volume: str, overall: Any, *, is_ordered: bool, is_wide: bool
) -> Chart:
    """The table's rows hold `level`, the volume, the rate, and the rate's name with `_lower` and `_upper`."""
    table, title = readable_levels(table, is_ordered=is_ordered)
    x, y, volumes = table.values("level"), table.values(rate.name), table.values(volume)
    lower, upper = table.values(f"{rate.name}_lower"), table.values(f"{rate.name}_upper")
    hover = [
        "{} ({} to {})".format(*(show(each, rate.style) for each in row)) for row in zip(y, lower, upper, strict=True)
    ]
    dots = points(rate.label, x, y, text=hover, hovertemplate="%{text}")
    traces = [volume_bars(table.label_of(volume), x, volumes)]
    if is_ordered:
        # Missing is not the next value up, so the line stops short of it.
        end = len(x) - (x[-1] == MISSING)
        traces.append(line("", x[:end], y[:end], mode="lines", showlegend=False, hoverinfo="skip"))
    if len(x) > MOST_LABELLED_LEVELS:
        traces += [*interval(x, lower, upper), dots]
    else:
        bars = error_bars(y, lower, upper, ACCENT) | {"thickness": 1, "width": 3}
        traces.append(dots | {"name": f"{rate.label}, 95% interval", "error_y": bars})
    in_view = [overall, *credible(y, volumes), *credible(lower, volumes)]
    # One level's huge upper limit must not flatten the rates.
    ceiling = 1.5 * max((each for each in in_view if each is not None), default=0)
    y_range = readable_range(in_view, [min(each, ceiling) for each in credible(upper, volumes) if each is not None])
    return chart(
        rate.label,
        traces,
        level_axis(title, x) | {"range": [-0.6, len(x) - 0.4]},
        axis("", range=y_range, tickformat=".0%" if rate.style == "percent" else ""),
        is_wide=is_wide,
        shapes=[] if overall is None else [level_line(overall)],
    )

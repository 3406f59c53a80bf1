"""Charts for the reports of preparation steps."""

from app.charts.chart import FITTED, OBSERVED, Chart, Trace, axis, chart, line, ring
from app.result import Result, Table


def draw(report: Result) -> list[Chart]:
    table = report.tables.get("thresholds")
    return [threshold_chart(table)] if table else []


def threshold_chart(table: Table) -> Chart:
    sizes, cap = table.values("threshold"), table.where("is_cap", True)
    claims: Trace = {
        "customdata": table.values("claims_above"),
        "hovertemplate": "%{y:.1%}, from %{customdata:,.0f} claims",
    }
    traces = [
        line("Share of cost above", sizes, table.values("share_of_cost"), **claims),
        line("Share of claims above", sizes, table.values("share_of_claims"), OBSERVED),
        line(table.label_of("loading"), sizes, table.values("loading"), FITTED, dash="dot"),
    ]
    if cap.rows:
        traces.append(ring("The cap", cap.values("threshold"), cap.values("loading")))
    x = axis("Threshold", type="log", tickvals=sizes, tickformat=",.6~r")
    # A cap is chosen in the tail, where every share would lie flat along a plain axis.
    y = axis("Share, on a log scale", type="log", dtick=1, tickformat=".4~%", hoverformat=".1%")
    return chart("What lies above each threshold", traces, x, y)

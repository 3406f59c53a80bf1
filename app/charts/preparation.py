"""Charts for the reports of preparation steps."""

from app.charts.chart import FITTED, OBSERVED, Chart, Trace, axis, chart, line, points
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
        line("Excess loading", sizes, table.values("loading"), FITTED, dash="dot"),
    ]
    if cap.rows:
        marker = {"color": FITTED, "size": 14, "symbol": "circle-open", "line": {"width": 2}}
        traces.append(points("The cap", cap.values("threshold"), cap.values("loading"), marker=marker))
    x = axis("Threshold", type="log", tickvals=sizes, tickformat=",.6~r")
    return chart("What lies above each threshold", traces, x, axis("Share", tickformat=".0%", hoverformat=".1%"))

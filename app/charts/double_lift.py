"""Double lift as a table, and as a chart of that table."""

from app.charts.chart import ACCENT, FITTED, OBSERVED, Chart, axis, chart, line
from app.result import Table, heading, table_of_columns
from app.stats.double_lift import DoubleLift


def double_lift_table(lift: DoubleLift, first: str, second: str) -> Table:
    columns = {
        heading("bin", "Bin", "count"): range(1, len(lift.exposure) + 1),
        heading("exposure", "Exposure", "amount"): lift.exposure,
        heading("actual", "Actual"): lift.actual,
        heading("first", first): lift.first,
        heading("second", second): lift.second,
    }
    note = "The end bins hold the rows on which the two disagree most. The better one follows the actual rate there."
    return table_of_columns(f"Double lift: {second} against {first}", columns, note)


def double_lift_chart(table: Table) -> Chart:
    colours = {"actual": OBSERVED, "first": ACCENT, "second": FITTED}
    traces = [line(table.label_of(name), table.values("bin"), table.values(name), colours[name]) for name in colours]
    order = f"Bins of equal exposure; {table.label_of('second')} is relatively dearer to the right"
    return chart(table.title, traces, axis(order, dtick=1, showgrid=False), axis("Rate"))

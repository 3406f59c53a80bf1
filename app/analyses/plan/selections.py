"""A plan's adjustments with their reasons, for the workbook and the report."""

from app.rating.plan import RatingPlan
from app.result import Table, heading, table_of_rows


def selections(plan: RatingPlan) -> Table:
    columns = [
        heading("step", "Step", "count"),
        heading("description", "Adjustment", "text"),
        heading("reason", "Reason", "text"),
        heading("premium_change", f"Effect on {plan.rate_name}", "change"),
        heading("made_at", "Made (UTC)", "text"),
    ]
    rows = (
        {**dict(step), "step": number, "made_at": f"{step.made_at:%Y-%m-%d %H:%M}"}
        for number, step in enumerate(plan.steps, 1)
    )
    return table_of_rows("Adjustments", columns, rows)

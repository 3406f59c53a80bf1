"""What lies above each round claim size, for choosing a large loss cap."""

from math import floor, log10

import numpy as np

from app.data.columns import Floats
from app.result import Table, heading, table_of_rows

_ROUND = (1, 1.5, 2, 2.5, 5, 7.5)
_SHARE_OF_CLAIMS_TO_CAP = 0.005


def threshold_table(amounts: Floats, counts: Floats | None = None, *, cap: float | None = None) -> Table:
    """From the median claim to the largest. `counts` says how many claims are of each amount, if not one."""
    counts = np.ones(len(amounts)) if counts is None else counts
    known = np.isfinite(amounts)
    amounts, counts = amounts[known], counts[known]
    total, claims = amounts @ counts, counts[amounts > 0].sum()
    rows = []
    for threshold in sorted({*_round_thresholds(amounts[amounts > 0]), *([cap] if cap else [])}):
        above = amounts > threshold
        excess = (amounts[above] - threshold) @ counts[above]
        rows.append(
            {
                "threshold": threshold,
                "claims_above": counts[above].sum(),
                "share_of_claims": counts[above].sum() / claims if claims else None,
                "excess": excess,
                "share_of_cost": excess / total if total > 0 else None,
                "loading": excess / (total - excess) if total > excess else None,
                "is_cap": threshold == cap,
            }
        )
    columns = [
        heading("threshold", "Threshold", "amount"),
        heading("claims_above", "Claims above", "count"),
        heading("share_of_claims", "Share of claims", "percent"),
        heading("excess", "Cost above", "money"),
        heading("share_of_cost", "Share of cost above", "percent"),
        heading("loading", "Large-loss loading", "percent"),
        heading("is_cap", "The cap", "text", shown=False),
    ]
    note = "Cost above is the part of each claim over the threshold. The loading is that cost ÷ the capped cost."
    return table_of_rows("Large loss thresholds", columns, rows, note)


def suggested_cap(thresholds: Table) -> float | None:
    """The lowest round threshold that at most one claim in 200 passes, or else the highest."""
    sizes, shares = thresholds.values("threshold"), thresholds.values("share_of_claims")
    rare = (size for size, share in zip(sizes, shares, strict=True) if share <= _SHARE_OF_CLAIMS_TO_CAP)
    return next(rare, max(sizes, default=None))


def _round_thresholds(amounts: Floats) -> list[float]:
    if not len(amounts):
        return []
    low, high = max(float(np.median(amounts)), amounts.max() / 1e6), amounts.max()
    powers = range(floor(log10(low)), floor(log10(high)) + 2)
    sizes = [size for power in powers for step in _ROUND if (size := float(f"{step}e{power}")) >= low]
    return [size for size in sizes if size < high] or sizes[:1]

"""Observed rates by level, with 95% intervals that hold for few claims and for skewed amounts."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import gammaincinv

from app.data.columns import Floats
from app.stats.totals import Grouping

# A level's own scatter is blended with the whole book's, which counts as this many rows.
_BORROWED_ROWS = 5


@dataclass(frozen=True)
class Rates:
    rate: Floats
    lower: Floats
    upper: Floats


def rates_by_level(levels: Grouping, total: Floats, volume: Floats, claims: Floats, *, is_per_claim: bool) -> Rates:
    """Total ÷ volume, from one value of each for every row. A row that must not count holds zeros.

    Each level's total is taken as Gamma, with the variance that its rows show. The upper limit allows for one more
    claim of the size-weighted mean size, since a level that has had no large loss yet cannot show it in its variance.
    For Poisson counts this is the exact interval.
    """
    totals, volumes = levels.totals(total, volume)
    rows, counts = levels.totals((volume > 0).astype(np.float64), claims)
    claimed = np.flatnonzero((claims > 0) & (total > 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = totals / volumes
        scatter = levels.total((total - rate[levels.level_of_code][levels.codes] * volume) ** 2)
        has_rows = (rows > 0) & (totals > 0)
        free = (totals * (1 - 1 / rows))[has_rows].sum()
        variance_per_unit = scatter[has_rows].sum() / free if free else 0.0
        variance = (rows * scatter + _BORROWED_ROWS * variance_per_unit * totals) / (rows - 1 + _BORROWED_ROWS)
        if not is_per_claim or not free:
            # The number of claims is at least as uncertain as a Poisson count.
            variance = np.maximum(variance, np.where(counts > 0, totals**2 / counts, 0))
        one_more = np.fmax(variance_per_unit, (total[claimed] ** 2 / claims[claimed]).sum() / total[claimed].sum())
        lower = _gamma_quantile(0.025, totals, variance)
        upper = _gamma_quantile(0.975, totals + one_more, variance + one_more**2)
        is_known = (totals >= 0) & (volumes > 0) & (one_more > 0)
        return Rates(rate, *(np.where(is_known, limit / volumes, np.nan) for limit in (lower, upper)))


def _gamma_quantile(probability: float, mean: Floats, variance: Floats) -> Floats:
    return np.where(variance > 0, gammaincinv(mean**2 / variance, probability) * variance / mean, mean)

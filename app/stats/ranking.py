"""Lift, the Lorenz curve and Gini: running totals over rows sorted by a score, with ties pooled."""

from dataclasses import dataclass

import numpy as np

from app.data.columns import Floats

_NOISE = 1e-12


@dataclass(frozen=True)
class Ranking:
    """Rows pooled by equal score, lowest first, so that the order of the file never matters."""

    pool_of_row: np.ndarray[tuple[int], np.dtype[np.intp]]
    exposure_share: Floats
    """The running share of exposure, from 0 to 1, at the edge of each pool."""

    @staticmethod
    def by(score: Floats, exposure: Floats) -> Ranking:
        # Scores that differ only in their last bits are the same score, summed in another order.
        # They are pooled by their gaps, since any rounding has edges that would part some of them.
        distinct, place_of_row = np.unique(score, return_inverse=True)
        is_apart = ~np.isclose(distinct[1:], distinct[:-1], rtol=_NOISE, atol=0)
        pool_of_row = np.append(0, is_apart.cumsum())[place_of_row]
        running = np.append(0.0, np.bincount(pool_of_row, exposure).cumsum())
        return Ranking(pool_of_row, running / running[-1])

    def running_total(self, values: Floats) -> Floats:
        return np.append(0.0, np.bincount(self.pool_of_row, values).cumsum())

    def bin_totals(self, values: Floats, bins: int) -> Floats:
        """Totals in bins of equal exposure. A pool that straddles an edge is shared out pro rata."""
        return np.diff(np.interp(np.linspace(0, 1, bins + 1), self.exposure_share, self.running_total(values)))

    def lorenz(self, response: Floats, points: int = 100) -> Floats:
        """The running share of the response at evenly spaced shares of exposure."""
        return np.append(0.0, self.bin_totals(response, points).cumsum() / response.sum())

    def gini(self, response: Floats) -> float:
        running = self.running_total(response)
        return float(1 - 2 * np.trapezoid(running, self.exposure_share) / running[-1]) if running[-1] else np.nan

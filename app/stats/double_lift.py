"""Two sets of prices against the outcomes, on rows sorted by how far the two disagree."""

from dataclasses import dataclass

import numpy as np

from app.data.columns import Floats
from app.stats.ranking import Ranking
from app.stats.scored import Scored


@dataclass(frozen=True)
class DoubleLift:
    """Rates in bins of equal exposure, from where the second is lowest against the first to where it is highest."""

    exposure: Floats
    actual: Floats
    first: Floats
    second: Floats

    @property
    def gaps(self) -> tuple[float, float]:
        """How far each is from the actual rate, on average over the bins."""
        return float(np.abs(self.first - self.actual).mean()), float(np.abs(self.second - self.actual).mean())


def double_lift(first: Scored, second: Scored, bins: int = 10) -> DoubleLift:
    """Both are of the same rows. Sorted by the ratio of the rates, or their difference if any is not positive."""
    are_positive = min(first.rate.min(), second.rate.min()) > 0
    ranking = Ranking.by(second.rate / first.rate if are_positive else second.rate - first.rate, first.exposure)
    exposure = np.full(bins, first.exposure.sum() / bins)
    totals = (first.actual, first.expected, second.expected)
    return DoubleLift(exposure, *(ranking.bin_totals(each, bins) / exposure for each in totals))

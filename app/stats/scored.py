"""Predictions beside outcomes. Models and plans all lead here, so one lift chart serves them all."""

from dataclasses import dataclass

from app.data.columns import Flags, Floats
from app.stats.ranking import Ranking


@dataclass(frozen=True)
class Scored:
    actual: Floats
    """Each row's response: a total, not a rate."""
    rate: Floats
    """The prediction per unit of exposure."""
    exposure: Floats

    @property
    def expected(self) -> Floats:
        return self.rate * self.exposure

    def gini(self) -> float:
        return Ranking.by(self.rate, self.exposure).gini(self.actual)

    def where(self, keep: Flags) -> Scored:
        return self if keep.all() else Scored(self.actual[keep], self.rate[keep], self.exposure[keep])

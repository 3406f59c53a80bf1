"""A stored trend: what every trend analysis is given."""

from dataclasses import dataclass
from functools import cached_property

from app import memory
from app.trend.history import History
from app.trend.methods import Fit, fit
from app.trend.settings import Trend


@dataclass(frozen=True)
class OpenTrend:
    id: str
    name: str
    trend: Trend

    @property
    def cache_key(self) -> tuple[str, object]:
        return self.id, self.trend.settings

    def choices(self, source: str) -> dict[str, str]:
        return {}

    @cached_property
    def history(self) -> History:
        return History.of(self.trend.series, self.trend.settings)

    @property
    def fit(self) -> Fit:
        settings = self.trend.fitted_as.replace(selected=None)
        return memory.remember(self.id, ("fit", settings), lambda: fit(self.history, settings))

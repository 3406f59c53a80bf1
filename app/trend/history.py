"""The stretch of a series that a method is given."""

from dataclasses import dataclass, replace

import numpy as np

from app.data.columns import Flags, Floats
from app.errors import InvalidInput, listed, unknown_name
from app.trend.series import Series
from app.trend.settings import TrendSettings


@dataclass(frozen=True)
class History:
    series: Series
    start: int
    """The place in the series of its first period."""
    rates: Floats
    """NaN in a gap, and where a period is left out."""

    @staticmethod
    def of(series: Series, settings: TrendSettings) -> History:
        labels, excluded = series.labels, series.incomplete if settings.exclude is None else settings.exclude
        for label in excluded:
            if label not in labels:
                raise unknown_name("period", label, labels, "exclude")
        whole = History(series, 0, np.where(np.isin(labels, excluded), np.nan, series.rates))
        whole.require(1, "A trend")
        return whole.between(0, len(labels)).latest(settings.last)

    def between(self, start: int, stop: int) -> History:
        """Without unknown periods at either end."""
        known = start + np.flatnonzero(self.known[start:stop])
        return replace(self, start=self.start + int(known[0]), rates=self.rates[known[0] : known[-1] + 1])

    def latest(self, periods: int | None) -> History:
        return self.between(max(0, len(self.rates) - periods), len(self.rates)) if periods else self

    @property
    def known(self) -> Flags:
        return ~np.isnan(self.rates)

    @property
    def count(self) -> int:
        return int(self.known.sum())

    @property
    def per_year(self) -> int:
        return self.series.per_year

    @property
    def volumes(self) -> Floats:
        return np.array(self.series.volumes[self.start : self.start + len(self.rates)])

    def label(self, place: int) -> str:
        return self.series.label(self.start + place)

    @property
    def span(self) -> str:
        return f"{self.label(0)} to {self.label(len(self.rates) - 1)}"

    def require(self, needed: int, what: str) -> None:
        if self.count < needed:
            raise InvalidInput(
                f"{what} needs {needed} {self.series.period}s of data, and there are {self.count}.",
                "Choose a simpler method or a shorter period, or leave fewer periods out.",
                field="method",
            )

    def require_seasons(self, needed: int, what: str) -> None:
        if self.per_year == 1:
            raise InvalidInput("A yearly series has no seasons.", "Choose a method without them.", field="method")
        self.require(needed, what)
        if not self.has_every_season:
            cause = f"Some {self.series.period} of the year has no data, so seasons cannot be estimated."
            raise InvalidInput(cause, "Fit it without seasons.", field="seasonal")

    @property
    def has_every_season(self) -> bool:
        return len(set(np.flatnonzero(self.known) % self.per_year)) == self.per_year

    @property
    def shows_seasons(self) -> bool:
        return self.per_year > 1 and self.count >= 3 * self.per_year and self.has_every_season

    @property
    def logs(self) -> Floats:
        # Dropping such periods would quietly raise the rest.
        if len(nil := np.flatnonzero(self.rates <= 0)):
            raise InvalidInput(
                f"The rate is zero or negative in {listed(map(self.label, nil.tolist()))}, so it has no logarithm.",
                "Choose a longer period or the linear method.",
                field="method",
            )
        return np.log(self.rates)

    def design(self, *, seasonal: bool, ahead: int = 0) -> Floats:
        """A constant, time in years, and any seasons, which sum to zero."""
        places = np.arange(len(self.rates) + ahead)
        seasons = np.eye(self.per_year)[places % self.per_year]
        contrasts = [seasons[:, 1:] - seasons[:, :1]] * seasonal
        return np.column_stack([np.ones(len(places)), places / self.per_year, *contrasts])

    def without_seasons(self) -> History:
        design = self.design(seasonal=True)
        effects = np.linalg.lstsq(design[self.known], self.logs[self.known])[0]
        return replace(self, rates=self.rates / np.exp(design[:, 2:] @ effects[2:]))

    @property
    def filled_logs(self) -> Floats:
        """For methods that cannot skip a period: trend and season, plus the neighbours' departures from them."""
        logs, known, design = self.logs, self.known, self.design(seasonal=self.shows_seasons)
        line = design @ np.linalg.lstsq(design[known], logs[known])[0]
        return np.asarray(line + np.interp(np.arange(len(logs)), np.flatnonzero(known), (logs - line)[known]))

    def require_variation(self, what: str) -> None:
        steps = np.diff(self.filled_logs)
        if np.ptp(steps) < 1e-9:
            cause = f"The rate changes by the same share every {self.series.period}, so {what} has nothing to estimate."
            raise InvalidInput(cause, "Use the exponential trend.", field="method")

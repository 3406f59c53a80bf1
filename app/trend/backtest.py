"""Each method's forecasts from earlier dates, held against what followed."""

from dataclasses import dataclass

import numpy as np

from app import progress
from app.errors import InvalidInput
from app.trend.history import History
from app.trend.methods import fit, settled
from app.trend.settings import METHODS, Method, TrendSettings

_MOST_ORIGINS = 6


@dataclass(frozen=True)
class Score:
    method: Method
    description: str
    error: float = np.nan
    """The absolute errors over the actual rates, each summed."""
    bias: float = np.nan
    coverage: float = np.nan
    refusal: str = ""


def origins_of(history: History) -> list[int]:
    """How many periods each round sees. The rounds lie in the latest third, and each forecasts a year."""
    history.require(max(8, 2 * history.per_year), "A backtest")
    size, year = len(history.rates), history.per_year
    earliest = min(size - year, max(2 * size // 3, size - _MOST_ORIGINS * year))
    return sorted(set(np.linspace(earliest, size - year, _MOST_ORIGINS).astype(int).tolist()))


def backtest(history: History, settings: TrendSettings) -> list[Score]:
    """The best first. Automatic choices are made on the first round's data, so none sees what it is judged on."""
    origins = origins_of(history)
    scores = [_score(history, origins, settings, method) for method in progress.tracked(list(METHODS), "Backtesting")]
    return sorted(scores, key=lambda score: np.nan_to_num(score.error, nan=np.inf))


def _score(history: History, origins: list[int], settings: TrendSettings, method: Method) -> Score:
    orders = {} if method == "arima" else {"order": None, "seasonal_order": None}
    rounds = []
    try:
        settings = settled(history.between(0, origins[0]), settings.replace(method=method, **orders))
        for origin in origins:
            seen = history.between(0, origin)
            skipped = origin - len(seen.rates)
            found = fit(seen, settings.model_copy(update={"horizon": skipped + history.per_year}))
            actual = history.rates[origin : origin + history.per_year]
            rounds.append(np.column_stack([actual, found.forecast[skipped : skipped + len(actual)]]))
    except InvalidInput as error:
        return Score(method, METHODS[method], refusal=error.cause)
    every = np.vstack(rounds)
    actual, forecast, lower, upper = every[~np.isnan(every[:, 0])].T
    errors = (forecast - actual) / np.abs(actual).sum()
    coverage = ((lower <= actual) & (actual <= upper)).mean()
    return Score(method, found.description, np.abs(errors).sum(), errors.sum(), coverage)

"""Fitting and forecasting. All but the linear trend work on logarithms, so their forecasts are medians.

statsmodels is slow to load, so it is imported on use.
"""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
lazy from statsmodels.regression.linear_model import WLS
lazy from statsmodels.tsa.arima.model import ARIMA
lazy from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from app import progress
from app.data.columns import Floats
from app.errors import FitFailed, InvalidInput
from app.trend.checks import FEWEST_TO_TEST, dickey_fuller, differenced
from app.trend.history import History
from app.trend.settings import METHODS, TrendSettings

Order = tuple[int, int, int]
_NO_ORDER = (0, 0, 0)


@dataclass(frozen=True)
class Fit:
    description: str
    fitted: Floats
    """A line's values, or the other methods' forecasts from one period before."""
    residuals: Floats
    forecast: Floats
    """Three columns: the rate and its 95% prediction interval. It reaches at least two years ahead."""
    annual_trend: float
    parameters: dict[str, float] = field(default_factory=dict)
    trend_interval: tuple[float, float] = (np.nan, np.nan)
    r_squared: float = np.nan
    arma_terms: int = 0
    converged: bool = True


def settled(history: History, settings: TrendSettings) -> TrendSettings:
    """The settings with every automatic choice made."""
    if settings.method != "arima" and (settings.order or settings.seasonal_order):
        raise InvalidInput("Only ARIMA has orders.", "Choose that method, or leave them out.", field="order")
    seasonal = history.shows_seasons if settings.seasonal is None else settings.seasonal
    settings = settings.replace(seasonal=seasonal, horizon=settings.horizon or 2 * history.per_year)
    if settings.method == "arima" and settings.order is None:
        order, seasonal_order = _search(history, settings)
        return settings.replace(order=order, seasonal_order=seasonal_order)
    return settings


def fit(history: History, settings: TrendSettings) -> Fit:
    """`settings` must be settled."""
    ahead = max(settings.horizon or 0, 2 * history.per_year)
    if settings.method in ("exponential", "linear"):
        found = _line(history, settings, ahead)
    elif settings.method == "arima":
        found = _arima(history, settings.order or _NO_ORDER, settings.seasonal_order or _NO_ORDER, ahead)
    elif settings.method == "random_walk":
        found = replace(_arima(history, (0, 1, 0), _NO_ORDER, ahead, drifts=False), description="Random walk")
    else:
        found = _smoothing(history, settings, ahead)
    if not np.isfinite(found.annual_trend) or found.annual_trend <= -1:
        raise FitFailed(f"{found.description} gives no usable trend here.", "Choose another method.", field="method")
    return found


def _line(history: History, settings: TrendSettings, ahead: int) -> Fit:
    name, is_log, seasonal = METHODS[settings.method], settings.method == "exponential", bool(settings.seasonal)
    if seasonal:
        history.require_seasons(history.per_year + 4, f"{name} with seasons")
    history.require(3, name)
    values, known, size = history.logs if is_log else history.rates, history.known, len(history.rates)
    design = history.design(seasonal=seasonal, ahead=ahead)
    weights = history.volumes[known] if settings.weighted else np.ones(history.count)
    results = WLS(values[known], design[:size][known], weights).fit()
    # A future period is taken to be as large as those of the latest year.
    future = results.get_prediction(design[size:], weights=weights[-history.per_year :].mean())
    forecast = np.column_stack([future.predicted_mean, future.conf_int(obs=True)])
    fitted, slopes = design[:size] @ results.params, np.append(results.params[1], results.conf_int()[1])
    latest = design[size - 1, :2] @ results.params[:2]
    trend, lower, upper = np.expm1(slopes) if is_log else slopes / (latest if latest > 0 else np.nan)
    residuals = np.full(size, np.nan)
    residuals[known] = results.wresid / np.sqrt(weights.mean())
    return Fit(
        name + ", weighted" * settings.weighted + ", with seasons" * seasonal,
        np.exp(fitted) if is_log else fitted,
        residuals,
        np.exp(forecast) if is_log else forecast,
        float(trend),
        trend_interval=(lower, upper),
        r_squared=results.rsquared if np.ptp(values[known]) > 0 else np.nan,
    )


def _smoothing(history: History, settings: TrendSettings, ahead: int) -> Fit:
    name, has_seasons = METHODS[settings.method], settings.method == "holt_winters"
    if has_seasons:
        history.require_seasons(max(3 * history.per_year, 16), name)
    history.require(10, name)
    history.require_variation("smoothing")
    logs = history.filled_logs
    model = ETSModel(
        pd.Series(logs),
        trend=None if settings.method == "simple" else "add",
        seasonal="add" if has_seasons else None,
        seasonal_periods=history.per_year if has_seasons else None,
    )
    # The likelihood often has two peaks: a level that barely moves, and one that follows every period.
    starts = [np.append(weight, model.start_params[1:]) for weight in (0.1, 0.5, 0.9)]
    results = max((model.fit(start, disp=False) for start in starts), key=lambda each: each.llf)
    future = results.get_prediction(len(logs), len(logs) + ahead - 1).summary_frame().to_numpy()
    # The library's variance has no allowance for the fitted parameters, which matters in a short series.
    widening = np.sqrt(len(logs) / (len(logs) - model.k_params + has_seasons))
    future = future[:, :1] + (future - future[:, :1]) * widening
    estimates = zip(results.param_names, results.params, strict=True)
    weights = {key.replace("_", " of "): value for key, value in estimates if key.startswith("smoothing")}
    return _from_logs(name, history, results.fittedvalues.to_numpy(), future, weights, results)


def _needed_for(history: History, order: Order, seasonal_order: Order) -> int:
    (p, d, q), (seasonal_p, seasonal_d, seasonal_q) = order, seasonal_order
    return d + history.per_year * (seasonal_d + max(seasonal_p, seasonal_q)) + 2 * (p + q) + 5


def _arima(history: History, order: Order, seasonal_order: Order, ahead: int, *, drifts: bool = True) -> Fit:
    name = "ARIMA({},{},{})".format(*order) + "({},{},{})".format(*seasonal_order) * any(seasonal_order)
    needed, per_year = _needed_for(history, order, seasonal_order), history.per_year
    if any(seasonal_order):
        history.require_seasons(needed, name)
    history.require(needed, name if drifts else "A random walk")
    history.require_variation("this method")
    if (seasonal_order[0] and order[0] >= per_year) or (seasonal_order[2] and order[2] >= per_year):
        raise InvalidInput(f"In {name}, an ordinary lag is also a seasonal one.", "Lower p or q.", field="order")
    # Two differences carry a trend themselves. With fewer, it needs a term.
    differences = order[1] + seasonal_order[1]
    trend = "n" if differences > 1 or not drifts else "t" if differences else "ct"
    # The optimiser does best when the shocks are near 1.
    logs, scale = history.logs, np.diff(history.filled_logs).std()
    centre = np.nanmean(logs)
    # Starting values come from the series without gaps.
    model, whole = (
        ARIMA((each - centre) / scale, None, order, (*seasonal_order, per_year * any(seasonal_order)), trend)
        for each in (logs, history.filled_logs)
    )
    try:
        results = model.fit(
            whole.start_params,
            cov_type="none",
            method_kwargs={"maxiter": 200, "callback": lambda _: progress.report(0.5, f"Fitting {name}")},
        )
    except np.linalg.LinAlgError:
        raise FitFailed(f"{name} cannot be fitted to this series.", "Try lower orders.", field="order") from None
    future, fitted = results.get_forecast(ahead), results.fittedvalues * scale + centre
    # Until each level that is differenced away has been seen, there is no forecast.
    fitted[results.filter_results.forecasts_error_cov[0, 0] > 1e4] = np.nan
    forecast = np.column_stack([future.predicted_mean, future.conf_int()]) * scale + centre
    terms = {key: value for key, value in zip(model.param_names, results.params, strict=True) if ".L" in key}
    found = _from_logs(name + " with drift" * ("t" in trend), history, fitted, forecast, terms, results)
    return replace(found, arma_terms=len(terms))


def _from_logs(
    name: str, history: History, fitted: Floats, forecast: Floats, parameters: dict[str, float], results: Any
) -> Fit:
    """The trend is from the forecast's first year to its second, which no season affects."""
    first, second = forecast[: 2 * history.per_year, 0].reshape(2, -1).mean(axis=1)
    return Fit(
        name,
        np.exp(fitted),
        history.logs - fitted,
        np.exp(forecast),
        float(np.expm1(second - first)),
        parameters,
        converged=results.mle_retvals["converged"],
    )


def _search(history: History, settings: TrendSettings) -> tuple[Order, Order]:
    """AIC cannot compare differences, so a test sets those. Then p and q are chosen, and then the seasonal ones."""
    per_year = history.per_year
    seasonal_order = settings.seasonal_order or ((0, 1, 1) if settings.seasonal else _NO_ORDER)
    needed = max(_needed_for(history, (0, 1, 0), seasonal_order), seasonal_order[1] * per_year + FEWEST_TO_TEST)
    if any(seasonal_order):
        history.require_seasons(needed, "Choosing a seasonal ARIMA")
    history.require(needed, "Choosing an ARIMA")
    history.require_variation("ARIMA")
    values = differenced(history.filled_logs, 0, seasonal_order[1], per_year)
    d = int(np.ptp(values) > 1e-9 and dickey_fuller(values)[1] > 0.05)
    values = differenced(values, d, 0, per_year)
    if np.ptp(values) < 1e-9:
        return (0, d, 0), (0, seasonal_order[1], 0)
    values, trend = values / values.std(), ("ct", "c", "n")[d + seasonal_order[1]]

    def aic(orders: tuple[Order, Order]) -> float:
        (p, _, q), (seasonal_p, _, seasonal_q) = orders
        seasons = (seasonal_p, 0, seasonal_q, per_year if seasonal_p + seasonal_q else 0)
        try:
            return float(ARIMA(values, None, (p, 0, q), seasons, trend).fit(cov_type="none", low_memory=True).aicc)
        except np.linalg.LinAlgError:
            return np.inf

    def best(candidates: list[tuple[Order, Order]], doing: str) -> tuple[Order, Order]:
        possible = [each for each in candidates if _needed_for(history, *each) <= history.count]
        return min(progress.tracked(possible, doing), key=lambda each: np.nan_to_num(aic(each), nan=np.inf))

    pairs = [pair for pair in product(range(3), repeat=2) if sum(pair) <= 3]
    order, _ = best([((p, d, q), seasonal_order) for p, q in pairs], "Choosing ARIMA orders")
    if settings.seasonal_order or not settings.seasonal:
        return order, seasonal_order
    return best([(order, (p, 1, q)) for p, q in product(range(2), repeat=2)], "Choosing seasonal orders")

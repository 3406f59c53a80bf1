"""Differencing, autocorrelation and the tests of a series. statsmodels is slow to load, so it is imported on use."""

import numpy as np
lazy from statsmodels.stats.diagnostic import acorr_ljungbox
lazy from statsmodels.tsa.stattools import acf, adfuller, pacf

from app.data.columns import Floats

FEWEST_TO_TEST = 10


def differenced(values: Floats, times: int, seasonal_times: int, per_year: int) -> Floats:
    for lag in [1] * times + [per_year] * seasonal_times:
        values = values[lag:] - values[:-lag]
    return values


def autocorrelations(values: Floats, lags: int) -> tuple[Floats, Floats]:
    """The ACF and the PACF from lag 1."""
    return acf(values, nlags=lags, result_object=False)[1:], pacf(values, lags, "ldb", result_object=False)[1:]


def dickey_fuller(values: Floats) -> tuple[float, float]:
    """The statistic and p-value for a unit root, against stationarity about a line, with R's number of lags."""
    lags = int((len(values) - 1) ** (1 / 3))
    statistic, p_value, *_ = adfuller(values, lags, "ct", autolag=None, result_object=False)
    return float(statistic), float(p_value)


def ljung_box(residuals: Floats, per_year: int, parameters: int) -> tuple[int, float, float] | None:
    """The lags, statistic and p-value, or None if there is too little to test."""
    residuals = residuals[~np.isnan(residuals)]
    lags = max(min(max(2 * per_year, 10), len(residuals) // 5), parameters + 3)
    if len(residuals) < max(FEWEST_TO_TEST, 2 * lags) or np.ptp(residuals) < 1e-9:
        return None
    statistic, p_value = acorr_ljungbox(residuals, [lags], model_df=parameters).iloc[0]
    return lags, float(statistic), float(p_value)

"""Whether a series needs differencing, and whether a fit has left a pattern behind."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import Field

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.trend.subject import OpenTrend
from app.charts.chart import Chart, axis, bars, chart, level_axis, level_line, line
from app.data.columns import Floats
from app.errors import InvalidInput, listed
from app.frozen import Frozen
from app.result import Heading, Result, heading, p_in_words, result_of, table_of_columns
from app.trend.checks import FEWEST_TO_TEST, autocorrelations, dickey_fuller, differenced, ljung_box


class Options(Frozen):
    differences: int = Field(default=0, ge=0, le=2, title="Differences")
    seasonal_difference: bool = Field(default=False, title="Difference by year")


def stationarity(subject: OpenTrend, options: Options) -> Result:
    """The log of the rate, differenced as asked, with its ACF, its PACF and the augmented Dickey-Fuller test."""
    history = subject.history
    lost = options.differences + options.seasonal_difference * history.per_year
    history.require(FEWEST_TO_TEST + lost, "The Dickey-Fuller test")
    history.require_variation("the test")
    values = differenced(history.filled_logs, options.differences, options.seasonal_difference, history.per_year)
    if np.ptp(values) < 1e-9:
        raise InvalidInput("Nothing varies once the series is differenced.", "Take fewer differences.")
    statistic, p_value = dickey_fuller(values)
    verdict = (
        "The series keeps returning to a straight line, so it needs no more differencing"
        if p_value < 0.05
        else "The series may wander like a random walk: try another difference, though a short series often fails"
    )
    conclusion = f"{verdict} (augmented Dickey-Fuller, {p_in_words(p_value)})."
    figures = {heading("adf", "Dickey-Fuller statistic"): statistic, heading("p_value", "p-value", "p_value"): p_value}
    return _with_correlations(subject, conclusion, figures, "Log rate" + ", differenced" * bool(lost), values)


def residuals(subject: OpenTrend, _: NoOptions) -> Result:
    """The fit's residuals, with their ACF, their PACF and the Ljung-Box test."""
    found = subject.fit
    test = ljung_box(found.residuals, subject.history.per_year, found.arma_terms)
    if test is None:
        needed = max(FEWEST_TO_TEST, 2 * found.arma_terms + 6)
        raise InvalidInput(f"The Ljung-Box test needs {needed} residuals that vary.", "Use a longer series.")
    lags, statistic, p_value = test
    verdict = "are correlated over time, so it misses a pattern" if p_value < 0.05 else "look like noise"
    conclusion = f"{found.description}: the residuals {verdict} (Ljung-Box, {p_in_words(p_value)})."
    figures = {
        heading("ljung_box", "Ljung-Box statistic"): statistic,
        heading("lags", "Lags", "count"): lags,
        heading("p_value", "p-value", "p_value"): p_value,
    }
    return _with_correlations(subject, conclusion, figures, "Residual", found.residuals)


def _with_correlations(
    subject: OpenTrend, conclusion: str, figures: dict[Heading, float], name: str, values: Floats
) -> Result:
    history, known = subject.history, ~np.isnan(values)
    count, size = int(known.sum()), len(history.rates)
    lags = np.arange(1, min(max(2 * history.per_year, 10), count // 2 - 1) + 1)
    # A missing value at the mean adds nothing to any product, and keeps the lags in step.
    acf, pacf = autocorrelations(np.where(known, values, np.nanmean(values)), len(lags))
    limit = 1.96 / np.sqrt(count)
    for kind, found in (("autocorrelation", acf), ("partial autocorrelation", pacf)):
        beyond = listed(lags[np.abs(found) > limit], 6)
        conclusion += f" The {kind} stands out at lag {beyond}." if beyond else f" No {kind} stands out."
    periods = [history.label(place) for place in range(size - len(values), size)]
    correlations: dict[Heading, Iterable[float]] = {
        heading("lag", "Lag", "count"): lags,
        heading("acf", "Autocorrelation (ACF)", "ratio"): acf,
        heading("pacf", "Partial autocorrelation (PACF)", "ratio"): pacf,
    }
    series: dict[Heading, Iterable[Any]] = {
        heading("period", "Period", "text"): periods,
        heading("value", name): values,
    }
    tables = {
        "correlations": table_of_columns("Correlations", correlations).folded(),
        "values": table_of_columns(name, series).folded(),
    }
    return result_of(conclusion, figures | {heading("limit", "Chance limit, ±", "ratio"): limit}, tables)


def draw(result: Result) -> list[Chart]:
    series, table, limit = result.tables["values"], result.tables["correlations"], result.summary["limit"]
    assert isinstance(limit, float)
    periods = series.values("period")
    trace = line(series.title, periods, series.values("value"))
    return [chart(series.title, [trace], level_axis("Period", periods) | {"nticks": 12}, axis(series.title))] + [
        chart(
            table.label_of(name),
            [bars(name.upper(), table.values("lag"), table.values(name))],
            axis("Lag"),
            axis("Correlation", range=[-1, 1]),
            is_wide=False,
            shapes=[level_line(limit), level_line(-limit)],
        )
        for name in ("acf", "pacf")
    ]


STATIONARITY = Analysis("stationarity", "Stationarity", Options, stationarity, draw)
RESIDUALS = Analysis("residuals", "Residuals", NoOptions, residuals, draw)

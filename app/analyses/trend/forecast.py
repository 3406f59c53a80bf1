"""A series with its fit and forecast."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.trend.subject import OpenTrend
from app.charts.chart import FITTED, MUTED, OBSERVED, Chart, axis, chart, interval, level_axis, line, points
from app.errors import listed
from app.result import Heading, Notice, Result, heading, notices_of, p_in_words, result_of, show, table_of_columns
from app.trend.checks import ljung_box

_PERIOD = heading("period", "Period", "text")


def forecast(subject: OpenTrend, _: NoOptions) -> Result:
    """The annual trend, the series with its fitted values, and a forecast with 95% prediction intervals."""
    trend, history, found = subject.trend, subject.history, subject.fit
    series, size, name = trend.series, len(history.rates), trend.origin.rate_name
    fitted, used = np.full(len(series.totals), np.nan), np.zeros(len(series.totals), dtype=bool)
    fitted[history.start : history.start + size], used[history.start : history.start + size] = (
        found.fitted,
        history.known,
    )
    rate, lower, upper = found.forecast[: trend.fitted_as.horizon].T
    mix: dict[Heading, Any] = {
        heading("raw_rate", "Before adjusting"): series.raw_rates,
        heading("mix", "Mix", "ratio"): series.mix or (),
    }
    observed: dict[Heading, Iterable[Any]] = {
        _PERIOD: series.labels,
        heading("exposure", trend.origin.exposure or "Rows", "amount"): series.volumes,
        heading("response", trend.origin.response, "amount"): series.totals,
        **(mix if series.mix else {}),
        heading("rate", name): series.rates,
        heading("fitted", "Fitted"): fitted,
        heading("used", "Used", "text"): used,
    }
    future: dict[Heading, Iterable[Any]] = {
        _PERIOD: [history.label(size + step) for step in range(len(rate))],
        heading("rate", name): rate,
        heading("lower", "Lower 95%"): lower,
        heading("upper", "Upper 95%"): upper,
    }
    parameters: dict[Heading, Iterable[Any]] = {
        heading("parameter", "Parameter", "text"): found.parameters,
        heading("estimate", "Estimate", "ratio"): found.parameters.values(),
    }
    note = "95% prediction intervals for single periods." + " Rates are medians." * (trend.settings.method != "linear")
    tables = {
        "forecast": table_of_columns("Forecast", future, note).folded(),
        "series": table_of_columns("Series", observed).folded(),
        "parameters": table_of_columns("Parameters", parameters).folded(),
    }
    low, high = found.trend_interval
    is_line = bool(np.isfinite(low))
    within = f" (95% interval {show(low, 'change')} to {show(high, 'change')})" * is_line
    conclusion = (
        f"{name}{', adjusted for mix,' * bool(series.mix)} changes by {show(found.annual_trend, 'change')} a year"
        f"{within}. {found.description}, on {history.span}."
    ) + " The data do not rule out no trend." * bool(low < 0 < high)
    figures = {
        heading("annual_trend", "Fitted annual trend", "change"): found.annual_trend,
        heading("lower", "Lower 95%", "change", shown=False): low,
        heading("upper", "Upper 95%", "change", shown=False): high,
        heading("selected_trend", "Selected annual trend", "change"): trend.selected,
        heading("periods", "Periods used", "count"): history.count,
        heading("r_squared", "R²", "ratio", shown=is_line): found.r_squared,
    }
    return result_of(conclusion, figures, tables, [*series.notices, *_notices(subject)])


def _notices(subject: OpenTrend) -> list[Notice]:
    series, settings, found = subject.trend.series, subject.trend.fitted_as, subject.fit
    excluded = series.incomplete if settings.exclude is None else settings.exclude
    gaps = [label for label, volume in zip(series.labels, series.volumes, strict=True) if not volume]
    test = ljung_box(found.residuals, series.per_year, found.arma_terms)
    messages = {
        "policy_periods": series.dated_by == "policy_start"
        and f"Each {series.period} holds the policies that start in it, with the claims of their whole terms. Its "
        "accidents fall half a term later on average, and seasons of accidents do not show. The latest policies "
        "must have run off, or carry only their earned exposure and developed claims.",
        "gaps": gaps and f"There is no data for {listed(gaps, 12)}.",
        "incomplete": series.incomplete and f"The dates cover only part of {listed(series.incomplete)}.",
        "excluded": excluded and f"Left out of the fit: {listed(excluded, 12)}.",
        "filled": settings.method in ("simple", "holt", "holt_winters")
        and not subject.history.known.all()
        and "Smoothing cannot skip a period, so those without data are filled in from their neighbours.",
        "no_trend": settings.method in ("simple", "random_walk") and "This method forecasts a level, with no trend.",
        "not_converged": not found.converged and "The fit did not settle. Compare it with a simpler method.",
        "autocorrelated": test
        and test[2] < 0.05
        and f"The residuals are correlated over time (Ljung-Box, {p_in_words(test[2])}), so the intervals are "
        "unreliable. See whether another method does better in the backtest.",
    }
    return notices_of(messages)


def draw(result: Result) -> list[Chart]:
    series, future = result.tables["series"], result.tables["forecast"]
    periods, ahead = series.values("period"), future.values("period")
    traces = interval(ahead, future.values("lower"), future.values("upper"), "95% prediction interval")
    if "raw_rate" in series.rows[0]:
        traces.append(line("Before adjusting for mix", periods, series.values("raw_rate"), MUTED, dash="dot"))
    traces += [
        line("Observed", periods, [row["rate"] if row["used"] else None for row in series.rows], OBSERVED),
        line("Fitted", periods, series.values("fitted"), FITTED, mode="lines"),
        line("Forecast", ahead, future.values("rate"), dash="dash", mode="lines"),
    ]
    if (unused := series.where("used", False)).rows:
        traces.append(points("Not used", unused.values("period"), unused.values("rate"), MUTED))
    name = series.label_of("rate")
    return [
        chart(name, traces, level_axis("Period", list(dict.fromkeys(periods + ahead))) | {"nticks": 12}, axis(name))
    ]


FORECAST = Analysis("forecast", "Fit and forecast", NoOptions, forecast, draw)

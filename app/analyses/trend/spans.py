"""The actuary's table: trends over the latest periods and over all of them."""

from contextlib import suppress
from typing import Any

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.trend.subject import OpenTrend
from app.errors import InvalidInput
from app.result import Action, Result, heading, result_of, show, table_of_rows
from app.trend.history import History
from app.trend.methods import fit
from app.trend.settings import TrendSettings

_SPANS = (8, 12, 16, 20)
_COLUMNS = (
    heading("span", "Periods", "text"),
    heading("dates", "From and to", "text"),
    heading("seasons", "Seasons", "text"),
    heading("exponential", "Exponential", "change"),
    heading("lower", "Lower 95%", "change"),
    heading("upper", "Upper 95%", "change"),
    heading("exponential_r_squared", "R²", "ratio"),
    heading("linear", "Linear", "change"),
    heading("linear_r_squared", "Linear R²", "ratio"),
)


def trend_table(subject: OpenTrend, _: NoOptions) -> Result:
    """Exponential and linear annual trends over the last 8, 12, 16 and 20 periods, and over all of them."""
    settings = subject.trend.fitted_as
    whole = History.of(subject.trend.series, settings.replace(last=None))
    has_seasons = bool(settings.seasonal) and whole.per_year > 1 and whole.has_every_season
    rows, actions = [], []
    for last in [*(span for span in _SPANS if span < len(whole.rates)), None]:
        history = whole.latest(last)
        seasonal = has_seasons and history.count >= history.per_year + 4 and history.has_every_season
        # Without seasons, a short span would mistake the time of year for a trend.
        borrows = has_seasons and not seasonal
        seasons = "Its own" if seasonal else "From all periods" if borrows else "None"
        row: dict[str, Any] = {"span": f"Last {last}" if last else "All", "dates": history.span, "seasons": seasons}
        for method in ("linear", "exponential"):
            with suppress(InvalidInput):
                given = whole.without_seasons().latest(last) if borrows else history
                found = fit(given, TrendSettings(method=method, weighted=settings.weighted, seasonal=seasonal))
                row |= {method: found.annual_trend, f"{method}_r_squared": found.r_squared}
                if method == "exponential":
                    row["lower"], row["upper"] = found.trend_interval
        rows.append(row)
        actions.append([Action(label="Select", edit={"selected": row["exponential"]})] if "exponential" in row else [])
    trends = [row["exponential"] for row in rows if "exponential" in row]
    conclusion = "No span has an exponential trend, since some rates are not positive."
    if trends:
        low, high = show(min(trends), "change"), show(max(trends), "change")
        conclusion = f"The exponential trend is {low if low == high else f'between {low} and {high}'} a year."
    note = (
        f"{'Weighted by exposure' if settings.weighted else 'Unweighted'}, with 95% intervals. A linear trend is the "
        "year's change over the line's latest value."
    )
    return result_of(
        conclusion, {}, {"trends": table_of_rows("Annual trends", _COLUMNS, rows, note).with_actions(actions)}
    )


TREND_TABLE = Analysis("spans", "Trend table", NoOptions, trend_table)

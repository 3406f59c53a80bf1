"""The trend factor, from the experience's average accident date to the future period's."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import prod

from pydantic import Field

from app.analyses.trend.subject import OpenTrend
from app.errors import InvalidInput
from app.frozen import Frozen
from app.result import Notice, Result, heading, notices_of, result_of, show, table_of_rows
from app.trend.timing import EARLIEST, LATEST, DatedBy, day_of, years_of

_FIRST, _LAST = date(EARLIEST, 1, 1), date(LATEST, 1, 1)
_MOST_YEARS = 50


class FactorRequest(Frozen):
    effective: date = Field(ge=_FIRST, le=_LAST)
    """The day from which policies are written at the new rates."""
    months_in_force: int = Field(default=12, ge=1, le=120)
    term_months: int = Field(default=12, ge=1, le=120)
    plan: str | None = None
    """The plan to carry forward. Without one, the factor runs from the series' own average date."""
    times: str | None = None
    """Another trend to multiply by, such as severity's with frequency's."""
    experience_date: date | None = Field(default=None, ge=_FIRST, le=_LAST)
    """The average accident date at which costs stand, in place of the one worked out."""


@dataclass(frozen=True)
class Standing:
    """The date at which costs stand, and why."""

    years: float
    dated_by: DatedBy
    reason: str
    notices: tuple[Notice, ...] = ()


def trend_factor(trends: Sequence[OpenTrend], standing: Standing, request: FactorRequest) -> Result:
    half_term, by_start = request.term_months / 24, standing.dated_by == "policy_start"
    start = standing.years + half_term * by_start
    written = years_of(request.effective) + request.months_in_force / 24
    years, annual = written + half_term - start, prod(1 + each.trend.selected for each in trends) - 1
    if abs(years) > _MOST_YEARS:
        raise InvalidInput(f"The trend would run for {abs(years):.0f} years.", "Check the dates.", field="effective")
    factor, first, last = (1 + annual) ** years, str(day_of(start)), str(day_of(written + half_term))
    half = f"Half of the {request.term_months}-month term later"
    steps = [("Experience: average policy start", str(day_of(standing.years)), standing.reason)] * by_start
    steps += [
        ("Experience: average accident date", first, half if by_start else standing.reason),
        (
            "Future: average policy start",
            str(day_of(written)),
            f"Written evenly for {request.months_in_force} months from {request.effective}",
        ),
        ("Future: average accident date", last, half),
        *((f"Trend: {each.name}", f"{each.trend.selected:+.2%}", _basis(each)) for each in trends),
        ("Trend factor", f"{factor:.4f}", f"{1 + annual:.5f} to the power {years:.3f}"),
    ]
    columns = [heading("step", "Step", "text"), heading("value", "Value", "text"), heading("how", "How", "text")]
    rows = [dict(zip(("step", "value", "how"), step, strict=True)) for step in steps]
    conclusion = f"{annual:+.2%} a year for {years:.2f} years, from {first} to {last}, gives a factor of {factor:.4f}."
    sources = " × ".join(f"'{each.name[:80]}' ({_basis(each)})" for each in trends)
    figures = {
        heading("factor", "Trend factor", "ratio"): factor,
        heading("annual_trend", "Annual trend", "change"): annual,
        heading("years", "Years", "ratio"): years,
        heading("experience_date", "From", "text"): first,
        heading("future_date", "To", "text"): last,
        heading("source", "Source", "text", shown=False): f"{annual:+.2%} a year from {first} to {last}: {sources}"[
            :500
        ],
    }
    tables = {"steps": table_of_rows("How it is worked out", columns, rows)}
    return result_of(conclusion, figures, tables, [*standing.notices, *_notices(trends, years)])


def _basis(subject: OpenTrend) -> str:
    trend = subject.trend
    fitted = f"{trend.description}, on {subject.history.span}"
    return fitted if trend.settings.selected is None else f"Selected. {fitted}: {show(trend.annual_trend, 'change')}"


def _notices(trends: Sequence[OpenTrend], years: float) -> list[Notice]:
    measures = [each.trend.origin.measure for each in trends]
    messages = {
        "part_of_the_trend": measures in (["frequency"], ["severity"])
        and f"This is the trend in {measures[0]} alone. Loss cost moves with frequency times severity.",
        "not_mix_adjusted": any(each.trend.origin.measure and not each.trend.series.mix for each in trends)
        and "A trend that is not adjusted for mix includes changes in the book, which a plan's tables also price.",
        "backwards": years < 0 and "The future period is before the experience.",
    }
    return notices_of(messages)

"""How a trend is fitted, and a stored trend."""

from typing import Annotated, Literal

from pydantic import Field

from app.frozen import Frozen
from app.trend.series import Series

Method = Literal["exponential", "linear", "simple", "holt", "holt_winters", "arima", "random_walk"]
METHODS: dict[Method, str] = {
    "exponential": "Exponential trend",
    "linear": "Linear trend",
    "simple": "Simple smoothing",
    "holt": "Holt's smoothing",
    "holt_winters": "Holt-Winters smoothing",
    "arima": "ARIMA",
    "random_walk": "Random walk",
}
_UpToOne = Annotated[int, Field(ge=0, le=1)]
_UpToTwo = Annotated[int, Field(ge=0, le=2)]
_UpToFive = Annotated[int, Field(ge=0, le=5)]


class TrendSettings(Frozen):
    method: Method = "exponential"
    weighted: bool = True
    """Whether a line weights each period by its exposure."""
    seasonal: bool | None = None
    """Whether a line, or the search for ARIMA orders, allows for seasons. Unless given: with three years of data."""
    order: tuple[_UpToFive, _UpToTwo, _UpToFive] | None = None
    """ARIMA's p, d and q. Chosen by AIC unless given."""
    seasonal_order: tuple[_UpToTwo, _UpToOne, _UpToTwo] | None = None
    horizon: int | None = Field(default=None, ge=1, le=120)
    """Periods to forecast. Two years unless given."""
    last: int | None = Field(default=None, ge=3, le=1200)
    """Fit only this many of the latest periods."""
    exclude: tuple[str, ...] | None = None
    """Periods to leave out, such as `2020-04`, `2020 Q2` or `2020`. An incomplete first or last one unless given."""
    selected: float | None = Field(default=None, gt=-0.9, le=5)
    """The annual trend to use in place of the fitted one: 0.05 for 5%."""


class Origin(Frozen):
    """Where a series came from. The dataset may since have gone."""

    dataset: str
    dataset_name: str
    date: str
    response: str
    exposure: str | None
    measure: str | None
    """`frequency`, `severity` or `pure_premium`, if the dataset's roles say."""
    models: tuple[str, ...] = ()
    """The names of those that adjust for mix."""

    @property
    def rate_name(self) -> str:
        if self.measure:
            return self.measure.replace("_", " ").capitalize()
        return f"{self.response} per {self.exposure}" if self.exposure else self.response


class Trend(Frozen):
    origin: Origin
    series: Series
    settings: TrendSettings
    fitted_as: TrendSettings
    """The settings with every automatic choice made."""
    description: str
    annual_trend: float

    @property
    def selected(self) -> float:
        return self.annual_trend if self.settings.selected is None else self.settings.selected

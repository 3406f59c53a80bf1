"""A rate for each month, quarter or year, from the rows of a dataset."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput, counted, listed
from app.frozen import Frozen
from app.glm.fitted import FittedModel
from app.glm.predict import predict
from app.result import Notice, show
from app.trend.timing import DatedBy, Timing

Period = Literal["month", "quarter", "year"]
PER_YEAR: dict[Period, int] = {"month": 12, "quarter": 4, "year": 1}
_MOST_PERIODS = 1200


class Series(Frozen):
    period: Period
    first: int
    """Periods since the year 0."""
    totals: tuple[float, ...]
    volumes: tuple[float, ...]
    """Zero in a gap."""
    mix: tuple[float, ...] | None = None
    """Each period's expected rate over the whole book's, with time held still."""
    incomplete: tuple[str, ...] = ()
    dated_by: DatedBy
    average_date: float
    """Weighted by volume, in years."""
    notices: tuple[Notice, ...] = ()

    @property
    def per_year(self) -> int:
        return PER_YEAR[self.period]

    def label(self, place: int) -> str:
        year, part = divmod(self.first + place, self.per_year)
        return {"month": f"{year}-{part + 1:02}", "quarter": f"{year} Q{part + 1}", "year": str(year)}[self.period]

    @property
    def labels(self) -> list[str]:
        return [self.label(place) for place in range(len(self.totals))]

    @property
    def raw_rates(self) -> Floats:
        volumes = np.array(self.volumes)
        return np.asarray(np.array(self.totals) / np.where(volumes > 0, volumes, np.nan))

    @property
    def rates(self) -> Floats:
        return np.asarray(self.raw_rates / np.array(self.mix or 1.0))


def build_series(
    data: Dataset,
    timing: Timing,
    response: str,
    exposure: str | None,
    period: Period | None,
    models: Sequence[FittedModel] = (),
) -> Series:
    """Without an exposure, each row counts as one. `models` multiply to the expected rate, which measures the mix."""
    natural: dict[int, Period] = {0: "quarter", 1: "month", 3: "quarter", 12: "year"}
    period = period or natural[timing.grain]
    months = 12 // PER_YEAR[period]
    if months < timing.grain:
        cause = f"There is only one date in each {natural[timing.grain]}."
        raise InvalidInput(cause, "Choose a longer period.", field="period")
    data.require_numbers(response, "response")
    if exposure:
        data.require_numbers(exposure, "exposure")
    total, volume = data.numbers(response), data.numbers(exposure) if exposure else np.ones(data.rows)
    usable = np.isfinite(timing.months + total + volume) & (volume > 0)
    if not usable.any():
        raise InvalidInput("No row has a date, a response and some exposure.", "Check the columns.", field="response")
    ordinal = (timing.months[usable] // months).astype(np.intp)
    place = ordinal - ordinal.min()
    if place.max() >= _MOST_PERIODS:
        cause = f"The dates span {place.max() + 1:,} {period}s, and the most is {_MOST_PERIODS:,}."
        raise InvalidInput(cause, "Choose a longer period, or filter out stray dates.", field="period")
    volumes, notices, mix = np.bincount(place, volume[usable]), [], None
    if not np.isfinite(totals := np.bincount(place, total[usable])).all() or not np.isfinite(volumes).all():
        raise InvalidInput("The totals are too large to add up.", "Check the columns.", field="response")
    if lost := int((~usable & ~((total == 0) & (volume == 0))).sum()):
        held = f"{show(float(np.nansum(total[~usable])), 'amount')} of {response}"
        message = f"Left out: {counted(lost, 'row')} with no date, {response} or {exposure or 'value'}, holding {held}."
        notices.append(Notice(code="left_out", message=message))
    if models:
        expected, notice = _expected_without_time(data, timing, models, usable)
        weight = np.where(np.isnan(expected), 0, volume[usable])
        cost, rated = np.bincount(place, np.nan_to_num(expected) * weight), np.bincount(place, weight)
        if ((rated < 0.9 * volumes) | ((cost <= 0) & (volumes > 0))).any():
            cause = "In some periods the model cannot rate a tenth of the exposure."
            raise InvalidInput(cause, "Use a model that was fitted on these policies.", field="models")
        mix = np.divide(cost, rated * cost.sum() / rated.sum(), out=np.ones(len(cost)), where=rated > 0).tolist()
        notices.append(notice)
    series = Series(
        period=period,
        first=int(ordinal.min()),
        totals=totals.tolist(),
        volumes=volumes.tolist(),
        mix=mix,
        dated_by=timing.dated_by,
        average_date=timing.average(volume, usable),
        notices=tuple(notices),
    )
    # Rows with no claims still show that a period was covered.
    within = (timing.months // months >= ordinal.min()) & (timing.months // months <= ordinal.max())
    ends = [] if months == timing.grain else _incomplete_ends(timing, within, months)
    return series.replace(incomplete=[series.labels[end] for end in ends])


def _incomplete_ends(timing: Timing, rows: Flags, months: int) -> list[int]:
    """The first or last period, if its dates cover clearly less of it than the other periods' do."""
    spans = pd.Series(timing.years[rows] * 12 / months).groupby(timing.months[rows] // months).agg(["min", "max"])
    covered = (spans["max"] - spans["min"]).to_numpy()
    return [end for end in (0, -1) if covered[end] < np.median(covered) - 0.08]


def _expected_without_time(
    data: Dataset, timing: Timing, models: Sequence[FittedModel], rows: Flags
) -> tuple[Floats, Notice]:
    """A model's own terms in time are held at one value, or dividing by it would remove the trend with the mix."""
    needed = {column: kind for model in models for column, kind in model.column_types.items()}
    used = list(dict.fromkeys(column for model in models for column in model.needed_columns))
    if absent := [column for column in used if data.types.get(column) != needed[column]]:
        cause = f"The model needs {listed(absent)}, which this dataset lacks."
        raise InvalidInput(cause, "Use a model that was fitted on these policies.", field="models")
    times = [column for column in used if timing.is_time(data, column)]
    dated = np.flatnonzero(rows)
    middle = np.full(data.rows, dated[np.argsort(timing.years[dated])[len(dated) // 2]])
    still = data.with_columns({column: data.series(column).take(middle) for column in times})
    message = (
        f"Adjusted for mix by the model, with {listed(times)} held still."
        if times
        else "Adjusted for mix by a model with no term in time, whose relativities may have absorbed some of the "
        "trend. Add the year to it as a control."
    )
    expected = np.prod([predict(model, still).rate for model in models], axis=0)
    return expected[rows], Notice(code="mix_adjusted", message=message)

"""Making trends, and looking after them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, ValidationError

from app import progress
from app.analyses.dataset.experience import MEASURES, measures_of, roles_to_set
from app.analyses.dataset.subject import Book
from app.analyses.trend.subject import OpenTrend
from app.errors import InvalidInput, invalid_fields
from app.services.datasets import open_dataset
from app.services.naming import Name, referred_to_by, unused_name
from app.services.workspace import Workspace
from app.store.models import ModelRecord
from app.store.trends import TrendRecord
from app.trend.history import History
from app.trend.methods import fit, settled
from app.trend.series import Period, Series, build_series
from app.trend.settings import Origin, Trend, TrendSettings
from app.trend.timing import DatedBy, timing_of

TRENDED_MEASURES = MEASURES[:3]


class TrendRequest(TrendSettings):
    name: Name | None = None
    dataset: str
    date: str | None = None
    """A column of dates or years. The dataset's date unless given."""
    dated_by: DatedBy | None = None
    """Whether the dates are those of accidents or of the start of cover. Judged from the column unless given."""
    measure: Literal["frequency", "severity", "pure_premium"] | None = None
    """Takes the response and exposure from the dataset's roles. Pure premium, or else frequency, unless given."""
    response: str | None = None
    """In place of `measure`: a column to add up in each period."""
    exposure: str | None = None
    """What to divide it by. The number of rows unless given."""
    period: Period | None = None
    """Quarters, or the dates' own spacing, unless given."""
    models: tuple[str, ...] = Field(default=(), max_length=2)
    """To adjust for mix: a model of this rate, or a frequency and a severity model."""


def create_trend(workspace: Workspace, request: TrendRequest) -> TrendRecord:
    with referred_to_by("dataset", "Give the id of an uploaded dataset."):
        book = open_dataset(workspace, request.dataset)
    date = request.date or next(iter(book.year_columns), None)
    if date is None:
        raise InvalidInput("A trend needs a column of dates or years.", "Choose one.", field="date")
    timing = timing_of(book.dataset, date, request.dated_by)
    response, exposure = _rate_columns(book, request)
    models = _mix_models(workspace, request, response, exposure)
    fitted = [workspace.models.fitted(each) for each in models]
    series = build_series(book.dataset, timing, response, exposure, request.period, fitted)
    roles = dict(book.roles)
    origin = Origin(
        dataset=request.dataset,
        dataset_name=book.name,
        date=date,
        response=response,
        exposure=exposure,
        measure=next(
            (each.name for each in TRENDED_MEASURES if (roles[each.total], roles[each.volume]) == (response, exposure)),
            None,
        ),
        models=tuple(f"{each.name}, version {each.version}" for each in models),
    )
    settings = TrendSettings(**{name: getattr(request, name) for name in TrendSettings.model_fields})
    return _store(workspace, _fitted(origin, series, settings), request.name or f"{origin.rate_name} trend")


def list_trends(workspace: Workspace) -> list[TrendRecord]:
    return workspace.trends.all()


def get_trend(workspace: Workspace, id: str) -> TrendRecord:
    return workspace.trends.get(id)


def open_trend(workspace: Workspace, id: str) -> OpenTrend:
    record = workspace.trends.get(id)
    return OpenTrend(id, record.name, record.trend)


def edit_trend(workspace: Workspace, id: str, changes: Mapping[str, Any]) -> TrendRecord:
    """Settings that are not named stay, except that ARIMA's orders go with the method."""
    trend = workspace.trends.get(id).trend
    dropped = {} if changes.get("method", "arima") == "arima" else {"order": None, "seasonal_order": None}
    try:
        settings = TrendSettings.model_validate(dict(trend.settings) | dropped | dict(changes))
    except ValidationError as error:
        raise invalid_fields(error) from None
    if settings.replace(selected=trend.settings.selected) == trend.settings:
        return workspace.trends.replace(id, trend.replace(settings=settings))
    return workspace.trends.replace(id, _fitted(trend.origin, trend.series, settings))


def rename_trend(workspace: Workspace, id: str, name: str) -> TrendRecord:
    return workspace.trends.rename(id, name)


def copy_trend(workspace: Workspace, id: str) -> TrendRecord:
    record = workspace.trends.get(id)
    return _store(workspace, record.trend, f"{record.name} (copy)")


def delete_trend(workspace: Workspace, id: str) -> None:
    workspace.trends.delete(id)


def _store(workspace: Workspace, trend: Trend, name: str) -> TrendRecord:
    return workspace.trends.add(trend, unused_name(name, (each.name for each in list_trends(workspace))))


def _fitted(origin: Origin, series: Series, settings: TrendSettings) -> Trend:
    history = History.of(series, settings)
    fitted_as = settled(history, settings)
    found = fit(history, fitted_as)
    progress.report(1, "Saving")
    return Trend(
        origin=origin,
        series=series,
        settings=settings,
        fitted_as=fitted_as,
        description=found.description,
        annual_trend=found.annual_trend,
    )


def _rate_columns(book: Book, request: TrendRequest) -> tuple[str, str | None]:
    if request.response and not request.measure:
        return request.response, request.exposure
    if request.response or request.exposure:
        raise InvalidInput("Give either a measure, or a response with its exposure.", field="response")
    name = request.measure or ("pure_premium" if book.roles.claim_amount else "frequency")
    measure = next(each for each in TRENDED_MEASURES if each.name == name)
    if measure not in measures_of(book.roles):
        raise InvalidInput(roles_to_set([measure], book.roles), "Or choose the columns.", field="measure")
    return getattr(book.roles, measure.total), getattr(book.roles, measure.volume)


def _mix_models(workspace: Workspace, request: TrendRequest, response: str, exposure: str | None) -> list[ModelRecord]:
    with referred_to_by("models", "Choose a fitted model."):
        models = [workspace.models.get(id) for id in request.models]
    above = Counter[str | None](each.spec.response for each in models)
    below = Counter(each.spec.exposure for each in models)
    if models and (above - below, below - above) != ({response: 1}, {exposure: 1}):
        raise InvalidInput(
            f"The mix must come from a model of {response} per {exposure or 'row'}.",
            "Choose such a model, or for pure premium a frequency and a severity model.",
            field="models",
        )
    return models

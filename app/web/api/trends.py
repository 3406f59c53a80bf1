from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from app.analyses.analysis import NoOptions
from app.analyses.trend.catalogue import TREND_ANALYSES
from app.analyses.trend.factor import FactorRequest
from app.analyses.trend.forecast import FORECAST
from app.result import Result
from app.services import trend_factors, trends
from app.services.analyses import analyse
from app.services.naming import Rename
from app.services.trends import TrendRequest
from app.services.workspace import Workspace
from app.store.plans import PlanRecord
from app.store.trends import TrendRecord
from app.trend.settings import TrendSettings
from app.web.api.analyses import add_analysis_routes
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.api.plans import Revision
from app.web.dependencies import Open

router = APIRouter(prefix="/trends", tags=["Trend"])

_TREND = {"dataset": "the id from POST /datasets/sample", "measure": "frequency", "period": "quarter"}


class FittedTrend(Result):
    id: str


def _reply(workspace: Workspace, record: TrendRecord) -> FittedTrend:
    return FittedTrend(id=record.id, **dict(analyse(trends.open_trend(workspace, record.id), FORECAST, NoOptions())))


@router.post("", status_code=201, response_model=FittedTrend, responses=ACCEPTED)
def create_trend(workspace: Open, run: NowOrLater, request: Annotated[TrendRequest, Body(examples=[_TREND])]) -> Any:
    """Builds a series from a dataset, fits it and stores both. The reply is its `/forecast`, with its id."""
    return run(lambda: _reply(workspace, trends.create_trend(workspace, request)))


@router.get("")
def list_trends(workspace: Open) -> list[TrendRecord]:
    return trends.list_trends(workspace)


@router.get("/{id}")
def get_trend(workspace: Open, id: str) -> TrendRecord:
    return trends.get_trend(workspace, id)


@router.patch("/{id}")
def rename_trend(workspace: Open, id: str, body: Rename) -> TrendRecord:
    return trends.rename_trend(workspace, id, body.name)


@router.post("/{id}/copy", status_code=201)
def copy_trend(workspace: Open, id: str) -> TrendRecord:
    return trends.copy_trend(workspace, id)


@router.delete("/{id}", status_code=204)
def delete_trend(workspace: Open, id: str) -> None:
    """A plan keeps any factor that came from it."""
    trends.delete_trend(workspace, id)


@router.post("/{id}/edits", response_model=FittedTrend, responses=ACCEPTED)
def edit_trend(workspace: Open, run: NowOrLater, id: str, changes: TrendSettings) -> Any:
    """Changes the settings that are named, and fits the stored series again."""
    return run(lambda: _reply(workspace, trends.edit_trend(workspace, id, changes.model_dump(exclude_unset=True))))


@router.get("/{id}/factor")
def trend_factor(workspace: Open, id: str, request: Annotated[FactorRequest, Query()]) -> Result:
    """The factor for a future policy period, with how it is worked out. Nothing is stored."""
    return trend_factors.work_out_factor(workspace, id, request)


@router.post("/{id}/apply")
def apply_factor(workspace: Open, id: str, request: FactorRequest, revision: Revision = None) -> PlanRecord:
    """Sets the plan's trend factor and records its source. A locked plan gets a new version."""
    return trend_factors.apply_factor(workspace, id, request, revision)


add_analysis_routes(router, TREND_ANALYSES, trends.open_trend)

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from app.result import Result
from app.services import plan_comparison
from app.services.plan_comparison import CompareOptions
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import Open
from app.web.downloads import Format, frame_as_file, result_as_file

router = APIRouter(prefix="/plans/{id}/compare", tags=["Plans"])


class CompareQuery(CompareOptions):
    format: Format = "json"
    table: str | None = Field(default=None, description="The table to download. CSV takes the first unless given.")


@router.get("", response_model=Result, responses=ACCEPTED)
def compare_plans(workspace: Open, run: NowOrLater, id: str, query: Annotated[CompareQuery, Query()]) -> Any:
    """Which plan is more accurate, on validation rows; who pays more and why, on all rows; and what a cap costs."""
    if query.format == "json":
        return run(lambda: plan_comparison.compare_plans(workspace, id, query))
    result = plan_comparison.compare_plans(workspace, id, query)
    return result_as_file(result, "Plan comparison", query.format, query.table)


@router.get("/premiums", response_class=StreamingResponse)
def compared_premiums(workspace: Open, id: str, options: Annotated[CompareOptions, Query()]) -> Response:
    """Each row's current, proposed and capped premium, as CSV."""
    return frame_as_file(plan_comparison.compared_premiums(workspace, id, options), "Compared premiums")

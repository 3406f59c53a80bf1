from typing import Annotated, Any

from fastapi import APIRouter, Query

from app.result import Result
from app.services import comparison
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import Open
from app.web.downloads import Format, result_as_file

router = APIRouter(prefix="/models", tags=["Models"])

_IDS = "Two to six ids, of which the first is the yardstick. FREQUENCY*SEVERITY is the product of two models."


@router.get("/compare", response_model=Result, responses=ACCEPTED)
def compare_models(
    workspace: Open,
    run: NowOrLater,
    model: Annotated[list[str], Query(description=_IDS)],
    column: Annotated[str | None, Query(description="The column whose relativities are overlaid.")] = None,
    format: Format = "json",
    table: str | None = None,
) -> Any:
    """Fit and validation figures, nested tests, relativities and double lift. What does not compare is null."""
    if format == "json":
        return run(lambda: comparison.compare_models(workspace, model, column))
    return result_as_file(comparison.compare_models(workspace, model, column), "Comparison", format, table)

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response, UploadFile

from app.analyses.plan.catalogue import PLAN_ANALYSES
from app.rating.adjustments import Adjustment
from app.result import Result
from app.services import departures, plan_building, plans, premium_plans
from app.services.naming import Rename
from app.services.plan_building import PlanRequest
from app.services.plans import Basis
from app.services.premium_plans import PremiumRequest
from app.store.models import ModelRecord
from app.store.plans import PlanRecord
from app.web.api.analyses import add_analysis_routes
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.api.scoring import QuotedRows, RowsToRate, scored_file_reply
from app.web.dependencies import MAX_UPLOAD_BYTES, Open

router = APIRouter(prefix="/plans", tags=["Plans"])

Revision = Annotated[
    int | None, Query(description="The revision that you last saw. 409 if the plan has changed since.")
]
_OVERRIDE = {
    "kind": "override",
    "table": "region",
    "relativities": {"Capital": 1.3},
    "reason": "Competitors charge less",
}
AdjustmentBody = Annotated[Adjustment, Body(examples=[_OVERRIDE, {"kind": "balance", "to": "current", "change": 0.05}])]
_PLAN = {"name": "Proposed", "models": ["the frequency model's id", "the severity model's id"], "balance": True}


@router.post("", status_code=201, response_model=PlanRecord, responses=ACCEPTED)
def create_plan(workspace: Open, run: NowOrLater, request: Annotated[PlanRequest, Body(examples=[_PLAN])]) -> Any:
    """The product of the models as a base rate and tables, unadjusted unless `balance` is true."""
    return run(lambda: plan_building.create_plan(workspace, request))


@router.post("/premiums", status_code=201)
def plan_from_premiums(workspace: Open, request: PremiumRequest) -> PlanRecord:
    """A dataset's premium column as a plan, for comparison only."""
    return premium_plans.plan_from_premiums(workspace, request)


@router.get("")
def list_plans(workspace: Open) -> list[PlanRecord]:
    return plans.list_plans(workspace)


@router.get("/{id}")
def get_plan(workspace: Open, id: str) -> PlanRecord:
    """The plan as it was built, and its adjustments. `/tables` has the selected relativities."""
    return plans.get_plan(workspace, id)


@router.patch("/{id}")
def rename_plan(workspace: Open, id: str, body: Rename) -> PlanRecord:
    return plans.rename_plan(workspace, id, body.name)


@router.post("/{id}/copy", status_code=201)
def copy_plan(workspace: Open, id: str) -> PlanRecord:
    return plans.copy_plan(workspace, id)


@router.delete("/{id}", status_code=204)
def delete_plan(workspace: Open, id: str, cascade: bool = False) -> None:
    """Answers 409 if it is locked or is another plan's current plan, unless `cascade` is true."""
    plans.delete_plan(workspace, id, cascade=cascade)


@router.put("/{id}/basis")
def set_basis(workspace: Open, id: str, basis: Basis, revision: Revision = None) -> PlanRecord:
    """The book on which totals are worked out, and the current plan."""
    return plans.set_basis(workspace, id, basis, revision)


@router.post("/{id}/edits")
def adjust_plan(workspace: Open, id: str, adjustment: AdjustmentBody, revision: Revision = None) -> PlanRecord:
    """Adds an adjustment. If the plan is locked, the reply is its next version, with a new id."""
    return plans.adjust_plan(workspace, id, adjustment, revision)


@router.post("/{id}/edits/preview")
def preview_adjustment(workspace: Open, id: str, adjustment: AdjustmentBody) -> Result:
    """What the adjustment would do to the book. Nothing is stored."""
    return plans.preview_adjustment(workspace, id, adjustment)


@router.post("/{id}/undo")
def undo_adjustment(workspace: Open, id: str, revision: Revision = None) -> PlanRecord:
    return plans.undo_adjustment(workspace, id, revision)


@router.post("/{id}/lock")
def lock_plan(workspace: Open, id: str, revision: Revision = None) -> PlanRecord:
    """From now on this id's prices never change."""
    return plans.lock_plan(workspace, id, revision)


@router.post("/{id}/departures", status_code=201, response_model=ModelRecord, responses=ACCEPTED)
def fit_departures(workspace: Open, run: NowOrLater, id: str) -> Any:
    """A lasso model with this plan's rates as its offset, which departs from them only where the data insist."""
    return run(lambda: departures.fit_departures(workspace, id))


@router.post("/{id}/quote", response_model=QuotedRows, response_model_exclude_none=True)
def quote(workspace: Open, id: str, body: RowsToRate, explain: bool = False) -> Any:
    """Each row's premium per unit of exposure as `rate`. With `explain`, also its `build_up`, factor by factor."""
    return {"rows": plans.quote(workspace, id, body.rows, explain=explain)}


@router.post("/{id}/score", response_class=Response, max_body_size=MAX_UPLOAD_BYTES)
def score_file(workspace: Open, id: str, file: UploadFile) -> Response:
    """The file as CSV, with `rate`, `expected`, `error` and `note` added."""
    return scored_file_reply(workspace, plans.plan_rater(workspace, id), file)


add_analysis_routes(router, PLAN_ANALYSES, plans.open_plan)

from typing import Annotated, Any

from fastapi import APIRouter, Body

from app.data.preparation.history import History
from app.result import Result
from app.services import datasets, preparation
from app.services.preparation import Recipe, Replay, StepWanted
from app.store.datasets import DatasetRecord
from app.store.openings import Opening
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import Open

router = APIRouter(prefix="/datasets/{id}", tags=["Preparation"])

_EXAMPLE = {
    "steps": [{"kind": "filter", "conditions": [{"column": "year", "op": ">", "value": 2021}]}, {"kind": "split"}]
}
RecipeBody = Annotated[Recipe, Body(examples=[_EXAMPLE])]


@router.post("/prepare", status_code=201, response_model=DatasetRecord, responses=ACCEPTED)
def prepare(workspace: Open, run: NowOrLater, id: str, recipe: RecipeBody) -> Any:
    """Runs the steps in order, and stores what they make as a new dataset."""
    return run(lambda: preparation.prepare(workspace, id, recipe))


@router.post("/prepare/preview", response_model=Result, responses=ACCEPTED)
def preview_steps(workspace: Open, run: NowOrLater, id: str, recipe: RecipeBody) -> Any:
    """The last step's report and the first rows after it. Nothing is stored."""
    return run(lambda: preparation.preview_steps(workspace, id, recipe.steps))


@router.post("/prepare/suggest", response_model=dict[str, Any], responses=ACCEPTED)
def suggest_step(
    workspace: Open, run: NowOrLater, id: str, wanted: Annotated[StepWanted, Body(examples=[{"kind": "cap"}])]
) -> Any:
    """A step with the settings that its form opens with, such as a join's keys or a cap, to send to `/prepare`."""
    return run(lambda: preparation.suggest_step(workspace, id, wanted))


@router.post("/replay", status_code=201, response_model=DatasetRecord, responses=ACCEPTED)
def replay(workspace: Open, run: NowOrLater, id: str, request: Replay) -> Any:
    """Runs another dataset's steps on this one, such as last year's on this year's extract."""
    return run(lambda: preparation.replay(workspace, id, request))


@router.get("/history")
def history(workspace: Open, id: str) -> History:
    """Every step since the file was read, each with its report."""
    return preparation.history_of(workspace, id)


@router.get("/openings")
def list_openings(workspace: Open, id: str) -> list[Opening]:
    """Each time that the test rows were opened."""
    return datasets.list_openings(workspace, id)

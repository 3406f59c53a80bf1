from typing import Annotated, Any

from fastapi import APIRouter, Body

from app.glm.edits import Edit
from app.result import Result
from app.services import versions
from app.services.naming import NewNote
from app.store.models import ModelRecord
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import Open

router = APIRouter(prefix="/models/{id}", tags=["Versions"])

_EXAMPLE = {"kind": "group", "term": "region", "levels": ["East", "West"], "note": "No real difference"}


@router.post("/edits", status_code=201, response_model=ModelRecord, responses=ACCEPTED)
def edit_model(workspace: Open, run: NowOrLater, id: str, edit: Annotated[Edit, Body(examples=[_EXAMPLE])]) -> Any:
    """Refits with one change, as the model's next version, which has an id of its own."""
    return run(lambda: versions.edit_model(workspace, id, edit))


@router.post("/undo", status_code=201)
def undo(workspace: Open, id: str) -> ModelRecord:
    """A new version without this one's edit."""
    return versions.undo(workspace, id)


@router.post("/restore", status_code=201)
def restore(workspace: Open, id: str) -> ModelRecord:
    """A new version that equals this one."""
    return versions.restore(workspace, id)


@router.get("/versions")
def list_versions(workspace: Open, id: str) -> list[ModelRecord]:
    return versions.list_versions(workspace, id)


@router.put("/note")
def set_note(workspace: Open, id: str, body: NewNote) -> ModelRecord:
    return versions.set_note(workspace, id, body.note)


@router.get("/figures")
def key_figures(workspace: Open, id: str) -> Result:
    """Deviance, AIC, validation deviance and Gini, each with its change from the version before, and the test."""
    return versions.figures_of(workspace, id)

from typing import Any

from fastapi import APIRouter

from app.glm.spec import ModelSpec
from app.services import suggesting
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import Open

router = APIRouter(prefix="/models", tags=["Models"])


@router.post("/suggest", status_code=201, response_model=suggesting.SuggestedModel, responses=ACCEPTED)
def suggest_model(workspace: Open, run: NowOrLater, spec: ModelSpec) -> Any:
    """Chooses terms on the training rows and fits them, with reasons. Any `terms` or `penalty` given is ignored."""
    return run(lambda: suggesting.suggest_model(workspace, spec))

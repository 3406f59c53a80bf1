from typing import Any

from fastapi import APIRouter

from app.analyses.model.zones.study import ZoneOptions
from app.services.zones import adopt_zones
from app.store.models import ModelRecord
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import Open

router = APIRouter(prefix="/models/{id}", tags=["Models"])


@router.post("/zones", status_code=201, response_model=ModelRecord, responses=ACCEPTED)
def add_zones(workspace: Open, run: NowOrLater, id: str, options: ZoneOptions) -> Any:
    """Saves the zones as a step on a new dataset with the same split, and fits a new model that has them as a term."""
    return run(lambda: adopt_zones(workspace, id, options))

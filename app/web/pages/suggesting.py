"""Why a suggested model has the terms that it has."""

from fastapi import APIRouter, Response

from app.errors import NotFound
from app.glm.search.choices import VERDICTS
from app.services import suggesting
from app.web.dependencies import Open
from app.web.pages.models import model_frame
from app.web.pages.templating import page

router = APIRouter(prefix="/models/{id}")


@router.get("/reasons")
def reasons(workspace: Open, id: str) -> Response:
    if not (suggested := suggesting.suggested_version(workspace, id)):
        raise NotFound("This model was not suggested, so it has no reasons.", "See its versions instead.")
    said = {
        verdict: [each.removeprefix(f"{verb} ") for each in suggested.changes if each.startswith(verb)]
        for verdict, verb in VERDICTS.items()
    }
    return page("models/reasons.html", **model_frame(workspace, suggested.id, "reasons"), title="Reasons", said=said)

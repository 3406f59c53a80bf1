"""A model's Zones tab, and its button."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from app.analyses.model.catalogue import MODEL_ANALYSES
from app.analyses.model.zones.analysis import ZONES
from app.analyses.model.zones.study import ZoneOptions
from app.services.zones import adopt_zones
from app.web.dependencies import Open
from app.web.pages.analyses import view_of
from app.web.pages.forms import Form, parse
from app.web.pages.models import model_frame
from app.web.pages.templating import go_to, page
from app.web.pages.waiting import patiently

router = APIRouter(prefix="/models/{id}")


@router.get("/zones")
def zones_page(workspace: Open, request: Request, id: str) -> Response:
    frame = model_frame(workspace, id, ZONES)
    given = {name: value for name, value in request.query_params.items() if name in ZoneOptions.model_fields}
    url, template = f"/models/{id}", "models/zones.html"
    view = view_of(workspace, MODEL_ANALYSES, ZONES, frame["subject"], url, given, template, given=given)
    return page("models/analysis.html", **frame, view=view, title=ZONES.title)


@router.post("/zones")
def add_zones(workspace: Open, id: str, form: Form) -> Response:
    options: ZoneOptions = parse(ZoneOptions, form)

    def work() -> Response:
        record = adopt_zones(workspace, id, options)
        return go_to(f"/models/{record.id}/relativities?{urlencode({'term': record.spec.terms[-1].title})}")

    return patiently(workspace, work)

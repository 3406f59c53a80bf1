from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.analyses.analysis import Analysis, find
from app.analyses.challenger.catalogue import CHALLENGER_ANALYSES
from app.challengers.options import KIND_NAMES
from app.services import challengers, comparison, datasets, models, products
from app.services.challengers import NewChallenger
from app.services.workspace import Workspace
from app.web.dependencies import Open
from app.web.pages.analyses import Tab, tabs_of, view_of
from app.web.pages.forms import Form, parse
from app.web.pages.models import model_frame
from app.web.pages.templating import go_to, page
from app.web.pages.waiting import patiently

router = APIRouter()


@router.get("/models/{id}/challenge")
def challenge_page(workspace: Open, id: str) -> Response:
    frame = model_frame(workspace, id, "challenge")
    made = challengers.list_challengers(workspace, frame["dataset"].id)
    rivals = [each for each in made if each.response == frame["model"].spec.response]
    pairs = {id: comparison.label_of(*pair) for id, pair in products.rivals_of(workspace, frame["model"].spec).items()}
    return page("challengers/new.html", **frame, title="Challenge", kinds=KIND_NAMES, challengers=rivals, pairs=pairs)


@router.post("/challengers")
def challenge(workspace: Open, form: Form) -> Response:
    wanted: NewChallenger = parse(NewChallenger, form)

    def work() -> Response:
        challenger = challengers.create_challenger(workspace, wanted)
        newest_product = list(products.rivals_of(workspace, models.get_model(workspace, wanted.model).spec))[:1]
        return go_to(f"/models/compare?{urlencode({'model': [wanted.model, challenger.id, *newest_product]}, True)}")

    return patiently(workspace, work)


@router.get("/challengers/{id}")
def challenger_home(workspace: Open, id: str) -> Response:
    return RedirectResponse(f"/challengers/{challengers.get_challenger(workspace, id).id}/growth")


@router.get("/challengers/{id}/delete")
def confirm_deletion(workspace: Open, id: str) -> Response:
    name, url = challengers.get_challenger(workspace, id).name, f"/challengers/{id}"
    return page("delete.html", section="models", noun="challenger", name=name, url=url, dependents=[])


@router.post("/challengers/{id}/delete")
def delete(workspace: Open, id: str) -> Response:
    challengers.delete_challenger(workspace, id)
    return go_to("/models")


@router.get("/challengers/{id}/score")
def score_page(workspace: Open, id: str) -> Response:
    rater = challengers.challenger_rater(workspace, id)
    return page("challengers/score.html", **_frame(workspace, id, None), rater=rater)


@router.get("/challengers/{id}/{name}")
def analysis_page(workspace: Open, request: Request, id: str, name: str) -> Response:
    analysis = find(CHALLENGER_ANALYSES, name)
    frame = _frame(workspace, id, analysis)
    url = f"/challengers/{id}"
    view = view_of(workspace, CHALLENGER_ANALYSES, analysis, frame["subject"], url, request.query_params)
    return page("challengers/analysis.html", **frame, view=view)


def _frame(workspace: Workspace, id: str, analysis: Analysis[Any] | None) -> dict[str, Any]:
    record, subject = challengers.get_challenger(workspace, id), challengers.open_challenger(workspace, id)
    url = f"/challengers/{id}"
    return {
        "challenger": record,
        "subject": subject,
        "kind": KIND_NAMES[record.options.kind],
        "dataset": datasets.get_dataset(workspace, record.dataset),
        "glm": comparison.comparable(workspace).get(record.model),
        "title": analysis.title if analysis else "Score",
        "tabs": [*tabs_of(CHALLENGER_ANALYSES, subject, url, analysis), Tab("Score", f"{url}/score", not analysis)],
    }

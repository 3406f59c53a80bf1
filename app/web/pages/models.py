import json
import shlex
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.analyses.analysis import Analysis, find
from app.analyses.model.catalogue import MODEL_ANALYSES
from app.analyses.model.subject import ModelOnData
from app.services import challengers, datasets, models, versions
from app.services.naming import Reason, Rename
from app.services.workspace import Workspace
from app.web.dependencies import Open
from app.web.pages.analyses import Tab, tabs_of, view_of
from app.web.pages.forms import Form, parse
from app.web.pages.templating import fragment, go_to, page
from app.web.pages.waiting import panel

router = APIRouter(prefix="/models")

_OWN_TABS = {"challenge": "Challenge", "score": "Score", "spec": "Spec"}


def model_frame(workspace: Workspace, id: str, current: Analysis[ModelOnData] | str) -> dict[str, Any]:
    """What the heading and tabs of every model page need."""
    record, subject, url = models.get_model(workspace, id), models.open_model(workspace, id), f"/models/{id}"
    tabs = tabs_of(MODEL_ANALYSES, subject, url, None if isinstance(current, str) else current)
    own = {"versions": "Versions"} | ({"finish": "Finish"} if subject.dataset.split else {}) | _OWN_TABS
    tabs += [Tab(title, f"{url}/{name}", name == current) for name, title in own.items()]
    dataset = datasets.get_dataset(workspace, record.spec.dataset)
    figures = panel(workspace, lambda: fragment("models/figures.html", result=versions.figures_of(workspace, id)))
    latest = models.last_version(workspace, id)
    return {"model": record, "subject": subject, "dataset": dataset, "tabs": tabs, "figures": figures, "latest": latest}


@router.get("")
def list_models(workspace: Open) -> Response:
    by_id = {dataset.id: dataset for dataset in datasets.list_datasets(workspace)}
    rivals = challengers.list_challengers(workspace)
    return page("models/list.html", models=models.list_models(workspace), datasets=by_id, challengers=rivals)


@router.get("/{id}")
def model_home(workspace: Open, id: str) -> Response:
    return RedirectResponse(f"/models/{models.get_model(workspace, id).id}/relativities")


@router.get("/{id}/finish")
def finish_page(workspace: Open, id: str) -> Response:
    frame = model_frame(workspace, id, "finish")
    return page(
        "models/finish.html", **frame, title="Finish", openings=datasets.list_openings(workspace, frame["dataset"].id)
    )


@router.post("/{id}/openings")
def open_test_rows(workspace: Open, id: str, form: Form) -> Response:
    body: Reason = parse(Reason, form)
    models.open_test_rows(workspace, id, body.reason)
    return go_to(f"/models/{id}/lift?rows=test")


@router.post("/{id}/rename")
def rename(workspace: Open, id: str, form: Form) -> Response:
    body: Rename = parse(Rename, form)
    models.rename_model(workspace, id, body.name)
    return Response(status_code=204, headers={"HX-Refresh": "true"})


@router.post("/{id}/copy")
def copy(workspace: Open, id: str) -> Response:
    return go_to(f"/models/{models.copy_model(workspace, id).id}/relativities")


@router.get("/{id}/delete")
def confirm_deletion(workspace: Open, id: str) -> Response:
    name = models.get_model(workspace, id).name
    return page(
        "delete.html",
        section="models",
        noun="model and all its versions",
        name=name,
        url=f"/models/{id}",
        dependents=models.dependents_of_model(workspace, id),
    )


@router.post("/{id}/delete")
def delete(workspace: Open, id: str, form: Form) -> Response:
    models.delete_model(workspace, id, cascade="cascade" in form)
    return go_to("/models")


@router.get("/{id}/spec")
def spec_page(workspace: Open, request: Request, id: str) -> Response:
    frame = model_frame(workspace, id, "spec")
    spec = frame["model"].spec.model_dump(mode="json", exclude_none=True)
    body = shlex.quote(json.dumps(spec, ensure_ascii=False))
    address = shlex.quote(f"{request.base_url}api/v1/models")
    curl = f"curl {address} \\\n  -H 'Content-Type: application/json' \\\n  -d {body}"
    return page(
        "models/spec.html", **frame, title="Spec", spec=json.dumps(spec, indent=2, ensure_ascii=False), curl=curl
    )


@router.get("/{id}/score")
def score_page(workspace: Open, id: str) -> Response:
    rater = models.model_rater(workspace, id)
    wanted = [rater.wants(name) for name in rater.needed]
    return page("models/score.html", **model_frame(workspace, id, "score"), title="Score", wanted=wanted)


@router.get("/{id}/{name}")
def analysis_page(workspace: Open, request: Request, id: str, name: str) -> Response:
    analysis = find(MODEL_ANALYSES, name)
    frame = model_frame(workspace, id, analysis)
    view = view_of(workspace, MODEL_ANALYSES, analysis, frame["subject"], f"/models/{id}", request.query_params)
    return page("models/analysis.html", **frame, view=view, title=analysis.title)

import json
import shlex
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.analyses.analysis import Analysis, find
from app.analyses.model.catalogue import MODEL_ANALYSES
from app.analyses.model.subject import ModelOnData
from app.services import challengers, datasets, models, products, suggesting, versions
from app.services.access import LOCAL_USER
from app.services.naming import Reason
from app.services.plan_books import is_severity_of
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.models import ModelRecord
from app.web.dependencies import Open
from app.web.guard import current_caller
from app.web.pages.analyses import Tab, tabs_of, tabs_under, view_of
from app.web.pages.forms import Form, parse
from app.web.pages.managing import Managed
from app.web.pages.templating import fragment, go_to, page
from app.web.pages.waiting import panel

router = APIRouter(prefix="/models")
MANAGED = Managed(
    "/models",
    "models",
    "model and all its versions",
    models.get_model,
    models.rename_model,
    models.copy_model,
    models.dependents_of_model,
    models.delete_model,
)

_OWN_TABS = {"challenge": "Challenge", "versions": "Versions"}


def model_frame(workspace: Workspace, id: str, current: Analysis[ModelOnData] | str) -> dict[str, Any]:
    """What the heading and tabs of every model page need."""
    record, subject, url = models.get_model(workspace, id), models.open_model(workspace, id), f"/models/{id}"
    tabs = tabs_of(MODEL_ANALYSES, subject, url, None if isinstance(current, str) else current)
    own = _OWN_TABS | ({"reasons": "Reasons"} if suggesting.suggested_version(workspace, id) else {})
    tabs += tabs_under(url, own, current)
    uses = {"score": "Score", "spec": "Spec"} | ({"finish": "Test and finish"} if subject.dataset.split else {})
    pills = tabs_under(url, uses, current) if current in tuple(uses) else []
    tabs.append(Tab("Use", f"{url}/score", bool(pills)))
    dataset = datasets.get_dataset(workspace, record.spec.dataset)
    figures = panel(workspace, lambda: fragment("models/figures.html", result=versions.figures_of(workspace, id)))
    latest = models.last_version(workspace, id)
    return {
        "model": record,
        "subject": subject,
        "dataset": dataset,
        "tabs": tabs,
        "figures": figures,
        "latest": latest,
        "pills": pills,
        "lacks_severity": lacks_severity(workspace, record, dataset),
    }


def lacks_severity(workspace: Workspace, model: ModelRecord, dataset: DatasetRecord) -> bool:
    """Whether it is a frequency model whose plan would have no severity model to multiply it by."""
    spec, roles = model.spec, dataset.roles
    if not (spec.link_name == "log" and spec.response == roles.claim_count and roles.claim_amount):
        return False
    severities = [each for each in models.list_models(workspace) if is_severity_of(spec, each.spec)]
    return not products.products_among(workspace, [model, *severities])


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
        "models/finish.html",
        **frame,
        title="Test and finish",
        openings=datasets.list_openings(workspace, frame["dataset"].id),
    )


@router.post("/{id}/openings")
def open_test_rows(workspace: Open, id: str, form: Form) -> Response:
    body: Reason = parse(Reason, form)
    models.open_test_rows(workspace, id, body.reason)
    return go_to(f"/models/{id}/lift?rows=test")


@router.get("/{id}/spec")
def spec_page(workspace: Open, request: Request, id: str) -> Response:
    frame = model_frame(workspace, id, "spec")
    spec = frame["model"].spec.model_dump(mode="json", exclude_none=True)
    body = shlex.quote(json.dumps(spec, ensure_ascii=False))
    address = shlex.quote(f"{request.base_url}api/v1/models")
    token = [] if current_caller.get() == LOCAL_USER else ['-H "Authorization: Bearer $TOKEN"']
    curl = " \\\n  ".join([f"curl {address}", *token, "-H 'Content-Type: application/json'", f"-d {body}"])
    return page(
        "models/spec.html", **frame, title="Spec", spec=json.dumps(spec, indent=2, ensure_ascii=False), curl=curl
    )


@router.get("/{id}/score")
def score_page(workspace: Open, id: str) -> Response:
    rater = models.model_rater(workspace, id)
    return page("models/score.html", **model_frame(workspace, id, "score"), title="Score", rater=rater)


@router.get("/{id}/{name}")
def analysis_page(workspace: Open, request: Request, id: str, name: str) -> Response:
    analysis = find(MODEL_ANALYSES, name)
    frame = model_frame(workspace, id, analysis)
    view = view_of(workspace, MODEL_ANALYSES, analysis, frame["subject"], f"/models/{id}", request.query_params)
    return page("models/analysis.html", **frame, view=view, title=analysis.title)

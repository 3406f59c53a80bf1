from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.analyses.analysis import Analysis, find
from app.analyses.dataset.catalogue import DATASET_ANALYSES
from app.analyses.dataset.preview import PREVIEW
from app.analyses.dataset.subject import Book
from app.data.roles import Roles
from app.glm.proposal import possible_goals
from app.services import datasets, preparation
from app.services.workspace import Workspace
from app.web.dependencies import Open
from app.web.pages.analyses import tabs_of, tabs_under, view_of
from app.web.pages.forms import Form, parse
from app.web.pages.managing import Managed
from app.web.pages.templating import go_to, page
from app.web.pages.waiting import patiently

router = APIRouter(prefix="/datasets")
MANAGED = Managed(
    "/datasets",
    "data",
    "dataset",
    datasets.get_dataset,
    datasets.rename_dataset,
    datasets.copy_dataset,
    datasets.dependents_of_dataset,
    datasets.delete_dataset,
)


def dataset_frame(workspace: Workspace, id: str, current: Analysis[Book] | str) -> dict[str, Any]:
    """What the heading and tabs of every dataset page need. `current` is an analysis, or the last word of a URL."""
    record, book, url = datasets.get_dataset(workspace, id), datasets.open_dataset(workspace, id), f"/datasets/{id}"
    tabs = tabs_of(DATASET_ANALYSES, book, url, None if isinstance(current, str) else current)
    own = {
        "reading": "Reading" if record.read_with else "",
        "prepare": "Prepare",
        "history": "History" * bool(record.steps),
    }
    tabs += [tab for tab in tabs_under(url, own, current) if tab.title]
    return {"dataset": record, "book": book, "tabs": tabs}


@router.get("")
def list_datasets(workspace: Open) -> Response:
    every = datasets.list_datasets(workspace)
    return page(
        "datasets/list.html", datasets=every, names={each.id: each.name for each in every}, limits=workspace.settings
    )


@router.get("/{id}")
def dataset_home(workspace: Open, id: str) -> Response:
    return RedirectResponse(f"/datasets/{datasets.get_dataset(workspace, id).id}/preview")


@router.post("/{id}/roles")
def confirm_roles(workspace: Open, id: str, form: Form) -> Response:
    wants_split = form.pop("hold_out", None)
    record = datasets.confirm_roles(workspace, id, parse(Roles, form))
    if not possible_goals(record.roles):
        return go_to(f"/datasets/{id}/prepare?add=join_claims")

    def work() -> Response:
        ready = preparation.split_by_default(workspace, id) if wants_split else record
        return go_to(f"/models/new?dataset={ready.id}")

    return patiently(workspace, work)


@router.get("/{id}/{name}")
def analysis_page(workspace: Open, request: Request, id: str, name: str) -> Response:
    analysis = find(DATASET_ANALYSES, name)
    frame = dataset_frame(workspace, id, analysis)
    view = view_of(workspace, DATASET_ANALYSES, analysis, frame["book"], f"/datasets/{id}", request.query_params)
    if analysis is not PREVIEW:
        return page("datasets/analysis.html", **frame, view=view, title=analysis.title)
    policies = preparation.likely_policies(workspace, frame["dataset"])
    return page(
        "datasets/overview.html",
        **frame,
        view=view,
        title=analysis.title,
        role_fields=Roles.model_fields,
        policies=policies,
        wants_to_fit="before" in request.query_params,
    )

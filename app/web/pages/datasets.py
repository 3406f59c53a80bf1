from typing import Any

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import RedirectResponse

from app.analyses.analysis import Analysis, find
from app.analyses.dataset.catalogue import DATASET_ANALYSES
from app.analyses.dataset.subject import Book
from app.data.roles import Roles
from app.glm.proposal import possible_goals
from app.services import datasets
from app.services.naming import Rename
from app.services.workspace import Workspace
from app.web.dependencies import MAX_UPLOAD_BYTES, Open
from app.web.pages.analyses import tabs_of, view_of
from app.web.pages.forms import Form, parse
from app.web.pages.templating import go_to, page
from app.web.pages.waiting import patiently

router = APIRouter(prefix="/datasets")


def dataset_frame(workspace: Workspace, id: str, current: Analysis[Book] | None = None) -> dict[str, Any]:
    """What the heading and tabs of every dataset page need."""
    book = datasets.open_dataset(workspace, id)
    tabs = tabs_of(DATASET_ANALYSES, book, f"/datasets/{id}", current)
    return {"dataset": datasets.get_dataset(workspace, id), "book": book, "tabs": tabs}


@router.get("")
def list_datasets(workspace: Open) -> Response:
    return page("datasets/list.html", datasets=datasets.list_datasets(workspace), limits=workspace.settings)


@router.post("", max_body_size=MAX_UPLOAD_BYTES)
def upload(workspace: Open, file: UploadFile) -> Response:
    read = datasets.receive_file(workspace, file.file, file.filename or "")
    return patiently(workspace, lambda: go_to(f"/datasets/{read().id}/preview"))


@router.post("/sample")
def open_sample(workspace: Open) -> Response:
    return go_to(f"/datasets/{datasets.open_sample(workspace).id}/preview")


@router.get("/{id}")
def dataset_home(workspace: Open, id: str) -> Response:
    return RedirectResponse(f"/datasets/{datasets.get_dataset(workspace, id).id}/preview")


@router.post("/{id}/roles")
def confirm_roles(workspace: Open, id: str, form: Form) -> Response:
    record = datasets.confirm_roles(workspace, id, parse(Roles, form))
    return go_to(f"/models/new?dataset={id}" if possible_goals(record.roles) else f"/datasets/{id}/preview")


@router.post("/{id}/rename")
def rename(workspace: Open, id: str, form: Form) -> Response:
    body: Rename = parse(Rename, form)
    datasets.rename_dataset(workspace, id, body.name)
    return Response(status_code=204, headers={"HX-Refresh": "true"})


@router.post("/{id}/copy")
def copy(workspace: Open, id: str) -> Response:
    return go_to(f"/datasets/{datasets.copy_dataset(workspace, id).id}/preview")


@router.get("/{id}/delete")
def confirm_deletion(workspace: Open, id: str) -> Response:
    name, dependents = datasets.get_dataset(workspace, id).name, datasets.dependents_of_dataset(workspace, id)
    return page("delete.html", section="data", noun="dataset", name=name, url=f"/datasets/{id}", dependents=dependents)


@router.post("/{id}/delete")
def delete(workspace: Open, id: str, form: Form) -> Response:
    datasets.delete_dataset(workspace, id, cascade="cascade" in form)
    return go_to("/datasets")


@router.get("/{id}/{name}")
def analysis_page(workspace: Open, request: Request, id: str, name: str) -> Response:
    analysis = find(DATASET_ANALYSES, name)
    frame = dataset_frame(workspace, id, analysis)
    view = view_of(workspace, DATASET_ANALYSES, analysis, frame["book"], f"/datasets/{id}", request.query_params)
    template = "datasets/overview.html" if name == "preview" else "datasets/analysis.html"
    return page(template, **frame, view=view, title=analysis.title, role_fields=Roles.model_fields)

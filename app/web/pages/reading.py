from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Response, UploadFile

from app.data.reading.options import ReadOptions
from app.services import datasets, reading
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.web.dependencies import MAX_UPLOAD_BYTES, Open
from app.web.pages.datasets import dataset_frame
from app.web.pages.forms import Form, parse, rows_of
from app.web.pages.templating import go_to, page
from app.web.pages.waiting import patiently

router = APIRouter(prefix="/datasets")


@router.post("", max_body_size=MAX_UPLOAD_BYTES)
def upload(workspace: Open, file: UploadFile, prepare: str = "", add: str = "") -> Response:
    """`prepare` is a dataset whose new step, of the kind `add`, is waiting for this file."""
    read = reading.receive_or_hold(workspace, file.file, file.filename or "")
    step = prepare and f"/datasets/{datasets.get_dataset(workspace, prepare).id}/prepare?{urlencode({'add': add})}"
    return patiently(workspace, lambda: _next_page(workspace, read(), step))


@router.post("/sample")
def open_sample(workspace: Open) -> Response:
    return go_to(f"/datasets/{reading.open_sample(workspace).id}/preview")


@router.get("/refused/{id}")
def refused_file(workspace: Open, id: str) -> Response:
    return page("datasets/refused.html", id=id, upload=reading.held_file(workspace, id))


@router.post("/refused/{id}")
def mend(workspace: Open, id: str, form: Form) -> Response:
    options = _all_options(form)
    return patiently(workspace, lambda: _next_page(workspace, reading.mend(workspace, id, options)))


@router.get("/{id}/reading")
def how_read(workspace: Open, id: str) -> Response:
    frame = dataset_frame(workspace, id, "reading")
    return page("datasets/reading.html", **frame, title="Reading", upload=reading.how_read(workspace, id))


@router.post("/{id}/reading")
def read_again(workspace: Open, id: str, form: Form) -> Response:
    options = _all_options(form)
    return patiently(workspace, lambda: go_to(f"/datasets/{reading.read_again(workspace, id, options).id}/reading"))


@router.post("/{id}/reading/answer")
def answer(workspace: Open, id: str, form: Form) -> Response:
    changes: ReadOptions = parse(ReadOptions, form)
    return patiently(workspace, lambda: _next_page(workspace, reading.read_again(workspace, id, changes)))


def _all_options(form: dict[str, Any]) -> ReadOptions:
    """An empty field is to be worked out again."""
    types = {str(row.get("name")): row["type"] for row in rows_of(form, "columns").values() if "type" in row}
    return parse(ReadOptions, dict.fromkeys(ReadOptions.model_fields) | form | {"types": types})


def _next_page(workspace: Workspace, outcome: DatasetRecord | str, waiting_step: str = "") -> Response:
    if isinstance(outcome, str):
        return go_to(f"/datasets/refused/{outcome}")
    if reading.how_read(workspace, outcome.id).questions:
        return go_to(f"/datasets/{outcome.id}/reading")
    return go_to(f"{waiting_step}&dataset={outcome.id}" if waiting_step else f"/datasets/{outcome.id}/preview")

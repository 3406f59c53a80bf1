from fastapi import APIRouter, Response, UploadFile

from app.services import reading
from app.web.dependencies import MAX_UPLOAD_BYTES, Open
from app.web.pages.templating import go_to
from app.web.pages.waiting import patiently

router = APIRouter(prefix="/datasets")


@router.post("", max_body_size=MAX_UPLOAD_BYTES)
def upload(workspace: Open, file: UploadFile) -> Response:
    read = reading.receive_file(workspace, file.file, file.filename or "")
    return patiently(workspace, lambda: go_to(f"/datasets/{read().id}/preview"))


@router.post("/sample")
def open_sample(workspace: Open) -> Response:
    return go_to(f"/datasets/{reading.open_sample(workspace).id}/preview")

from typing import Any

from fastapi import APIRouter, UploadFile

from app.services import reading
from app.store.datasets import DatasetRecord
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import MAX_UPLOAD_BYTES, Open

router = APIRouter(prefix="/datasets", tags=["Datasets"])


@router.post("", status_code=201, response_model=DatasetRecord, responses=ACCEPTED, max_body_size=MAX_UPLOAD_BYTES)
def upload_dataset(workspace: Open, run: NowOrLater, file: UploadFile) -> Any:
    """Reads a file, profiles its columns and proposes their roles."""
    return run(reading.receive_file(workspace, file.file, file.filename or ""))


@router.post("/sample", status_code=201)
def open_sample(workspace: Open) -> DatasetRecord:
    """Adds the simulated motor book."""
    return reading.open_sample(workspace)

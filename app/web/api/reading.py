from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile
from pydantic import Field, Json

from app.data.columns import ColumnType
from app.data.reading.options import ReadOptions
from app.frozen import Frozen
from app.result import Cell
from app.services import reading
from app.services.naming import Name
from app.store.datasets import DatasetRecord
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import MAX_UPLOAD_BYTES, Open

router = APIRouter(prefix="/datasets", tags=["Datasets"])


class FileAndOptions(ReadOptions):
    file: UploadFile
    types: Json[dict[str, ColumnType]] = Field(default="{}", validate_default=True)
    """Forced types, as a JSON object."""


class Rows(Frozen):
    name: Name = "Rows"
    rows: list[dict[str, Cell]]
    types: dict[str, ColumnType] = Field(default_factory=dict)
    """Forced types. The other columns' are worked out."""


@router.post("", status_code=201, response_model=DatasetRecord, responses=ACCEPTED, max_body_size=MAX_UPLOAD_BYTES)
def upload_dataset(
    workspace: Open, run: NowOrLater, form: Annotated[FileAndOptions, Form(media_type="multipart/form-data")]
) -> Any:
    """Reads a file, profiles its columns and proposes their roles."""
    options = ReadOptions(**{name: getattr(form, name) for name in ReadOptions.model_fields})
    return run(reading.receive_file(workspace, form.file.file, form.file.filename or "", options))


@router.post("/rows", status_code=201, response_model=DatasetRecord, responses=ACCEPTED)
def send_rows(workspace: Open, run: NowOrLater, body: Rows) -> Any:
    """Makes a dataset of JSON rows, typed as a file's are."""
    return run(lambda: reading.receive_rows(workspace, body.name, body.rows, body.types))


@router.post("/sample", status_code=201)
def open_sample(workspace: Open) -> DatasetRecord:
    """Adds the simulated motor book."""
    return reading.open_sample(workspace)


@router.get("/{id}/reading")
def how_read(workspace: Open, id: str) -> reading.HowRead:
    """What was given and assumed in reading the file, and the questions that are open."""
    return reading.how_read(workspace, id)


@router.post("/{id}/reading", status_code=201, response_model=DatasetRecord, responses=ACCEPTED)
def read_again(workspace: Open, run: NowOrLater, id: str, changes: ReadOptions) -> Any:
    """Reads the kept original into a new dataset, which replaces this one unless something depends on it.

    An option that is left out stays as it was given; null has it worked out again.
    """
    return run(lambda: reading.read_again(workspace, id, changes))

from typing import Any

from fastapi import APIRouter, UploadFile

from app.analyses.dataset.catalogue import DATASET_ANALYSES
from app.data.roles import Roles
from app.glm.proposal import Goal, Proposal
from app.services import datasets, models
from app.services.naming import Rename
from app.store.datasets import DatasetRecord
from app.web.api.analyses import add_analysis_routes
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.dependencies import MAX_UPLOAD_BYTES, Open

router = APIRouter(prefix="/datasets", tags=["Datasets"])


@router.post("", status_code=201, response_model=DatasetRecord, responses=ACCEPTED, max_body_size=MAX_UPLOAD_BYTES)
def upload_dataset(workspace: Open, run: NowOrLater, file: UploadFile) -> Any:
    """Reads a file, profiles its columns and proposes their roles."""
    return run(datasets.receive_file(workspace, file.file, file.filename or ""))


@router.post("/sample", status_code=201)
def open_sample(workspace: Open) -> DatasetRecord:
    """Adds the simulated motor book."""
    return datasets.open_sample(workspace)


@router.get("")
def list_datasets(workspace: Open) -> list[DatasetRecord]:
    return datasets.list_datasets(workspace)


@router.get("/{id}")
def get_dataset(workspace: Open, id: str) -> DatasetRecord:
    return datasets.get_dataset(workspace, id)


@router.patch("/{id}")
def rename_dataset(workspace: Open, id: str, body: Rename) -> DatasetRecord:
    return datasets.rename_dataset(workspace, id, body.name)


@router.put("/{id}/roles")
def confirm_roles(workspace: Open, id: str, roles: Roles) -> DatasetRecord:
    return datasets.confirm_roles(workspace, id, roles)


@router.get("/{id}/proposal")
def propose_model(workspace: Open, id: str, goal: Goal) -> Proposal:
    """A first model from the dataset's roles. Post its `spec` to `/models`."""
    return models.propose_model(workspace, id, goal)


@router.post("/{id}/copy", status_code=201)
def copy_dataset(workspace: Open, id: str) -> DatasetRecord:
    return datasets.copy_dataset(workspace, id)


@router.delete("/{id}", status_code=204)
def delete_dataset(workspace: Open, id: str, cascade: bool = False) -> None:
    """Answers 409, naming what depends on the dataset, unless `cascade` is true."""
    datasets.delete_dataset(workspace, id, cascade=cascade)


add_analysis_routes(router, DATASET_ANALYSES, datasets.open_dataset)

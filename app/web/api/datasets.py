from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from app.analyses.dataset.catalogue import DATASET_ANALYSES, EXPLORATIONS
from app.data.roles import Roles
from app.glm.proposal import Goal, Proposal
from app.services import datasets, models
from app.services.naming import Rename
from app.store.datasets import DatasetRecord
from app.web.api.analyses import add_analysis_routes
from app.web.dependencies import Open
from app.web.downloads import frame_as_file

router = APIRouter(prefix="/datasets", tags=["Datasets"])


@router.get("")
def list_datasets(workspace: Open) -> list[DatasetRecord]:
    """Every dataset, uploaded or prepared."""
    return datasets.list_datasets(workspace)


@router.get("/{id}")
def get_dataset(workspace: Open, id: str) -> DatasetRecord:
    """Its columns, roles and notices, and the steps that made it."""
    return datasets.get_dataset(workspace, id)


@router.patch("/{id}")
def rename_dataset(workspace: Open, id: str, body: Rename) -> DatasetRecord:
    return datasets.rename_dataset(workspace, id, body.name)


@router.put("/{id}/roles")
def confirm_roles(workspace: Open, id: str, roles: Roles) -> DatasetRecord:
    """Replaces all the roles: one that is left out is cleared. It makes no split: see `/prepare`."""
    return datasets.confirm_roles(workspace, id, roles)


@router.get("/{id}/proposal")
def propose_model(workspace: Open, id: str, goal: Goal) -> Proposal:
    """A first model from the dataset's roles. Post its `spec` to `/models`."""
    return models.propose_model(workspace, id, goal)


@router.get("/{id}/export", response_class=StreamingResponse)
def export_dataset(workspace: Open, id: str) -> Response:
    """Every row as CSV, with the prepared columns and the split. This counts as opening the test rows."""
    name, frame = datasets.export_dataset(workspace, id)
    return frame_as_file(frame, name)


@router.post("/{id}/copy", status_code=201)
def copy_dataset(workspace: Open, id: str) -> DatasetRecord:
    return datasets.copy_dataset(workspace, id)


@router.delete("/{id}", status_code=204)
def delete_dataset(workspace: Open, id: str, cascade: bool = False) -> None:
    """Answers 409, naming what depends on the dataset, unless `cascade` is true."""
    datasets.delete_dataset(workspace, id, cascade=cascade)


add_analysis_routes(router, [*DATASET_ANALYSES, *EXPLORATIONS], datasets.open_dataset)

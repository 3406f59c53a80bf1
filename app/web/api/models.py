from typing import Annotated, Any

from fastapi import APIRouter, Body, Response, UploadFile
from fastapi.openapi.models import Example

from app.analyses.model.catalogue import MODEL_ANALYSES
from app.glm.spec import ModelSpec
from app.services import models
from app.services.naming import Reason, Rename
from app.services.scoring import score_rows
from app.store.models import ModelRecord
from app.store.openings import Opening
from app.web.api.analyses import add_analysis_routes
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.api.scoring import RatedRows, RowsToRate, scored_file_reply
from app.web.dependencies import MAX_UPLOAD_BYTES, Open
from app.web.downloads import attachment

router = APIRouter(prefix="/models", tags=["Models"])

_SAMPLE = {
    "dataset": "the id from POST /datasets/sample",
    "terms": [
        {"column": "region", "kind": "factor"},
        {"column": "driver_age", "kind": "bands", "cuts": [25, 35, 50, 70]},
    ],
}
_SPECS: dict[str, Example] = {
    "Frequency": {"value": {**_SAMPLE, "family": "poisson", "response": "claim_count", "exposure": "exposure"}},
    "Severity": {"value": {**_SAMPLE, "family": "gamma", "response": "claim_amount", "exposure": "claim_count"}},
    "Pure premium": {
        "value": {**_SAMPLE, "family": "tweedie", "power": 1.6, "response": "claim_amount", "exposure": "exposure"}
    },
}


@router.post("", status_code=201, response_model=ModelRecord, responses=ACCEPTED)
def fit_model(workspace: Open, run: NowOrLater, spec: Annotated[ModelSpec, Body(openapi_examples=_SPECS)]) -> Any:
    """Fits a spec and stores it as version 1. `GET /datasets/{id}/proposal` gives a first spec.

    Read `notices` and `fit.left_out` for the rows and claims that the model does not price.
    """
    return run(lambda: models.create_model(workspace, spec))


@router.get("")
def list_models(workspace: Open, dataset: str | None = None) -> list[ModelRecord]:
    """The last version of each model."""
    return models.list_models(workspace, dataset)


@router.get("/{id}")
def get_model(workspace: Open, id: str) -> ModelRecord:
    """One version: its spec, fit statistics and notices. Each version has an id of its own."""
    return models.get_model(workspace, id)


@router.patch("/{id}")
def rename_model(workspace: Open, id: str, body: Rename) -> ModelRecord:
    return models.rename_model(workspace, id, body.name)


@router.post("/{id}/copy", status_code=201)
def copy_model(workspace: Open, id: str) -> ModelRecord:
    return models.copy_model(workspace, id)


@router.delete("/{id}", status_code=204)
def delete_model(workspace: Open, id: str, cascade: bool = False) -> None:
    """Deletes every version. Answers 409, naming the plans built from it, unless `cascade` is true."""
    models.delete_model(workspace, id, cascade=cascade)


@router.post("/{id}/predict", response_model=RatedRows, response_model_exclude_none=True)
def predict(workspace: Open, id: str, body: RowsToRate) -> Any:
    """A rate for each row, or the reason why it has none."""
    return {"rows": score_rows(models.model_rater(workspace, id), body.rows)}


@router.post("/{id}/score", response_class=Response, max_body_size=MAX_UPLOAD_BYTES)
def score_file(workspace: Open, id: str, file: UploadFile) -> Response:
    """The file as CSV, with `rate`, `expected`, `error` and `note` added."""
    return scored_file_reply(workspace, models.model_rater(workspace, id), file)


@router.get("/{id}/export")
def export_model(workspace: Open, id: str) -> Response:
    """The model as a file for `ratecraft score`."""
    headers = attachment(f"{models.get_model(workspace, id).name}.json")
    return Response(models.export_model(workspace, id), media_type="application/json", headers=headers)


@router.post("/{id}/openings", status_code=201)
def open_test_rows(workspace: Open, id: str, body: Reason) -> list[Opening]:
    """Lets this version's analyses take `rows=test`. Each opening is recorded with the split."""
    return models.open_test_rows(workspace, id, body.reason)


add_analysis_routes(router, MODEL_ANALYSES, models.open_model)

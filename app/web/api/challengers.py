from typing import Any

from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import StreamingResponse

from app.analyses.challenger.catalogue import CHALLENGER_ANALYSES
from app.services import challengers
from app.services.challengers import NewChallenger
from app.services.scoring import score_rows
from app.store.challengers import ChallengerRecord
from app.web.api.analyses import add_analysis_routes
from app.web.api.jobs import ACCEPTED, NowOrLater
from app.web.api.scoring import RatedRows, RowsToRate, scored_file_reply
from app.web.dependencies import MAX_UPLOAD_BYTES, Open
from app.web.downloads import frame_as_file

router = APIRouter(prefix="/challengers", tags=["Challengers"])


@router.post("", status_code=201, response_model=ChallengerRecord, responses=ACCEPTED)
def fit_challenger(workspace: Open, run: NowOrLater, body: NewChallenger) -> Any:
    """Trees on a GLM's response, exposure, offsets and training rows. `/models/compare` takes its id."""
    return run(lambda: challengers.create_challenger(workspace, body))


@router.get("")
def list_challengers(workspace: Open, dataset: str | None = None) -> list[ChallengerRecord]:
    return challengers.list_challengers(workspace, dataset)


@router.get("/{id}")
def get_challenger(workspace: Open, id: str) -> ChallengerRecord:
    return challengers.get_challenger(workspace, id)


@router.delete("/{id}", status_code=204)
def delete_challenger(workspace: Open, id: str) -> None:
    challengers.delete_challenger(workspace, id)


@router.post("/{id}/predict", response_model=RatedRows, response_model_exclude_none=True)
def predict(workspace: Open, id: str, body: RowsToRate) -> Any:
    """A rate for each row, or the reason why it has none."""
    return {"rows": score_rows(challengers.challenger_rater(workspace, id), body.rows)}


@router.post("/{id}/score", response_class=Response, max_body_size=MAX_UPLOAD_BYTES)
def score_file(workspace: Open, id: str, file: UploadFile) -> Response:
    """The file as CSV, with `rate`, `expected`, `error` and `note` added."""
    return scored_file_reply(workspace, challengers.challenger_rater(workspace, id), file)


@router.get("/{id}/rows", response_class=StreamingResponse)
def scored_rows(workspace: Open, id: str) -> Response:
    """Each training and validation row's `part`, `actual`, `rate` and `exposure`, as CSV."""
    return frame_as_file(challengers.scored_rows(workspace, id), "Scored rows")


add_analysis_routes(router, CHALLENGER_ANALYSES, challengers.open_challenger)

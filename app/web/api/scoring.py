"""The bodies and replies of routes that rate rows."""

import json

from fastapi import Response, UploadFile
from pydantic import BaseModel, ConfigDict

from app.result import Cell
from app.services.scoring import Rater, score_file
from app.services.workspace import Workspace
from app.web.downloads import frame_as_file, on_disk


class RowsToRate(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"rows": [{"region": "North", "driver_age": 23, "exposure": 0.5}]}]},
    )

    rows: list[dict[str, Cell]]


class RatedRow(BaseModel):
    """A row has either a rate or an error."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    rate: float | None = None
    """Per unit of exposure, offsets included."""
    expected: float | None = None
    """The rate times the row's exposure, if it has one."""
    note: str | None = None
    error: str | None = None


class RatedRows(BaseModel):
    rows: list[RatedRow]


class QuotedRow(RatedRow):
    build_up: list[dict[str, Cell]] | None = None


class QuotedRows(BaseModel):
    rows: list[QuotedRow]


def scored_file_reply(workspace: Workspace, rater: Rater, file: UploadFile) -> Response:
    with on_disk(file) as path:
        scored = score_file(rater, path, workspace.settings)
    reply = frame_as_file(scored.frame, f"{(file.filename or 'rows').split('.')[0]} rated")
    notices = [{"code": each.code, "message": each.message[:400]} for each in scored.notices[:8]]
    reply.headers.update({"Unrated-Rows": str(scored.unrated), "Notices": json.dumps(notices)})
    return reply

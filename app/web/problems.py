"""Errors as application/problem+json (RFC 9457). The pages' script shows the same replies beside their fields."""

from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from app.errors import Conflict, NotFound, RatecraftError, invalid_fields
from app.services.attempts import TooManyAttempts
from app.store.faults import STORAGE_ERRORS, storage_fault

MEDIA_TYPE = "application/problem+json"
HANDLED_ERRORS = (RatecraftError, RequestValidationError, HTTPException, *STORAGE_ERRORS, Exception)


class Problem(BaseModel):
    title: str
    status: int
    detail: str
    """The cause, then what to do."""
    cause: str
    remedy: str
    field: str | None = None
    suggested_filter: dict[str, Any] | None = None

    def response(self) -> JSONResponse:
        return JSONResponse(self.model_dump(exclude_none=True), self.status, media_type=MEDIA_TYPE)


def problem_with(status: int, cause: str, remedy: str) -> Problem:
    return _problem(status, RatecraftError(cause, remedy))


def problem_of(error: Exception) -> Problem:
    if isinstance(error, RequestValidationError):
        error = invalid_fields({**each, "loc": each["loc"][1:]} for each in error.errors())
    if isinstance(error, TooManyAttempts):
        return _problem(429, error)
    if isinstance(error, RatecraftError):
        return _problem(404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 422, error)
    if fault := storage_fault(error):
        return _problem(*fault)
    if isinstance(error, HTTPException):
        remedies = {404: "Check the address.", 413: "Send less, or raise the limit in the server's settings."}
        return _problem(error.status_code, RatecraftError(f"{error.detail}.", remedies.get(error.status_code, "")))
    if isinstance(error, MemoryError):
        return _problem(507, RatecraftError("The server ran out of memory.", "Try fewer rows or terms."))
    return _problem(500, RatecraftError("Ratecraft hit a fault of its own.", "The server's log has the details."))


def _problem(status: int, error: RatecraftError) -> Problem:
    # A lone surrogate from the request cannot be sent back as UTF-8.
    cause = error.cause.encode(errors="replace").decode()
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=f"{cause} {error.remedy}".strip(),
        cause=cause,
        remedy=error.remedy,
        field=error.field,
        suggested_filter=dict(error.suggested_filter) if error.suggested_filter else None,
    )

"""The REST API."""

from typing import Any

from fastapi import APIRouter

from app import __version__
from app.web.api import (
    access,
    challengers,
    comparison,
    datasets,
    jobs,
    models,
    plan_comparison,
    plan_files,
    plans,
    preparation,
    reading,
    suggesting,
    trends,
    versions,
    zones,
)
from app.web.problems import MEDIA_TYPE, Problem

PREFIX = "/api/v1"
DESCRIPTION = """Upload a policy file to `/datasets`, fit a spec at `/models`, then read its analyses or rate new rows.

Bad input gets 422 as `application/problem+json`. With the header `Prefer: respond-async`, long work answers 202 and
a job. Any analysis downloads with `format=csv` or `format=xlsx`.

A server with accounts needs `Authorization: Bearer TOKEN`, or a browser that has signed in."""

_REFUSAL: dict[str, Any] = {"description": "Refused", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
router = APIRouter(prefix=PREFIX, responses={"4XX": _REFUSAL})


@router.get("/health", tags=["Server"])
async def health() -> dict[str, str]:
    """200 once the server can work."""
    return {"status": "ok", "version": __version__}


for part in (
    reading,
    datasets,
    preparation,
    comparison,
    suggesting,
    models,
    versions,
    zones,
    challengers,
    plan_comparison,
    plan_files,
    plans,
    trends,
    jobs,
    access,
):
    router.include_router(part.router)

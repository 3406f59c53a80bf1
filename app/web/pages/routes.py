"""The pages."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from app.web.pages import (
    access,
    challengers,
    datasets,
    deliver,
    explore,
    model_comparison,
    model_form,
    models,
    plan_comparison,
    plan_form,
    plans,
    preparation,
    quote,
    reading,
    suggesting,
    trends,
    waiting,
    workbench,
    zones,
)
from app.web.pages.templating import page

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> Response:
    return RedirectResponse("/datasets")


@router.get("/docs")
def api_docs() -> Response:
    return page("api_docs.html")


# Fixed paths come before those that end in an analysis's name.
for managed in (datasets.MANAGED, models.MANAGED, plans.MANAGED, trends.MANAGED):
    router.include_router(managed.router())
for part in (
    access,
    model_comparison,
    model_form,
    reading,
    preparation,
    explore,
    datasets,
    workbench,
    zones,
    challengers,
    suggesting,
    models,
    plan_form,
    deliver,
    plan_comparison,
    plans,
    quote,
    trends,
    waiting,
):
    router.include_router(part.router)

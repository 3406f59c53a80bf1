from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from markupsafe import Markup

from app.analyses.analysis import find
from app.analyses.dataset.catalogue import EXPLORATIONS
from app.analyses.dataset.one_way import ONE_WAY
from app.services import datasets
from app.web.dependencies import Open
from app.web.pages.analyses import tabs_of, view_of
from app.web.pages.templating import fragment, page
from app.web.pages.waiting import panel

router = APIRouter(prefix="/explore")


@router.get("")
def newest_dataset(workspace: Open) -> Response:
    if newest := max(datasets.list_datasets(workspace), key=lambda record: record.created_at, default=None):
        return RedirectResponse(f"/explore/{newest.id}/{ONE_WAY.name}")
    return page("explore/empty.html")


@router.get("/{id}")
def first_exploration(workspace: Open, id: str) -> Response:
    return RedirectResponse(f"/explore/{datasets.get_dataset(workspace, id).id}/{ONE_WAY.name}")


@router.get("/{id}/{name}")
def exploration_page(workspace: Open, request: Request, id: str, name: str) -> Response:
    analysis, book, query = find(EXPLORATIONS, name), datasets.open_dataset(workspace, id), request.query_params

    def body() -> Markup:
        view = view_of(workspace, EXPLORATIONS, analysis, book, f"/datasets/{id}", query)
        template = "explore/one_way.html" if analysis is ONE_WAY else "explore/analysis.html"
        return fragment(template, id=id, book=book, view=view, query=query)

    return page(
        "explore/frame.html",
        dataset=datasets.get_dataset(workspace, id),
        datasets=datasets.list_datasets(workspace),
        current=analysis,
        tabs=tabs_of(EXPLORATIONS, book, f"/explore/{id}", analysis),
        body=body() if book.knows_its_factors else panel(workspace, body),
    )

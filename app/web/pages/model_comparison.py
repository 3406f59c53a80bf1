from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from app.analyses.comparison.side_by_side import draw
from app.services import challengers, comparison
from app.web.dependencies import Open
from app.web.pages.templating import fragment, page
from app.web.pages.waiting import panel

router = APIRouter(prefix="/models")


@router.get("/compare")
def compare_page(workspace: Open, request: Request, column: str = "") -> Response:
    ids = comparison.with_products(workspace, list(dict.fromkeys(filter(None, request.query_params.getlist("model")))))
    columns = comparison.columns_to_overlay(workspace, ids[: comparison.MOST_COMPARED])
    # The form keeps its column when a model is changed, and the new models may not have it.
    column = column if column in columns else ""

    def render() -> Markup:
        result = comparison.compare_models(workspace, ids, column or None)
        download = f"/api/v1/models/compare?{urlencode({'model': ids, 'column': column}, doseq=True)}&"
        rivals = [each for each in challengers.list_challengers(workspace) if each.id in ids]
        return fragment("models/compared.html", result=result, charts=draw(result), download=download, rivals=rivals)

    return page(
        "models/compare.html",
        slots=ids + [""] * (max(2 - len(ids), 1) if len(ids) < comparison.MOST_COMPARED else 0),
        offered=comparison.comparable(workspace, ids),
        columns=columns,
        column=column,
        panel=panel(workspace, render) if len(ids) > 1 else None,
    )

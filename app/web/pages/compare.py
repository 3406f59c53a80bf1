"""Plans compared, on one page."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from app.analyses.plan_comparison.charts import draw
from app.rating.tariff import Tariff
from app.services import datasets, plans
from app.services.plan_comparison import MOST_AGAINST, CompareOptions, Section, compare_plans, open_comparison
from app.services.workspace import Workspace
from app.store.plans import PlanRecord
from app.web.dependencies import Open
from app.web.pages.forms import nest, parse
from app.web.pages.templating import fragment, page
from app.web.pages.waiting import panel

router = APIRouter(prefix="/compare")


@router.get("")
def compare_page(workspace: Open, request: Request, plan: str = "") -> Response:
    records = sorted(plans.list_plans(workspace), key=lambda record: record.created_at, reverse=True)
    with_tables = (record for record in records if isinstance(record.plan.indicated, Tariff))
    chosen = plans.get_plan(workspace, plan) if plan else next(with_tables, records[0] if records else None)
    options = _options(request)
    if chosen and not options.against:
        options = options.replace(against=_likely_rival(chosen, records))
    return page(
        "compare/page.html",
        plan=chosen and chosen.id,
        options=options,
        slots=[*options.against, ""][:MOST_AGAINST],
        offered={each.id: each.name + f", version {each.version}" * (each.version > 1) for each in records},
        books={each.id: each.name for each in datasets.list_datasets(workspace)},
        panel=panel(workspace, lambda: _comparison(workspace, chosen.id, options))
        if chosen and options.against
        else None,
    )


@router.get("/factors")
def factors(workspace: Open, request: Request, plan: str) -> Response:
    options = _options(request)
    return HTMLResponse(
        panel(workspace, lambda: fragment("compare/factors.html", **_section(workspace, plan, options, "factors")))
    )


@router.get("/capping")
def capping(workspace: Open, request: Request, plan: str) -> Response:
    options = _options(request)
    return HTMLResponse(
        panel(workspace, lambda: fragment("compare/capping.html", **_section(workspace, plan, options, "capping")))
    )


def _comparison(workspace: Workspace, plan: str, options: CompareOptions) -> Markup:
    return fragment(
        "compare/compared.html",
        subject=open_comparison(workspace, plan, options),
        options=options,
        query=urlencode({"plan": plan}) + "&" + _query(options.replace(cap=None, floor=None)),
        **{name: _section(workspace, plan, options, name) for name in ("accuracy", "dislocation")},
    )


def _section(workspace: Workspace, plan: str, options: CompareOptions, name: Section) -> dict[str, Any]:
    result, url, query = (
        compare_plans(workspace, plan, options, [name]),
        f"/api/v1/plans/{plan}/compare",
        _query(options),
    )
    return {
        "result": result,
        "charts": draw(result),
        "download": f"{url}?{query}&",
        "premiums": f"{url}/premiums?{query}",
    }


def _options(request: Request) -> CompareOptions:
    query = request.query_params
    given = {name: value for name, value in nest(query.items()).items() if name in CompareOptions.model_fields}
    lists = {name: list(dict.fromkeys(filter(None, query.getlist(name)))) for name in ("against", "losses")}
    options: CompareOptions = parse(CompareOptions, given | lists)
    return options


def _query(options: CompareOptions) -> str:
    return urlencode(options.model_dump(exclude_defaults=True), doseq=True)


def _likely_rival(chosen: PlanRecord, newest_first: list[PlanRecord]) -> list[str]:
    """Its current plan, else the newest other plan on its book."""
    others, book = [record for record in newest_first if record.id != chosen.id], chosen.plan.book
    current = [record.id for record in others if record.id == chosen.plan.current]
    alike = [record.id for record in others if book and record.plan.book and record.plan.book.dataset == book.dataset]
    return (current + alike)[:1]

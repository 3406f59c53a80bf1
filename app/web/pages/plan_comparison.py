"""Plans compared, on one page."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from pydantic import Field

from app.analyses.plan_comparison.charts import draw
from app.frozen import Frozen
from app.rating.adjustments import SetLimits
from app.rating.tariff import Tariff
from app.result import Result
from app.services import plans
from app.services.plan_comparison import MOST_AGAINST, CompareOptions, Section, compare_plans, open_comparison
from app.services.plans import Basis
from app.services.workspace import Workspace
from app.store.plans import PlanRecord
from app.web.dependencies import Open
from app.web.pages.choices import dataset_choices, plan_choices
from app.web.pages.forms import Form, nest, parse
from app.web.pages.templating import fragment, go_to, page
from app.web.pages.waiting import panel

router = APIRouter(prefix="/compare")


class _Kept(Frozen):
    plan: str
    current: str
    revision: int
    edit: SetLimits | None = None
    reason: str = Field(default="", max_length=2000)


@router.get("")
def compare_page(workspace: Open, request: Request, plan: str = "") -> Response:
    records = sorted(plans.list_plans(workspace), key=lambda record: record.created_at, reverse=True)
    currents = {record.plan.current for record in records}
    currents |= {record.id for record in records if record.is_called_current}
    with_tables = (each for each in records if isinstance(each.plan.indicated, Tariff) and each.id not in currents)
    chosen = plans.get_plan(workspace, plan) if plan else next(with_tables, records[0] if records else None)
    options = _options(request)
    if chosen:
        # Choosing the current plan as the proposed one swaps the two.
        others = [each for each in options.against if each != chosen.id]
        options = options.replace(against=others or _likely_rival(chosen, records))
    return page(
        "compare/page.html",
        plan=chosen and chosen.id,
        options=options,
        slots=[*options.against, ""][:MOST_AGAINST],
        offered=plan_choices(workspace),
        books=dataset_choices(workspace),
        panel=panel(workspace, lambda: _comparison(workspace, chosen.id, options))
        if chosen and options.against
        else None,
    )


@router.get("/factors")
def factors(workspace: Open, request: Request, plan: str, factor: str = "") -> Response:
    """`factor` is the one whose levels are shown: unless given, the one that moves policies most."""
    options = _options(request)

    def render() -> Markup:
        section = _section(workspace, plan, options, "factors")
        tables = section["result"].tables
        by_factor = {table.label_of("level"): name for name, table in tables.items() if name.startswith("levels_")}
        names = tables["factors"].values("factor")
        chosen = factor if factor in names else next(iter(names), None)
        own = Result(tables={by_factor[chosen]: tables[by_factor[chosen]]} if chosen else {})
        section["charts"] = draw(Result(tables={"waterfall": tables["waterfall"]}))
        context = {"names": names, "chosen": chosen, "own": own, "own_charts": draw(own)}
        template = "compare/factor.html" if factor else "compare/factors.html"
        return fragment(template, **section, **context, query=_page_query(plan, options))

    return HTMLResponse(panel(workspace, render))


@router.get("/capping")
def capping(workspace: Open, request: Request, plan: str) -> Response:
    options = _options(request)

    def render() -> Markup:
        subject = open_comparison(workspace, plan, options)
        section = _section(workspace, plan, options, "capping")
        return fragment("compare/capping.html", subject=subject, is_on_own_book=not options.dataset, **section)

    return HTMLResponse(panel(workspace, render))


@router.post("/keep")
def keep(workspace: Open, form: Form) -> Response:
    """Makes the other plan the proposed one's current plan, and keeps any limits that come with the form."""
    request: _Kept = parse(_Kept, form)
    record = plans.get_plan(workspace, request.plan)
    revision = request.revision
    if record.plan.current != request.current:
        record = plans.set_basis(workspace, record.id, Basis(book=record.plan.book, current=request.current), revision)
        revision = record.revision
    if request.edit:
        record = plans.adjust_plan(workspace, record.id, request.edit.replace(reason=request.reason), revision)
    return go_to(f"/compare?plan={record.id}")


def _comparison(workspace: Workspace, plan: str, options: CompareOptions) -> Markup:
    return fragment(
        "compare/compared.html",
        subject=open_comparison(workspace, plan, options),
        query=_page_query(plan, options),
        **{name: _section(workspace, plan, options, name) for name in ("accuracy", "dislocation", "capping")},
    )


def _page_query(plan: str, options: CompareOptions) -> str:
    return urlencode({"plan": plan}) + "&" + _query(options.replace(cap=None, floor=None))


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
    if isinstance(fall := given.get("floor"), str):
        # The page asks for the largest fall, which people write with or without its sign.
        given["floor"] = "-" + fall.lstrip("-−")
    options: CompareOptions = parse(CompareOptions, given | lists)
    return options


def _query(options: CompareOptions) -> str:
    return urlencode(options.model_dump(exclude_defaults=True), doseq=True)


def _likely_rival(chosen: PlanRecord, newest_first: list[PlanRecord]) -> list[str]:
    """Its current plan, else the newest other plan on its book, else the only other."""
    others, book = [record for record in newest_first if record.id != chosen.id], chosen.plan.book
    current = [record.id for record in others if record.id == chosen.plan.current]
    alike = [record.id for record in others if book and record.plan.book and record.plan.book.dataset == book.dataset]
    return (current + alike + [record.id for record in others if len(others) == 1])[:1]

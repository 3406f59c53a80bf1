"""The list of trends, the form that makes one, and a trend's own pages."""

from datetime import UTC, datetime
from typing import Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from markupsafe import Markup

from app.analyses.analysis import find
from app.analyses.trend.catalogue import TREND_ANALYSES
from app.analyses.trend.factor import FactorRequest
from app.rating.tariff import Tariff
from app.services import datasets, models, plans, trend_factors, trends
from app.services.trends import TRENDED_MEASURES, TrendRequest
from app.services.workspace import Workspace
from app.store.trends import TrendRecord
from app.trend.settings import METHODS, TrendSettings
from app.web.dependencies import Open
from app.web.pages.analyses import tabs_under, view_of
from app.web.pages.choices import dataset_choices
from app.web.pages.forms import Form, parse, revision_of
from app.web.pages.managing import Managed
from app.web.pages.templating import fragment, go_to, page, swap_to
from app.web.pages.waiting import panel, patiently

router = APIRouter(prefix="/trends")
MANAGED = Managed(
    "/trends",
    "trends",
    "trend",
    trends.get_trend,
    trends.rename_trend,
    trends.copy_trend,
    lambda *_: [],
    lambda workspace, id, cascade: trends.delete_trend(workspace, id),
)

_TABS = {each.name: each.title for each in TREND_ANALYSES} | {"factor": "Trend factor"}


@router.get("")
def list_trends(workspace: Open, dataset: str = "", plan: str = "") -> Response:
    """`plan` is the one that the user came from."""
    books = dataset_choices(workspace)
    if plan and not dataset and (columns := plans.get_plan(workspace, plan).plan.book):
        dataset = columns.dataset
    dataset = dataset if dataset in books else next(iter(books), "")
    book = datasets.open_dataset(workspace, dataset) if dataset else None
    measures = {each.name: each.label for each in TRENDED_MEASURES if book and not each.lacking(book.roles)}
    return page(
        "trends/list.html",
        trends=trends.list_trends(workspace),
        plan=plan,
        books=books,
        dataset=dataset,
        book=book,
        measures=measures,
        methods=METHODS,
        models={each.id: each.name for each in models.list_models(workspace, dataset)},
    )


@router.post("")
def create(workspace: Open, form: Form) -> Response:
    request: TrendRequest = parse(TrendRequest, form)
    return patiently(workspace, lambda: go_to(f"/trends/{trends.create_trend(workspace, request).id}/forecast"))


@router.get("/{id}")
def trend_home(workspace: Open, id: str) -> Response:
    return RedirectResponse(f"/trends/{trends.get_trend(workspace, id).id}/forecast")


def _frame(workspace: Workspace, id: str, current: str) -> dict[str, Any]:
    tabs = tabs_under(f"/trends/{id}", _TABS, current)
    return {"record": trends.get_trend(workspace, id), "tabs": tabs, "title": _TABS[current], "current": current}


def _show(record: TrendRecord, view: str = "forecast") -> Response:
    return swap_to(f"/trends/{record.id}/{view}")


@router.post("/{id}/settings")
def change_settings(workspace: Open, id: str, form: Form, view: Literal["forecast", "spans"] = "forecast") -> Response:
    """The form has every setting, so one that is empty goes back to its default."""
    settings: TrendSettings = parse(TrendSettings, {"exclude": ()} | form)
    return patiently(workspace, lambda: _show(trends.edit_trend(workspace, id, dict(settings)), view))


@router.post("/{id}/edits")
def edit(workspace: Open, id: str, form: Form) -> Response:
    changes: dict[str, Any] = parse(dict[str, Any], form.get("edit"))
    return patiently(workspace, lambda: _show(trends.edit_trend(workspace, id, changes)))


@router.get("/{id}/factor")
def factor(workspace: Open, id: str, request: Request) -> Response:
    frame = _frame(workspace, id, "factor")
    usable = {each.id: each for each in plans.list_plans(workspace) if isinstance(each.plan.indicated, Tariff)}
    dataset = frame["record"].trend.origin.dataset
    likely = next((key for key, each in usable.items() if each.plan.book and each.plan.book.dataset == dataset), "")
    series = frame["record"].trend.series
    year = min(datetime.now(UTC).year, (series.first + len(series.totals)) // series.per_year) + 1
    defaults = {"effective": f"{year}-01-01", "months_in_force": "12", "term_months": "12"}
    asked = defaults | {"plan": likely} | dict(request.query_params)
    given = {name: value for name, value in asked.items() if value and name in FactorRequest.model_fields}

    def render() -> Markup:
        result = trend_factors.work_out_factor(workspace, id, parse(FactorRequest, given))
        return fragment("trends/worked_out.html", result=result, id=id, given=given, plan=usable.get(asked["plan"]))

    return page(
        "trends/factor.html",
        **frame,
        given=given,
        panel=panel(workspace, render),
        plans={key: plans.label_of(each) for key, each in usable.items()},
        others={each.id: each.name for each in trends.list_trends(workspace) if each.id != id},
    )


@router.post("/{id}/factor")
def select(workspace: Open, id: str, form: Form) -> Response:
    selected = form.pop("selected", None)
    parse(FactorRequest, form)
    trends.edit_trend(workspace, id, {"selected": selected})
    return swap_to(f"/trends/{id}/factor?{urlencode({'plan': ''} | form)}")


@router.post("/{id}/apply")
def apply(workspace: Open, id: str, form: Form) -> Response:
    revision = revision_of(form)
    request: FactorRequest = parse(FactorRequest, form)
    return patiently(
        workspace, lambda: go_to(f"/plans/{trend_factors.apply_factor(workspace, id, request, revision).id}/totals")
    )


@router.get("/{id}/{name}")
def analysis_page(workspace: Open, id: str, name: str, request: Request) -> Response:
    analysis, subject = find(TREND_ANALYSES, name), trends.open_trend(workspace, id)
    view = view_of(workspace, TREND_ANALYSES, analysis, subject, f"/trends/{id}", request.query_params)
    return page("trends/analysis.html", **_frame(workspace, id, name), view=view, methods=METHODS)

"""A plan's own pages: its overview and tables, and the adjustments made on them."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup

from app.analyses.analysis import NoOptions
from app.analyses.plan.catalogue import PLAN_ANALYSES
from app.analyses.plan.rate_tables import RATE_TABLES, has_tables
from app.analyses.plan.totals import TOTALS
from app.errors import InvalidInput
from app.rating.adjustments import Adjustment
from app.rating.on_book import PlanOnBook
from app.services import departures, plan_books, plans
from app.services.analyses import analyse
from app.services.plans import Basis
from app.services.workspace import Workspace
from app.store.plans import PlanRecord
from app.web.dependencies import Open
from app.web.guard import Asking
from app.web.pages.analyses import tabs_under, view_of
from app.web.pages.choices import dataset_choices, plan_choices
from app.web.pages.forms import Form, parse, revision_of
from app.web.pages.managing import Managed
from app.web.pages.templating import fragment, go_to, page, reload, swap_to
from app.web.pages.waiting import panel, patiently

router = APIRouter(prefix="/plans/{id}")
MANAGED = Managed(
    "/plans",
    "plans",
    "plan",
    plans.open_plan,
    plans.rename_plan,
    plans.copy_plan,
    plans.dependents_of_plan,
    plans.delete_plan,
)

_TABS = {"totals": "Overview", "tables": "Tables", "quote": "Quote", "deliver": "Deliver"}


def plan_frame(workspace: Workspace, id: str, current: str) -> dict[str, Any]:
    """What the heading and tabs of every plan page need."""
    subject = plans.open_plan(workspace, id)
    tabs = tabs_under(f"/plans/{id}", _TABS, current)
    figures = Markup()
    if subject.known_book:
        figures = panel(workspace, lambda: fragment("plans/figures.html", result=analyse(subject, TOTALS, NoOptions())))
    record = plans.get_plan(workspace, id)
    return {
        "record": record,
        "subject": subject,
        "tabs": tabs * has_tables(subject),
        "figures": figures,
        "title": _TABS[current],
    }


@router.get("")
def plan_home(workspace: Open, id: str) -> Response:
    return RedirectResponse(f"/plans/{plans.get_plan(workspace, id).id}/totals")


@router.get("/totals")
def overview(workspace: Open, id: str) -> Response:
    frame = plan_frame(workspace, id, "totals")
    view = view_of(workspace, PLAN_ANALYSES, TOTALS, frame["subject"], f"/plans/{id}", {})
    others = plan_choices(workspace, but=id)
    books = dataset_choices(workspace)
    return page("plans/overview.html", **frame, view=view, others=others, books=books)


@router.get("/tables")
def tables(workspace: Open, caller: Asking, id: str, name: str = "") -> Response:
    frame = plan_frame(workspace, id, "tables")
    subject: PlanOnBook = frame["subject"]
    placed = {each.key: each for each in subject.plan.tariff.tables()}
    chosen = placed.get(name) or next(iter(placed.values()), None)
    query = {"name": chosen.key} if chosen else {}
    context: dict[str, Any] = {"placed": chosen, "record": frame["record"], "has_current": subject.current is not None}
    context["is_viewer"] = caller.role == "viewer"
    view = view_of(workspace, PLAN_ANALYSES, RATE_TABLES, subject, f"/plans/{id}", query, "plans/table.html", **context)
    return page("plans/tables.html", **frame, view=view, placed=placed.values(), chosen=chosen)


@router.post("/edits")
def adjust(workspace: Open, id: str, form: Form) -> Response:
    revision, adjustment = revision_of(form), _adjustment(workspace, id, form)
    return patiently(
        workspace,
        lambda: _show(plans.adjust_plan(workspace, id, adjustment, revision), getattr(adjustment, "table", None)),
    )


@router.post("/edits/preview")
def preview(workspace: Open, id: str, form: Form) -> Response:
    # The reason can wait until the adjustment is applied.
    revision_of(form)
    result = plans.preview_adjustment(workspace, id, _adjustment(workspace, id, {"reason": "Preview"} | form))
    return HTMLResponse(fragment("plans/effect.html", result=result))


def _adjustment(workspace: Workspace, id: str, form: dict[str, Any]) -> Adjustment:
    given = form.get("edit", form)
    typed = form.pop("selected", {})
    if form.get("kind") == "override" and isinstance(typed, dict):
        # The table sends every level by its place. Only those that no longer read as they were shown are overrides.
        table = plans.get_plan(workspace, id).plan.tariff.table_named(str(form.get("table"))).table
        shown = enumerate(zip(table.labels, table.relativities, strict=True))
        given["relativities"] = {
            label: text
            for place, (label, value) in shown
            if (text := typed.get(str(place), f"{value:.4f}")) != f"{value:.4f}"
        }
        if not given["relativities"]:
            raise InvalidInput("No relativity has been changed.", "Type a new one in the table.")
    adjustment: Adjustment = parse(Adjustment, given)
    return adjustment


def _show(record: PlanRecord, table: object = None) -> Response:
    view = f"tables?{urlencode({'name': table})}" if isinstance(table, str) else "totals"
    return swap_to(f"/plans/{record.id}/{view}")


@router.post("/departures")
def fit_departures(workspace: Open, id: str) -> Response:
    return patiently(workspace, lambda: go_to(f"/models/{departures.fit_departures(workspace, id).id}/relativities"))


@router.post("/undo")
def undo(workspace: Open, id: str, form: Form) -> Response:
    return _show(plans.undo_adjustment(workspace, id, revision_of(form)), form.get("table"))


@router.post("/lock")
def lock(workspace: Open, id: str, form: Form) -> Response:
    plans.lock_plan(workspace, id, revision_of(form))
    return reload()


@router.post("/basis")
def set_basis(workspace: Open, id: str, form: Form) -> Response:
    book, dataset = plans.get_plan(workspace, id).plan.book, str(form.get("dataset", ""))
    if dataset and (book is None or book.dataset != dataset):
        book = plan_books.book_like(workspace, dataset, book)
    basis: Basis = parse(Basis, {"book": book, "current": form.get("current")})
    return _show(plans.set_basis(workspace, id, basis, revision_of(form)))

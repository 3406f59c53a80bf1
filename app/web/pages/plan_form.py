"""The list of plans, and the forms that make one."""

from collections import Counter, defaultdict

from fastapi import APIRouter, Response

from app.services import comparison, datasets, models, plan_building, plans, premium_plans, products
from app.services.naming import unused_name
from app.services.plan_building import PlanRequest
from app.services.premium_plans import PremiumRequest
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.models import ModelRecord
from app.store.plans import PlanRecord
from app.web.dependencies import Open
from app.web.pages.forms import Form, parse, rows_of
from app.web.pages.models import lacks_severity
from app.web.pages.templating import go_to, page
from app.web.pages.waiting import patiently

router = APIRouter(prefix="/plans")

_PREMIUM_COLUMN = "premiums"


@router.get("")
def list_plans(workspace: Open) -> Response:
    return page("plans/list.html", plans=plans.list_plans(workspace), has_models=bool(models.list_models(workspace)))


@router.get("/new")
def new_plan(workspace: Open, model: str = "") -> Response:
    """`model` is one to start from."""
    every = models.list_models(workspace)
    if model:
        chosen = models.get_model(workspace, model)
        every = [chosen, *(each for each in every if each.id != model)]
    usable = [each for each in every if each.spec.link_name == "log"]
    books = {each.id: each for each in datasets.list_datasets(workspace)}
    names = Counter(each.name for each in usable)
    labels = {
        each.id: comparison.label_of(each) + f" ({books[each.spec.dataset].name})" * (names[each.name] > 1)
        for each in usable
    }
    likely, records = _likely_product(workspace, usable), plans.list_plans(workspace)
    # Rates that came from outside, or that are called current, are likely to be those charged now.
    currents = {each.id: plans.label_of(each) for each in records if not each.plan.sources or each.is_called_current}
    if likely and (premium := books[likely[0].spec.dataset].roles.premium):
        currents = {_PREMIUM_COLUMN: f"The column {premium}", **currents}
    rateable = (each.id for each in records if likely and _can_rate(each, books[likely[0].spec.dataset]))
    offered = {_PREMIUM_COLUMN, *rateable}
    default_current = next((id for id in currents if id in offered), None)
    currents |= {each.id: plans.label_of(each) for each in records}
    # The form asks about a control or an offset only while a model that has it is chosen.
    controls, offsets = defaultdict(list), defaultdict(list)
    for each in usable:
        for term in each.spec.terms:
            if term.control and (column := getattr(term, "column", None)):
                controls[column].append(each.id)
        for offset in each.spec.offsets:
            offsets[offset.column].append(each.id)
    return page(
        "plans/new.html",
        labels=labels,
        likely=[each.id for each in likely],
        lone_frequency=next(
            (each for each in likely if lacks_severity(workspace, each, books[each.spec.dataset])), None
        ),
        currents=currents,
        default_current=default_current,
        controls=controls,
        offsets=offsets,
        name=unused_name("Proposed plan", (each.name for each in records)),
        books=books,
    )


def _can_rate(record: PlanRecord, dataset: DatasetRecord) -> bool:
    raw = {
        raw for column in record.plan.indicated.needed_columns for raw in record.plan.preparation.raw_columns(column)
    }
    return raw <= {column.name for column in dataset.columns}


def _likely_product(workspace: Workspace, usable: list[ModelRecord]) -> list[ModelRecord]:
    """The first model, with the newest that completes it, since that is where zones and other refinements are."""
    pairs = (pair for other in usable[1:] for pair in products.products_among(workspace, [usable[0], other]).values())
    return list(next(pairs, usable[:1]))


@router.post("")
def create(workspace: Open, form: Form) -> Response:
    perils = [
        {"name": f"Peril {number}"} | row
        for number, row in enumerate(rows_of(form, "perils").values(), 1)
        if "models" in row
    ]
    controls = {row["column"]: row["value"] for row in rows_of(form, "controls").values() if "value" in row}
    uses_premiums = form.get("current") == _PREMIUM_COLUMN
    request: PlanRequest = parse(PlanRequest, form | {"perils": perils, "controls": controls})

    def work() -> Response:
        dataset = models.get_model(workspace, request.perils[0].models[0]).spec.dataset
        current = premium_plans.premiums_of(workspace, dataset).id if uses_premiums else request.current
        return go_to(f"/plans/{plan_building.create_plan(workspace, request.replace(current=current)).id}/totals")

    return patiently(workspace, work)


@router.post("/premiums")
def from_premiums(workspace: Open, form: Form) -> Response:
    request: PremiumRequest = parse(PremiumRequest, form.pop("source", {}) | form)
    return go_to(f"/plans/{premium_plans.plan_from_premiums(workspace, request).id}/totals")

"""The list of plans, and the forms that make one."""

from collections.abc import Mapping

from fastapi import APIRouter, Response

from app.services import datasets, models, plan_building, plans, premium_plans
from app.services.plan_building import PlanRequest
from app.services.premium_plans import PremiumRequest
from app.store.datasets import DatasetRecord
from app.store.models import ModelRecord
from app.web.dependencies import Open
from app.web.pages.forms import Form, parse, rows_of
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
    labels = {each.id: f"{each.name}, version {each.version} ({books[each.spec.dataset].name})" for each in usable}
    likely = _likely_product(usable, books)
    currents = {each.id: each.name for each in plans.list_plans(workspace) if not each.plan.sources}
    if likely and (premium := books[likely[0].spec.dataset].roles.premium):
        currents = {_PREMIUM_COLUMN: f"The column {premium}", **currents}
    default_current = next(iter(currents), None) if _PREMIUM_COLUMN in currents else None
    currents |= {each.id: each.name for each in plans.list_plans(workspace)}
    terms = [term for each in usable for term in each.spec.terms]
    return page(
        "plans/new.html",
        labels=labels,
        likely=[each.id for each in likely],
        currents=currents,
        default_current=default_current,
        controls=list(dict.fromkeys(getattr(term, "column") for term in terms if term.control and not term.builds_on)),  # noqa: B009
        offsets=list(dict.fromkeys(offset.column for each in usable for offset in each.spec.offsets)),
        books=books,
    )


def _likely_product(usable: list[ModelRecord], books: Mapping[str, DatasetRecord]) -> list[ModelRecord]:
    """The first model, with the frequency or severity model that completes it: of its dataset, or else of its split."""
    for first in usable[:1]:
        own, split = first.spec.dataset, books[first.spec.dataset].split_id
        related = [each for each in usable if each.spec.dataset == own]
        related += [each for each in usable if split and books[each.spec.dataset].split_id == split]
        for other in related:
            if other.spec.exposure == first.spec.response:
                return [first, other]
            if other.spec.response == first.spec.exposure:
                return [other, first]
    return usable[:1]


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

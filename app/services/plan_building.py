"""Making a plan from models."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from app import footprints
from app.admission import one_turn, reserve
from app.data.columns import ColumnType, Floats, label_of
from app.data.dataset import Dataset
from app.data.preparation.trend import TrendAndDevelop
from app.errors import InvalidInput, unknown_name
from app.frozen import Frozen
from app.glm.fitted import FittedModel
from app.glm.predict import predict
from app.glm.terms.curve import Curve
from app.rating.adjustments import Balance, SetPeril
from app.rating.book import Book
from app.rating.from_models import Tabulated, tabulate
from app.rating.on_book import PlanOnBook
from app.rating.plan import RatingPlan, Source, TabulationError
from app.rating.tariff import Peril, Tariff
from app.result import Notice
from app.services.datasets import steps_behind
from app.services.naming import Name
from app.services.plan_books import book_of_models, models_in_order
from app.services.plans import adjusted, list_plans, open_plan, store_plan
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.models import ModelRecord
from app.store.plans import PlanRecord
from app.store.schema import new_id


class PerilRequest(Frozen):
    name: Name
    models: tuple[str, ...] = Field(min_length=1, max_length=5)


class PlanRequest(Frozen):
    name: Name | None = None
    models: tuple[str, ...] = Field(default=(), max_length=5)
    """Log-link models to multiply, such as frequency and severity."""
    perils: tuple[PerilRequest, ...] = Field(default=(), max_length=30)
    """In place of `models`: products to add up."""
    controls: dict[str, str] = Field(default_factory=dict)
    """The value at which to hold each control column. Its latest unless given."""
    cuts: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """Bands for a curve's column, in place of ones that stay within about 1% of it."""
    without_offsets: tuple[str, ...] = ()
    """Offset columns that are not rating factors."""
    current: str | None = None
    """The id of the plan that is charged now."""
    balance: bool = False
    """Adds two steps: the loading for capped large losses, and a balance to the book's actual losses."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.models) == bool(self.perils):
            raise InvalidInput("A plan needs either models or perils.", "Choose at least one model.", field="models")
        return self


@one_turn()
def create_plan(workspace: Workspace, request: PlanRequest) -> PlanRecord:
    perils = request.perils or (PerilRequest(name="All perils", models=request.models),)
    if len({peril.name for peril in perils}) < len(perils):
        raise InvalidInput("Two perils have the same name.", "Name each differently.", field="perils")
    records = [models_in_order(workspace, peril.models) for peril in perils]
    dataset = workspace.datasets.get(records[0][0].spec.dataset)
    reserve(footprints.of_analysis(dataset.rows), "Building this plan")
    data = workspace.datasets.open(dataset)
    book = Book(data, book_of_models(dataset, data, records))
    fitted = [[workspace.models.fitted(record) for record in chain] for chain in records]
    models = [model for chain in fitted for model in chain]
    _refuse_unknown_columns(request, models)
    earlier_perils = _earlier_perils(workspace, dataset)
    tabulated = [
        tabulate(peril.name, chain, book, request.controls, request.cuts, earlier_perils)
        for peril, chain in zip(perils, fitted, strict=True)
    ]
    built = [
        each.peril.replace(
            offsets=[offset for offset in each.peril.offsets if offset.column not in request.without_offsets]
        )
        for each in tabulated
    ]
    types = _column_types(dataset, models)
    used = {column for peril in built for table in peril.tables for column in table.columns}
    used |= {offset.column for peril in built for offset in peril.offsets} | {book.columns.exposure or ""}
    tariff = Tariff(
        perils=tuple(built), column_types={column: found for column, found in types.items() if column in used}
    )
    plan = RatingPlan(
        indicated=tariff,
        sources=tuple(
            Source(peril=peril.name, model=record.id, name=f"{record.name}, version {record.version}")
            for peril, chain in zip(perils, records, strict=True)
            for record in chain
        ),
        controls={column: label_of(value) for each in tabulated for column, value in each.held.items()},
        tabulation_error=_tabulation_error(tabulated, fitted, book),
        notices=tuple(dict.fromkeys(notice for each in tabulated for notice in each.notices)),
        preparation=steps_behind(workspace, dataset.id, tariff.column_types),
        book=book.columns,
        current=request.current and open_plan(workspace, request.current).id,
    )
    if request.balance:
        plan = _balanced(workspace, plan, book, records)
    return store_plan(workspace, plan, request.name or "Proposed plan")


def _earlier_perils(workspace: Workspace, dataset: DatasetRecord) -> dict[str, Peril]:
    unchanged = (
        {(record.id, record.revision): record.plan for record in list_plans(workspace)} if dataset.plan_columns else {}
    )
    found = {column: unchanged.get((each.plan, each.revision)) for column, each in dataset.plan_columns.items()}
    return {column: plan.tariff.perils[0] for column, plan in found.items() if plan}


def _refuse_unknown_columns(request: PlanRequest, models: Sequence[FittedModel]) -> None:
    terms = [term for model in models for term in model.terms if len(term.columns) == 1]
    known: Mapping[str, set[str]] = {
        "controls": {term.columns[0] for term in terms if term.control},
        "cuts": {term.columns[0] for term in terms if isinstance(term, Curve)},
        "without_offsets": {offset.column for model in models for offset in model.spec.offsets},
    }
    for field, noun in (("controls", "control"), ("cuts", "curve"), ("without_offsets", "offset")):
        for column in getattr(request, field):
            if column not in known[field]:
                raise unknown_name(noun, column, known[field], field)


def _column_types(dataset: DatasetRecord, models: Sequence[FittedModel]) -> dict[str, ColumnType]:
    types = {column.name: column.type for column in dataset.columns}
    for model in models:
        for column in model.needed_columns:
            if types.get(column) != model.column_types[column]:
                cause = f"'{dataset.name}' has no {model.column_types[column]} column '{column}', which a model needs."
                raise InvalidInput(cause, "Fit the models on the same rating columns.", field="models")
    return types


def _tabulation_error(
    tabulated: Sequence[Tabulated], fitted: Sequence[Sequence[FittedModel]], book: Book
) -> TabulationError | None:
    if not any(
        isinstance(term, Curve) and not term.control for chain in fitted for model in chain for term in model.terms
    ):
        return None
    exact = np.zeros(book.data.rows)
    for each, chain in zip(tabulated, fitted, strict=True):
        exact += np.prod([_rates_with_controls_held(model, each.held, book.data) for model in chain], axis=0)
    tabled = np.sum([each.peril.loss_cost(book.data) for each in tabulated], axis=0)
    rows = ~np.isnan(exact + tabled) & (book.exposure > 0)
    errors, exposure = np.abs(tabled[rows] / exact[rows] - 1), book.exposure[rows]
    total = tabled[rows] @ exposure / (exact[rows] @ exposure) - 1
    return TabulationError(largest=errors.max(), average=np.average(errors, weights=exposure), total=total)


def _rates_with_controls_held(model: FittedModel, held: Mapping[str, Any], data: Dataset) -> Floats:
    """Its own only: another model's control may be one of its rating factors."""
    controls = {term.columns[0] for term in model.terms if term.control and len(term.columns) == 1}
    own = {column: held[column] for column in controls}
    return predict(model, Dataset.of(data.frame(model.needed_columns).assign(**own)) if own else data).rate


def _balanced(
    workspace: Workspace, plan: RatingPlan, book: Book, chains: Sequence[Sequence[ModelRecord]]
) -> RatingPlan:
    for peril, chain in zip(plan.tariff.perils, chains, strict=True):
        capped, dataset = chain[-1].spec.response, workspace.datasets.get(chain[-1].spec.dataset)
        if capped in dataset.uncapped:
            data = workspace.datasets.open(dataset)
            loading = np.nansum(data.numbers(dataset.uncapped[capped])) / np.nansum(data.numbers(capped)) - 1
            reason = f"{dataset.uncapped[capped]} over {capped}"
            step = SetPeril(peril=peril.name, large_loss_loading=max(loading, 0), reason=reason)
            plan = adjusted(PlanOnBook(new_id(), 0, "", plan, book), step)
    trends = _trends(workspace, book.columns.dataset)
    if any(step not in trends for chain in chains for step in _trends(workspace, chain[-1].spec.dataset)):
        why = "a model's amounts are trended and the book's are not, so balancing would take the trend out"
    elif not book.columns.losses:
        why = "the book has no column of total losses"
    else:
        return adjusted(PlanOnBook(new_id(), 0, "", plan, book), Balance(to="losses"))
    notice = Notice(code="not_balanced", message=f"The plan was built without balancing: {why}.")
    return plan.replace(notices=(*plan.notices, notice))


def _trends(workspace: Workspace, dataset_id: str) -> list[TrendAndDevelop]:
    steps = (done.step for done in workspace.datasets.history(dataset_id).steps)
    return [step for step in steps if isinstance(step, TrendAndDevelop)]

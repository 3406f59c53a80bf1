"""Making a plan: from models, or from a dataset's premiums."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from app import footprints
from app.admission import one_turn, reserve
from app.data.columns import ColumnType, Floats, label_of
from app.data.dataset import Dataset
from app.data.preparation.trend import TrendAndDevelop
from app.errors import InvalidInput, NotFound, unknown_name
from app.frozen import Frozen
from app.glm.families import FAMILIES
from app.glm.fitted import FittedModel
from app.glm.predict import predict
from app.glm.spec import ModelSpec
from app.glm.terms.curve import Curve
from app.rating.adjustments import Balance, SetPeril
from app.rating.book import Book, BookColumns
from app.rating.from_models import Tabulated, tabulate
from app.rating.on_book import PlanOnBook
from app.rating.plan import RatingPlan, Source, TabulationError
from app.rating.tariff import Peril, PremiumColumn, Tariff
from app.result import Notice
from app.services.datasets import steps_behind
from app.services.naming import Name, unused_name
from app.services.plans import adjusted, book_of, list_plans, open_plan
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


class PremiumRequest(Frozen):
    name: Name | None = None
    dataset: str
    column: str | None = None
    """The dataset's premium unless given."""
    is_annual: bool | None = None
    """Whether it is for a whole unit of exposure, not the row's own period. Judged from the data unless given."""


@one_turn()
def create_plan(workspace: Workspace, request: PlanRequest) -> PlanRecord:
    perils = request.perils or (PerilRequest(name="All perils", models=request.models),)
    if len({peril.name for peril in perils}) < len(perils):
        raise InvalidInput("Two perils have the same name.", "Name each differently.", field="perils")
    records = [_chain(workspace, peril.models) for peril in perils]
    dataset = workspace.datasets.get(records[0][0].spec.dataset)
    reserve(footprints.of_analysis(dataset.rows), "Building this plan")
    data = workspace.datasets.open(dataset)
    book = Book(data, _book_columns(dataset, data, records))
    fitted = [[workspace.models.fitted(record) for record in chain] for chain in records]
    _refuse_unknown_columns(request, [model for chain in fitted for model in chain])
    tabulated = [
        tabulate(peril.name, chain, book, request.controls, request.cuts, _earlier_perils(workspace, dataset))
        for peril, chain in zip(perils, fitted, strict=True)
    ]
    built = [
        each.peril.replace(
            offsets=[offset for offset in each.peril.offsets if offset.column not in request.without_offsets]
        )
        for each in tabulated
    ]
    types = _column_types(dataset, [model for chain in fitted for model in chain])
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


def plan_from_premiums(workspace: Workspace, request: PremiumRequest) -> PlanRecord:
    columns = default_book(workspace, request.dataset)
    book = book_of(workspace, columns)
    assert book
    column = request.column or workspace.datasets.get(request.dataset).roles.premium
    if column is None:
        raise InvalidInput("The dataset has no column in the role of premium.", "Choose the column.", field="column")
    book.data.require_numbers(column, "column")
    is_annual = (
        _looks_annual(book.data.numbers(column), book.exposure) if request.is_annual is None else request.is_annual
    )
    basis = "a whole unit of exposure" if is_annual or not columns.exposure else "each row's own period"
    plan = RatingPlan(
        indicated=PremiumColumn(column=column, earned_over=None if is_annual else columns.exposure),
        book=columns,
        notices=(Notice(code="premium_basis", message=f"{column} is taken as the premium for {basis}."),),
    )
    return store_plan(workspace, plan, request.name or "Current premium")


def premiums_of(workspace: Workspace, dataset_id: str) -> PlanRecord:
    """The plan that stands for a dataset's premium column, made on first use."""
    column = workspace.datasets.get(dataset_id).roles.premium
    for record in list_plans(workspace):
        plan = record.plan
        if (
            isinstance(plan.indicated, PremiumColumn)
            and plan.book
            and (plan.book.dataset, plan.indicated.column) == (dataset_id, column)
        ):
            return record
    return plan_from_premiums(workspace, PremiumRequest(dataset=dataset_id))


def store_plan(workspace: Workspace, plan: RatingPlan, name: str) -> PlanRecord:
    return workspace.plans.add(plan, unused_name(name, (record.name for record in list_plans(workspace))))


def default_book(workspace: Workspace, dataset_id: str) -> BookColumns:
    """From the dataset's roles."""
    try:
        dataset = workspace.datasets.get(dataset_id)
    except NotFound as error:
        raise InvalidInput(error.cause, "Choose a dataset.", field="dataset") from None
    roles = dataset.roles
    losses = (dataset.uncapped.get(roles.claim_amount, roles.claim_amount),) if roles.claim_amount else ()
    return BookColumns(dataset=dataset_id, exposure=roles.exposure, losses=losses, claim_count=roles.claim_count)


def _earlier_perils(workspace: Workspace, dataset: DatasetRecord) -> dict[str, Peril]:
    unchanged = (
        {(record.id, record.revision): record.plan for record in list_plans(workspace)} if dataset.plan_columns else {}
    )
    found = {column: unchanged.get((each.plan, each.revision)) for column, each in dataset.plan_columns.items()}
    return {column: plan.tariff.perils[0] for column, plan in found.items() if plan}


def _chain(workspace: Workspace, ids: Sequence[str]) -> list[ModelRecord]:
    """The models in the order in which their units cancel: claims per year, then amount per claim."""
    try:
        records = [workspace.models.get(id) for id in ids]
    except NotFound as error:
        raise InvalidInput(error.cause, "Choose fitted models.", field="models") from None
    for record in records:
        if record.spec.link_name != "log":
            cause = f"'{record.name}' has the {record.spec.link_name} link, so it is not a product of relativities."
            raise InvalidInput(cause, "Refit it with the log link.", field="models")
    for field in ("response", "exposure"):
        columns = [(record.spec.dataset, getattr(record.spec, field)) for record in records]
        if len(set(columns)) < len(columns) and (field == "response" or all(column for _, column in columns)):
            raise InvalidInput(
                f"Two of the models have the same {field}, so their product is not a rate.",
                "Multiply a frequency by a severity. To add models up, give them as perils.",
                field="models",
            )
    responses = {record.spec.response for record in records}
    is_amount = [FAMILIES[record.spec.family].response_range == "positive" for record in records]
    return [
        record
        for _, record in sorted(
            zip(is_amount, records, strict=True), key=lambda pair: (_volume(pair[1].spec) in responses, pair[0])
        )
    ]


def _book_columns(dataset: DatasetRecord, data: Dataset, chains: Sequence[Sequence[ModelRecord]]) -> BookColumns:
    if len({(chain[0].spec.dataset, _volume(chain[0].spec)) for chain in chains}) > 1:
        cause = "The perils are not rates for the same exposure in the same dataset."
        raise InvalidInput(cause, "Each needs a frequency or pure premium model of the same policies.", field="perils")
    amounts = [
        _totals(chain[-1].spec, dataset, data) if chain[-1].spec.dataset == dataset.id else dataset.roles.claim_amount
        for chain in chains
    ]
    if len(set(amounts)) < len(amounts) and all(chain[-1].spec.dataset == dataset.id for chain in chains):
        filters = {(chain[-1].spec.response, chain[-1].spec.filter, chain[0].spec.response) for chain in chains}
        if len(filters) < len(chains):
            raise InvalidInput("Two perils model the same losses, which would be charged twice.", field="perils")
    # Some perils' losses alone would pass for the whole.
    losses = tuple(dict.fromkeys(dataset.uncapped.get(column, column) for column in amounts if column and all(amounts)))
    return BookColumns(
        dataset=dataset.id, exposure=_volume(chains[0][0].spec), losses=losses, claim_count=dataset.roles.claim_count
    )


def _volume(spec: ModelSpec) -> str | None:
    """Weights with no exposure are the volume behind a response that is already an average."""
    return spec.exposure or spec.weights


def _totals(spec: ModelSpec, dataset: DatasetRecord, data: Dataset) -> str | None:
    """The column with each row's total of the response. Averages do not add up to the book's losses."""
    if spec.exposure or not spec.weights:
        return spec.response
    totals = data.numbers(spec.response) * data.numbers(spec.weights)
    known = ~np.isnan(totals)
    for column in filter(None, (dataset.roles.claim_amount, dataset.roles.claim_count)):
        if np.isclose(np.nansum(data.numbers(column)[known]), totals[known].sum(), rtol=1e-3):
            return column
    return None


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


def _looks_annual(premium: Floats, exposure: Floats) -> bool:
    """Earned premium is proportional to exposure, so its log has a slope near 1 on exposure's, and annual near 0."""
    rows = (premium > 0) & (exposure > 0)
    if rows.sum() < 3 or np.ptp(np.log(exposure[rows])) < 1e-9:
        return False
    return bool(np.polyfit(np.log(exposure[rows]), np.log(premium[rows]), 1)[0] < 0.5)

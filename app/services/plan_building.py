"""Making a plan from models."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from app import footprints
from app.admission import one_turn, reserve
from app.data.columns import ColumnType, Floats, label_of
from app.data.dataset import Dataset
from app.data.preparation.scoring import ScoringSteps
from app.errors import InvalidInput, listed, unknown_name
from app.frozen import Frozen
from app.glm.fitted import FittedModel
from app.glm.predict import predict
from app.glm.terms.curve import Curve
from app.rating.book import BookColumns
from app.rating.derived import doubts, merged
from app.rating.from_models import Tabulated, tabulate
from app.rating.plan import RatingPlan, Source, TabulationError
from app.rating.tariff import Tariff
from app.result import Notice, notices_of
from app.services.datasets import steps_behind
from app.services.naming import Name
from app.services.plan_balancing import balanced
from app.services.plan_books import book_of_models, models_in_order
from app.services.plans import book_of, check_on_book, list_plans, open_plan, store_plan
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.plans import PlanRecord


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
    datasets = {id: workspace.datasets.get(id) for id in (record.spec.dataset for chain in records for record in chain)}
    dataset = datasets[records[0][0].spec.dataset]
    reserve(footprints.of_analysis(dataset.rows), "Building this plan")
    columns = book_of_models(datasets, workspace.datasets.open(dataset), records)
    if request.without_offsets and not columns.exposure:
        # Then an offset carried the exposure.
        columns = columns.replace(exposure=dataset.roles.exposure)
    book = book_of(workspace, columns)
    assert book
    fitted = [[workspace.models.fitted(record) for record in chain] for chain in records]
    models = [model for chain in fitted for model in chain]
    _refuse_unknown_columns(request, models)

    earlier = _earlier_plans(workspace, dataset, models, request.without_offsets)
    sources = [
        (model.needed_columns, steps_behind(workspace, model.spec.dataset, model.needed_columns)) for model in models
    ]
    sources += [(each.tariff.needed_columns, each.preparation) for each in earlier.values()]
    needed = list(dict.fromkeys(column for own, _ in sources for column in own))
    preparation, notices = book.preparation, _scope(columns)
    for own, steps in sources:
        notices += doubts(book.preparation, own, steps, "a model's dataset")
        preparation = merged(preparation, steps, book.data.types)
    data = preparation.derivation(needed, book.data.types).run(book.data)
    _refuse_lacking_columns(models, dataset.name, data.types)

    known = {column: each.tariff.perils[0] for column, each in earlier.items()}
    tabulated = [
        tabulate(peril.name, chain, data, book.exposure, request.controls, request.cuts, known)
        for peril, chain in zip(perils, fitted, strict=True)
    ]
    built = [
        each.peril.replace(
            offsets=[offset for offset in each.peril.offsets if offset.column not in request.without_offsets]
        )
        for each in tabulated
    ]
    used = {column for peril in built for table in peril.tables for column in table.columns}
    used |= {offset.column for peril in built for offset in peril.offsets} | {columns.exposure or ""}
    tariff = Tariff(perils=tuple(built), column_types={name: kind for name, kind in data.types.items() if name in used})
    plan = RatingPlan(
        indicated=tariff,
        sources=tuple(
            Source(peril=peril.name, model=record.id, name=f"{record.name}, version {record.version}")
            for peril, chain in zip(perils, records, strict=True)
            for record in chain
        ),
        controls={column: label_of(value) for each in tabulated for column, value in each.held.items()},
        tabulation_error=_tabulation_error(tabulated, fitted, data, book.exposure),
        notices=tuple(dict.fromkeys([*notices, *(notice for each in tabulated for notice in each.notices)])),
        preparation=ScoringSteps.behind(tariff.column_types, preparation.steps, preparation.types | data.types),
        book=columns,
        current=request.current and open_plan(workspace, request.current).id,
    )
    if plan.current:
        check_on_book(workspace.plans.get(plan.current).plan, book)
    plan = balanced(workspace, plan, book, records, request.without_offsets, is_wanted=request.balance)
    return store_plan(workspace, plan, request.name or "Proposed plan")


def _earlier_plans(
    workspace: Workspace, dataset: DatasetRecord, models: Sequence[FittedModel], left_out: Sequence[str]
) -> dict[str, RatingPlan]:
    """By the offset column that holds its rates, each plan that has not changed since."""
    offsets = {offset.column for model in models for offset in model.spec.offsets} - set(left_out)
    wanted = {(each.plan, each.revision): column for column, each in dataset.plan_columns.items() if column in offsets}
    records = list_plans(workspace) if wanted else []
    return {wanted[each.id, each.revision]: each.plan for each in records if (each.id, each.revision) in wanted}


def _scope(book: BookColumns) -> list[Notice]:
    messages = {
        "segment": book.segment
        and f"The book is the rows where {listed(book.segment)}, as the models were fitted. Quotes do not check that.",
        "severity_alone": book.exposure
        and book.exposure == book.claim_count
        and "This plan gives the cost of one claim. For a premium, build one with a frequency model too.",
    }
    return notices_of(messages)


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


def _refuse_lacking_columns(models: Sequence[FittedModel], name: str, types: Mapping[str, ColumnType]) -> None:
    for model in models:
        for column in model.needed_columns:
            if types.get(column) != model.column_types[column]:
                cause = f"'{name}' has no {model.column_types[column]} column '{column}', which a model needs."
                raise InvalidInput(cause, "Fit the models on the same rating columns.", field="models")


def _tabulation_error(
    tabulated: Sequence[Tabulated], fitted: Sequence[Sequence[FittedModel]], data: Dataset, exposure: Floats
) -> TabulationError | None:
    if not any(
        isinstance(term, Curve) and not term.control for chain in fitted for model in chain for term in model.terms
    ):
        return None
    exact = np.zeros(data.rows)
    for each, chain in zip(tabulated, fitted, strict=True):
        exact += np.prod([_rates_with_controls_held(model, each.held, data) for model in chain], axis=0)
    tabled = np.sum([each.peril.loss_cost(data) for each in tabulated], axis=0)
    rows = ~np.isnan(exact + tabled) & (exposure > 0)
    if not rows.any():
        return None
    errors, exposure = np.abs(tabled[rows] / exact[rows] - 1), exposure[rows]
    total = tabled[rows] @ exposure / (exact[rows] @ exposure) - 1
    return TabulationError(largest=errors.max(), average=np.average(errors, weights=exposure), total=total)


def _rates_with_controls_held(model: FittedModel, held: Mapping[str, Any], data: Dataset) -> Floats:
    """Its own only: another model's control may be one of its rating factors."""
    controls = {term.columns[0] for term in model.terms if term.control and len(term.columns) == 1}
    own = {column: held[column] for column in controls}
    return predict(model, Dataset.of(data.frame(model.needed_columns).assign(**own)) if own else data).rate

"""Adjusting plans, quoting from them, and looking after them."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from app.analyses.plan.effect import effect_of, premium_change
from app.errors import Conflict, InvalidInput, NotFound, listed
from app.frozen import Frozen
from app.rating.adjustments import Adjustment
from app.rating.book import Book, BookColumns
from app.rating.build_up import build_ups
from app.rating.on_book import PlanOnBook
from app.rating.plan import Adjusted, RatingPlan
from app.result import Cell, Result
from app.services.datasets import steps_behind
from app.services.naming import unused_name
from app.services.scoring import Rater, score_rows
from app.services.workspace import Workspace
from app.store.plans import PlanRecord, changed_meanwhile


class Basis(Frozen):
    """What a plan is measured against. It changes no price."""

    book: BookColumns | None = None
    current: str | None = None


def list_plans(workspace: Workspace) -> list[PlanRecord]:
    return workspace.plans.all()


def get_plan(workspace: Workspace, id: str) -> PlanRecord:
    return workspace.plans.get(id)


def label_of(record: PlanRecord) -> str:
    return record.name + f", version {record.version}" * (record.version > 1)


def book_of(workspace: Workspace, columns: BookColumns | None) -> Book | None:
    if columns is None:
        return None
    try:
        data = workspace.datasets.open(workspace.datasets.get(columns.dataset))
        return Book(data, columns, steps_behind(workspace, columns.dataset, data.types))
    except NotFound:
        return None


def check_on_book(plan: RatingPlan, book: Book) -> None:
    """Refuses a book that lacks one of the plan's columns, or has it in another type."""
    book.check()
    plan.selected.rates(PlanOnBook("", 0, "", plan, book).data)


def open_plan(workspace: Workspace, id: str) -> PlanOnBook:
    record = workspace.plans.get(id)
    book = book_of(workspace, record.plan.book)
    try:
        current = _on_book(workspace.plans.get(record.plan.current), book) if record.plan.current else None
    except NotFound:
        current = None
    return _on_book(record, book, current)


def adjusted(subject: PlanOnBook, adjustment: Adjustment) -> RatingPlan:
    patch, description = adjustment.settle(subject)
    tariff = patch.applied_to(subject.plan.tariff)
    step = Adjusted(
        request=adjustment.model_dump(mode="json"),
        description=description,
        reason=adjustment.reason,
        made_at=datetime.now(UTC),
        premium_change=premium_change(subject, tariff.rates(subject.data)) if subject.known_book else None,
        patch=patch,
    )
    return subject.plan.replace(steps=(*subject.plan.steps, step))


def preview_adjustment(workspace: Workspace, id: str, adjustment: Adjustment) -> Result:
    subject = open_plan(workspace, id)
    patch, description = adjustment.settle(subject)
    return effect_of(subject, patch, description)


def adjust_plan(workspace: Workspace, id: str, adjustment: Adjustment, revision: int | None = None) -> PlanRecord:
    record = _as_seen(workspace, id, revision)
    return _save(workspace, record, adjusted(open_plan(workspace, id), adjustment))


def undo_adjustment(workspace: Workspace, id: str, revision: int | None = None) -> PlanRecord:
    record = _as_seen(workspace, id, revision)
    if not record.plan.steps:
        raise InvalidInput("The plan has no adjustments to undo.")
    return _save(workspace, record, record.plan.replace(steps=record.plan.steps[:-1]))


def set_basis(workspace: Workspace, id: str, basis: Basis, revision: int | None = None) -> PlanRecord:
    record, book = _as_seen(workspace, id, revision), book_of(workspace, basis.book)
    if basis.book and not book:
        raise InvalidInput("There is no such dataset.", "Choose another.", field="book.dataset")
    if basis.current == id:
        raise InvalidInput("A plan cannot be its own current plan.", field="current")
    for plan in [workspace.plans.get(each).plan for each in filter(None, (id, basis.current))]:
        if book:
            check_on_book(plan, book)
    return _save(workspace, record, record.plan.replace(**dict(basis)))


def lock_plan(workspace: Workspace, id: str, revision: int | None = None) -> PlanRecord:
    record = _as_seen(workspace, id, revision)
    return record if record.locked_at else workspace.plans.lock(record)


def rename_plan(workspace: Workspace, id: str, name: str) -> PlanRecord:
    return workspace.plans.rename(workspace.plans.get(id), name)


def copy_plan(workspace: Workspace, id: str) -> PlanRecord:
    record = workspace.plans.get(id)
    return workspace.plans.add(
        record.plan, unused_name(f"{record.name} (copy)", (each.name for each in list_plans(workspace)))
    )


def dependents_of_plan(workspace: Workspace, id: str) -> list[str]:
    record = workspace.plans.get(id)
    found = [
        f"the plan '{each.name}' would lose its current plan"
        for each in list_plans(workspace)
        if each.plan.current == id
    ]
    return found + ["it is locked, and may have been filed"] * bool(record.locked_at)


def delete_plan(workspace: Workspace, id: str, *, cascade: bool) -> None:
    """This version only."""
    if not cascade and (dependents := dependents_of_plan(workspace, id)):
        raise Conflict(f"The plan is in use: {listed(dependents, 20)}.", "Repeat the request with cascade=true.")
    workspace.plans.delete(id)


def quote(
    workspace: Workspace, id: str, rows: Sequence[Mapping[str, Cell]], *, explain: bool = False
) -> list[dict[str, Any]]:
    plan = workspace.plans.get(id).plan
    return score_rows(rater_of_plan(plan), rows, partial(build_ups, plan.tariff) if explain else None)


def plan_rater(workspace: Workspace, id: str) -> Rater:
    return rater_of_plan(workspace.plans.get(id).plan)


def rater_of_plan(plan: RatingPlan) -> Rater:
    tariff, exposure = plan.tariff, plan.book.exposure if plan.book else None
    types = dict(tariff.column_types)
    if exposure:
        types.setdefault(exposure, "number")
    return Rater(types, tariff.needed_columns, exposure, plan.predict, plan.preparation)


def _on_book(record: PlanRecord, book: Book | None, current: PlanOnBook | None = None) -> PlanOnBook:
    return PlanOnBook(record.id, record.revision, label_of(record), record.plan, book, current)


def _as_seen(workspace: Workspace, id: str, revision: int | None) -> PlanRecord:
    record = workspace.plans.get(id)
    if revision not in (None, record.revision):
        raise changed_meanwhile()
    return record


def _save(workspace: Workspace, record: PlanRecord, plan: RatingPlan) -> PlanRecord:
    """A locked plan never changes: its edit is the next version."""
    return workspace.plans.add(plan, record.name, record) if record.locked_at else workspace.plans.replace(record, plan)


def store_plan(workspace: Workspace, plan: RatingPlan, name: str) -> PlanRecord:
    return workspace.plans.add(plan, unused_name(name, (record.name for record in list_plans(workspace))))

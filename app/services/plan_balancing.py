"""A new plan's first steps: the loading for capped large losses, and the balance to its book."""

from collections.abc import Sequence

import numpy as np

from app.data.preparation.trend import TrendAndDevelop
from app.errors import listed
from app.rating.adjustments import Balance, SetPeril
from app.rating.book import Book
from app.rating.on_book import PlanOnBook
from app.rating.plan import RatingPlan
from app.result import Notice
from app.services.plan_books import segment_of
from app.services.plans import adjusted
from app.services.workspace import Workspace
from app.store.models import ModelRecord
from app.store.schema import new_id

Chains = Sequence[Sequence[ModelRecord]]


def balanced(
    workspace: Workspace, plan: RatingPlan, book: Book, chains: Chains, left_out: Sequence[str], *, is_wanted: bool
) -> RatingPlan:
    """`left_out` names the offsets that the plan does without. A plan that must not be balanced says why."""
    if is_wanted:
        for peril, chain in zip(plan.tariff.perils, chains, strict=True):
            if step := _loading(workspace, peril.name, chain[-1], book):
                plan = adjusted(PlanOnBook(new_id(), 0, "", plan, book), step)
    why = _why_not(workspace, book, chains, left_out)
    if why or (is_wanted and not book.columns.losses):
        message = f"The plan was built without balancing: {why or 'the book has no column of total losses'}."
        return plan.replace(notices=(*plan.notices, Notice(code="not_balanced", message=message)))
    if not is_wanted:
        return plan
    reason = "This sets the level at the book's average, wherever the controls are held" * bool(plan.controls)
    return adjusted(PlanOnBook(new_id(), 0, "", plan, book), Balance(to="losses", reason=reason))


def _loading(workspace: Workspace, peril: str, model: ModelRecord, book: Book) -> SetPeril | None:
    capped, dataset = model.spec.response, workspace.datasets.get(model.spec.dataset)
    if capped not in dataset.uncapped:
        return None
    data = workspace.datasets.open(dataset)
    kept = (condition.keeps(data) for condition in book.columns.segment if condition.column in data.types)
    rows = np.all([np.ones(data.rows, dtype=bool), *kept], axis=0)
    loading = np.nansum(data.numbers(dataset.uncapped[capped])[rows]) / np.nansum(data.numbers(capped)[rows]) - 1
    reason = f"The cost above the cap, as a share of {capped}"
    return SetPeril(peril=peril, large_loss_loading=max(loading, 0), reason=reason)


def _why_not(workspace: Workspace, book: Book, chains: Chains, left_out: Sequence[str]) -> str:
    dataset = workspace.datasets.get(book.columns.dataset)
    trends = _trends(workspace, dataset.id)
    if any(step not in trends for chain in chains for step in _trends(workspace, chain[-1].spec.dataset)):
        return "a model's amounts are trended and the book's are not, so balancing would take the trend out"
    if offsets := [column for column in left_out if column != book.columns.exposure]:
        return f"that would put the average of {listed(offsets)} back into the base rate"
    if len({segment_of(chain, dataset, book.data) for chain in chains}) > 1:
        return "its perils were fitted on different policies, and it charges every peril to every policy"
    return ""


def _trends(workspace: Workspace, dataset_id: str) -> list[TrendAndDevelop]:
    steps = (done.step for done in workspace.datasets.history(dataset_id).steps)
    return [step for step in steps if isinstance(step, TrendAndDevelop)]

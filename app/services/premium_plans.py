"""A dataset's premium column, standing as a plan."""

import numpy as np

from app.data.columns import Floats
from app.errors import InvalidInput
from app.frozen import Frozen
from app.rating.plan import RatingPlan
from app.rating.tariff import PremiumColumn
from app.result import Notice
from app.services.naming import Name
from app.services.plan_books import default_book
from app.services.plans import book_of, list_plans, store_plan
from app.services.workspace import Workspace
from app.store.plans import PlanRecord


class PremiumRequest(Frozen):
    name: Name | None = None
    dataset: str
    column: str | None = None
    """The dataset's premium unless given."""
    is_annual: bool | None = None
    """Whether it is for a whole unit of exposure, not the row's own period. Judged from the data unless given."""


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


def _looks_annual(premium: Floats, exposure: Floats) -> bool:
    """Earned premium is proportional to exposure, so its log has a slope near 1 on exposure's, and annual near 0."""
    rows = (premium > 0) & (exposure > 0)
    if rows.sum() < 3 or np.ptp(np.log(exposure[rows])) < 1e-9:
        return False
    return bool(np.polyfit(np.log(exposure[rows]), np.log(premium[rows]), 1)[0] < 0.5)

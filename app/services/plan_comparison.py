"""Comparing rating plans on one dataset."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import pandas as pd
from pydantic import Field

from app import footprints
from app.admission import one_turn, reserve
from app.analyses.plan_comparison.accuracy import accuracy
from app.analyses.plan_comparison.capping import capping, premiums_by_row
from app.analyses.plan_comparison.dislocation import dislocation
from app.analyses.plan_comparison.factors import factors
from app.analyses.plan_comparison.subject import ComparedPlans
from app.errors import InvalidInput, NotFound
from app.rating.book import Book
from app.rating.limits import ChangeLimits
from app.rating.on_book import PlanOnBook
from app.result import Result
from app.services.datasets import list_datasets
from app.services.naming import unused_name
from app.services.plan_books import book_like
from app.services.plans import book_of, open_plan
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord

MOST_AGAINST = 4
Section = Literal["accuracy", "dislocation", "factors", "capping"]
_WORK: dict[Section, Callable[[ComparedPlans], Result]] = {
    "accuracy": accuracy,
    "dislocation": dislocation,
    "factors": factors,
    "capping": capping,
}


class CompareOptions(ChangeLimits):
    """With no cap or floor given, a plan keeps its own against its current plan."""

    against: tuple[str, ...] = Field(
        default=(),
        max_length=MOST_AGAINST,
        description="Other plans' ids; the plan's current plan unless given. The first is taken as current.",
    )
    dataset: str | None = Field(default=None, description="The plan's book unless given.")
    exposure: str | None = Field(default=None, description="The book's exposure column unless given.")
    losses: tuple[str, ...] = Field(default=(), description="Columns to add up; the book's unless given.")


@one_turn()
def compare_plans(
    workspace: Workspace, id: str, options: CompareOptions, sections: Sequence[Section] = get_args(Section)
) -> Result:
    subject = _admitted(open_comparison(workspace, id, options))
    parts = [
        subject.remember((name, name == "capping" and subject.limits), partial(_WORK[name], subject))
        for name in sections
    ]
    return Result(
        conclusion=" ".join(part.conclusion for part in parts if part.conclusion),
        summary={name: value for part in parts for name, value in part.summary.items()},
        figures=[figure for part in parts for figure in part.figures],
        tables={name: table for part in parts for name, table in part.tables.items()},
        notices=[notice for part in parts for notice in part.notices],
    )


@one_turn()
def compared_premiums(workspace: Workspace, id: str, options: CompareOptions) -> pd.DataFrame:
    return premiums_by_row(_admitted(open_comparison(workspace, id, options)))


@one_turn()
def accuracy_alone(workspace: Workspace, id: str) -> Result:
    """A plan's Gini and lift, with nothing to compare it against."""
    return accuracy(_admitted(_compared(workspace, open_plan(workspace, id), [], CompareOptions())))


def _admitted(subject: ComparedPlans) -> ComparedPlans:
    reserve(footprints.of_comparison(subject.book.data.rows, len(subject.plans)), "This comparison")
    return subject


def open_comparison(workspace: Workspace, id: str, options: CompareOptions) -> ComparedPlans:
    proposed = open_plan(workspace, id)
    try:
        others = [open_plan(workspace, each) for each in dict.fromkeys(filter(None, options.against))]
    except NotFound as error:
        raise InvalidInput(error.cause, "Choose another plan.", field="against") from None
    others = others or ([proposed.current] if proposed.current else [])
    if not others:
        cause = f"{proposed.name} has no current plan to be compared with."
        raise InvalidInput(cause, "Choose a plan to compare it against.", field="against")
    return _compared(workspace, proposed, others, options)


def _compared(
    workspace: Workspace, proposed: PlanOnBook, others: Sequence[PlanOnBook], options: CompareOptions
) -> ComparedPlans:
    book = _book(workspace, [proposed, *others], options)
    dataset = workspace.datasets.get(book.columns.dataset)
    plans: list[PlanOnBook] = []
    for plan in (proposed, *others):
        name = unused_name(plan.name, (each.name for each in plans))
        plans.append(replace(plan, name=name, known_book=book, current=None))
    doubts = {plan.name: why for plan in plans if (why := _why_not_held_out(workspace, plan, dataset, book))}
    sealed_in = _sealed_in(workspace, [proposed, *others], dataset)
    has_own_limits = others and others[0].id == proposed.plan.current and not options.are_set
    limits = proposed.plan.limits if has_own_limits else options.limits
    return ComparedPlans(plans[0], tuple(plans[1:]), dataset.name, dataset.roles.policy_id, doubts, sealed_in, limits)


def _book(workspace: Workspace, plans: Sequence[PlanOnBook], options: CompareOptions) -> Book:
    """The first of the plans' own books, or every row of the dataset that is asked for."""
    own = [plan.known_book.columns for plan in plans if plan.known_book]
    if options.dataset:
        columns = book_like(workspace, options.dataset, next(iter(own), None))
    elif own:
        columns = own[0]
    else:
        raise InvalidInput("None of these plans has a dataset to be compared on.", "Choose one.", field="dataset")
    if losses := tuple(dict.fromkeys(filter(None, options.losses))):
        columns = columns.replace(losses=losses, counts_claims=losses == (columns.claim_count,))
    book = book_of(workspace, columns.replace(exposure=options.exposure or columns.exposure))
    assert book
    book.check()
    return book


def _sealed_in(workspace: Workspace, plans: Sequence[PlanOnBook], dataset: DatasetRecord) -> str | None:
    """A plan's book with test rows, if it was prepared from this dataset before the split was made."""
    if dataset.split:
        return None
    records = {record.id: record for record in list_datasets(workspace)}
    for book in (plan.known_book for plan in plans if plan.known_book):
        source = book.columns.dataset
        while source in records and source != dataset.id:
            source = records[source].source or ""
        if source == dataset.id and book.data.part("test").rows:
            return records[book.columns.dataset].name
    return None


def _why_not_held_out(workspace: Workspace, plan: PlanOnBook, dataset: DatasetRecord, book: Book) -> str:
    for source in plan.plan.sources:
        try:
            spec = workspace.models.get(source.model).spec
            fitted_on = workspace.datasets.get(spec.dataset)
        except NotFound:
            return "comes from a deleted model, so its rows are not known"
        if fitted_on.id != dataset.id and not (dataset.split_id and fitted_on.split_id == dataset.split_id):
            return f"was fitted on '{fitted_on.name}', which may hold the same policies"
        if spec.fit_on == "all" or not book.data.part("validation").rows:
            return "was fitted on the rows that judge it"
    return ""

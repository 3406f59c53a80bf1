"""Comparing rating plans on one dataset."""

from collections.abc import Callable, Sequence
from dataclasses import replace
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
from app.frozen import Frozen
from app.rating.book import Book
from app.rating.on_book import PlanOnBook
from app.result import Result
from app.services.datasets import list_datasets
from app.services.naming import unused_name
from app.services.plan_books import default_book
from app.services.plans import book_of, open_plan
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord

MOST_AGAINST = 4
Section = Literal["accuracy", "dislocation", "factors", "capping"]


class CompareOptions(Frozen):
    against: tuple[str, ...] = Field(
        default=(),
        max_length=MOST_AGAINST,
        description="Other plans' ids; the plan's current plan unless given. The first is taken as current.",
    )
    dataset: str | None = Field(default=None, description="The plan's book unless given.")
    exposure: str | None = Field(default=None, description="The book's exposure column unless given.")
    losses: tuple[str, ...] = Field(default=(), description="Columns to add up; the book's unless given.")
    cap: float | None = Field(default=None, ge=0, le=100, description="The largest rise, such as 0.15.")
    floor: float | None = Field(default=None, ge=-1, le=0, description="The largest fall, such as -0.1.")


@one_turn()
def compare_plans(
    workspace: Workspace, id: str, options: CompareOptions, sections: Sequence[Section] = get_args(Section)
) -> Result:
    subject = _admitted(open_comparison(workspace, id, options))
    work: dict[Section, Callable[[], Result]] = {
        "accuracy": lambda: accuracy(subject),
        "dislocation": lambda: dislocation(subject),
        "factors": lambda: factors(subject),
        "capping": lambda: capping(subject, options.cap, options.floor),
    }
    parts = [
        subject.remember((name, name == "capping" and (options.cap, options.floor)), work[name]) for name in sections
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
    return premiums_by_row(_admitted(open_comparison(workspace, id, options)), options.cap, options.floor)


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
    book = _book(workspace, [proposed, *others], options)
    dataset = workspace.datasets.get(book.columns.dataset)
    plans: list[PlanOnBook] = []
    for plan in (proposed, *others):
        name = unused_name(plan.name, (each.name for each in plans))
        plans.append(replace(plan, name=name, known_book=book, current=None))
    doubts = {plan.name: why for plan in plans if (why := _why_not_held_out(workspace, plan, dataset, book))}
    sealed_in = _sealed_in(workspace, [proposed, *others], dataset)
    return ComparedPlans(plans[0], tuple(plans[1:]), dataset.name, dataset.roles.policy_id, doubts, sealed_in)


def _book(workspace: Workspace, plans: Sequence[PlanOnBook], options: CompareOptions) -> Book:
    """The first of the plans' own books that will do, else the dataset by its roles."""
    own = [plan.known_book.columns for plan in plans if plan.known_book]
    dataset = options.dataset or next((columns.dataset for columns in own), None)
    if dataset is None:
        raise InvalidInput("None of these plans has a dataset to be compared on.", "Choose one.", field="dataset")
    columns = next((each for each in own if each.dataset == dataset), None) or default_book(workspace, dataset)
    losses = tuple(dict.fromkeys(filter(None, options.losses))) or columns.losses
    book = book_of(workspace, columns.replace(exposure=options.exposure or columns.exposure, losses=losses))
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

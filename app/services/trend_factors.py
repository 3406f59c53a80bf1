"""Finding the date at which a plan's costs stand, and carrying the plan forward from it."""

import numpy as np

from app.analyses.trend.factor import FactorRequest, Standing, trend_factor
from app.analyses.trend.subject import OpenTrend
from app.data.columns import Flags, label_of
from app.data.dataset import Dataset
from app.data.preparation.trend import TrendAndDevelop
from app.errors import InvalidInput, NotFound
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.glm.terms.term import Term
from app.rating.adjustments import SetPricing
from app.rating.on_book import PlanOnBook
from app.result import Result, notices_of
from app.services.datasets import open_dataset
from app.services.naming import referred_to_by
from app.services.plans import adjust_plan, open_plan
from app.services.trends import open_trend
from app.services.workspace import Workspace
from app.store.plans import PlanRecord
from app.trend.timing import Timing, timing_of, years_of


def work_out_factor(workspace: Workspace, id: str, request: FactorRequest) -> Result:
    trends = [open_trend(workspace, id)]
    with referred_to_by(None, "Choose another."):
        trends += [open_trend(workspace, request.times)] if request.times else []
        plan = open_plan(workspace, request.plan) if request.plan else None
    measures = {each.trend.origin.measure for each in trends}
    if request.times and (request.times == id or (None not in measures and measures != {"frequency", "severity"})):
        cause = "These two trends would count the same change twice."
        raise InvalidInput(cause, "Multiply a frequency trend by a severity trend.", field="times")
    series = trends[0].trend.series
    if request.experience_date:
        standing = Standing(years_of(request.experience_date), "accident", "As given")
    elif plan:
        standing = _standing_of(workspace, plan, trends[0])
    else:
        weight = trends[0].trend.origin.exposure or "rows"
        standing = Standing(series.average_date, series.dated_by, f"The series' average, weighted by {weight}")
    return trend_factor(trends, standing, request)


def apply_factor(workspace: Workspace, id: str, request: FactorRequest, revision: int | None = None) -> PlanRecord:
    """It replaces the plan's trend factor."""
    if request.plan is None:
        raise InvalidInput("The factor needs a plan to go into.", "Choose one.", field="plan")
    found = work_out_factor(workspace, id, request).summary
    changes = {"trend": found["factor"], "trend_source": found["source"]}
    return adjust_plan(workspace, request.plan, SetPricing(changes=changes, reason=str(found["source"])), revision)


def _unknown(why: str, or_else: str = "") -> InvalidInput:
    remedy = f"Give the average accident date at which its costs stand{or_else}."
    return InvalidInput(f"The plan's date cannot be worked out: {why}.", remedy, field="experience_date")


def _standing_of(workspace: Workspace, subject: PlanOnBook, trend: OpenTrend) -> Standing:
    plan, origin = subject.plan, trend.trend.origin
    balances = [step.request["to"] for step in plan.steps if step.request["kind"] == "balance"]
    if "losses" not in balances and not plan.sources:
        raise _unknown("it comes from no model", ", or balance it to the book's losses")
    if subject.known_book is None:
        raise _unknown("it has no book")
    book = open_dataset(workspace, subject.book.columns.dataset)
    steps = workspace.datasets.history(subject.book.columns.dataset).steps
    if any(isinstance(done.step, TrendAndDevelop) and done.step.rate is not None for done in steps):
        raise _unknown("its book's losses have already been trended")
    if origin.date in book.dataset.types:
        timing = timing_of(book.dataset, origin.date, trend.trend.series.dated_by)
    elif book.year_columns:
        timing = timing_of(book.dataset, book.year_columns[0])
    else:
        raise _unknown("its book has no dates")
    for column in plan.tariff.needed_columns:
        if timing.is_time(subject.data, column):
            raise _unknown(f"its rates vary with {column}", f", or make {column} a control in its models")
    if "losses" in balances:
        rows, reason = None, "The plan is balanced to its book's losses, so it stands at the book's average date"
    else:
        rows, reason = _rows_behind_base_rate(workspace, subject, timing)
    years = timing.average(subject.book.exposure, rows)
    if np.isnan(years):
        raise _unknown("no exposure in its book has that date")
    messages = {
        "balanced_to_premium": balances[-1:] == ["current"]
        and "The plan was last balanced to the current premium, and the factor comes on top of that.",
        "replaces_trend": plan.tariff.pricing.trend != 1
        and f"The plan has a trend factor of {plan.tariff.pricing.trend:.4f}, which this one replaces.",
    }
    return Standing(years, timing.dated_by, reason, tuple(notices_of(messages)))


def _rows_behind_base_rate(workspace: Workspace, subject: PlanOnBook, timing: Timing) -> tuple[Flags, str]:
    """For an unbalanced plan: the rows at which its models' time control is held, or else those they were fitted on."""
    data, to_balance = subject.book.data, ", or balance it to the book's losses"
    try:
        models = [workspace.models.fitted(workspace.models.get(source.model)) for source in subject.plan.sources]
    except NotFound:
        raise _unknown("its models have been deleted", to_balance) from None
    found: list[tuple[Flags, str]] = []
    for model in models:
        controls = [term for term in model.terms if term.control and len(term.columns) == 1]
        times = [term for term in controls if term.columns[0] in data.types and timing.is_time(data, term.columns[0])]
        if model.spec.dataset != subject.book.columns.dataset or len(times) > 1:
            raise _unknown("a model has another dataset, or two controls in time", to_balance)
        if times:
            column = times[0].columns[0]
            value = subject.plan.controls[column]
            reason = f"The plan is not balanced, so it stands where its control is held: {column} = {value}"
            found.append((_rows_at(data, times[0], value), reason))
        else:
            kept = [np.ones(data.rows, dtype=bool), *(condition.keeps(data) for condition in model.spec.filter)]
            reason = "The models have no control in time, so they stand at the average date of their rows"
            found.append((np.all(kept, axis=0), reason))
    if np.ptp([timing.average(subject.book.exposure, rows) for rows, _ in found]) > 1 / 12:
        raise _unknown("its models stand at different dates", to_balance)
    return found[0]


def _rows_at(data: Dataset, term: Term, held: str) -> Flags:
    column = term.columns[0]
    if isinstance(term, Factor):
        coded = data.coded(column)
        members = term.members[term.find(held)]
        return np.isin(coded.codes, [code for code, value in enumerate(coded.values) if label_of(value) in members])
    nearest = np.nanargmin(np.abs(data.numbers(column) - float(held)))
    values = term.grouping(data).levels() if isinstance(term, Bands) else data.numbers(column)
    return np.asarray(values == values[nearest])

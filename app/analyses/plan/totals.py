"""A plan's total against the book's actual losses, and the way from there to premium."""

import numpy as np

from app.analyses.analysis import Analysis, NoOptions
from app.errors import counted
from app.rating.on_book import PlanOnBook
from app.rating.tariff import Pricing, Tariff
from app.result import Action, Heading, Notice, Result, Table, heading, result_of, show, table_of_rows

_BALANCED, _MATCHED = 0.005, 1e-6


def totals(subject: PlanOnBook, _: NoOptions) -> Result:
    """The plan's loss cost against all of the book's actual losses, and each step from loss cost to premium."""
    book, rated, plan = subject.book, ~np.isnan(subject.rates), subject.plan
    premium, actual = subject.total(subject.rates), book.losses[rated].sum() if book.columns.losses else np.nan
    figures: dict[Heading, object] = {
        heading("premium", "Total premium", "amount"): premium,
        heading("actual_losses", "Actual losses", "amount"): actual,
        heading("loss_ratio", "Loss ratio", "percent"): actual / (premium or np.nan),
    }
    notices = [*plan.notices, *_unrated(subject)]
    conclusion = f"The premium on the book is {show(premium, 'amount')}."
    if subject.current:
        both = rated & ~np.isnan(subject.current.rates)
        change = subject.total(subject.rates, both) / (subject.total(subject.current.rates, both) or np.nan) - 1
        figures[heading("premium_change", "Against current", "change")] = change
        conclusion = f"{conclusion[:-1]}, {show(change, 'change')} against {subject.current.name}."
    if not isinstance(plan.selected, Tariff):
        return result_of(conclusion, figures, notices=notices)
    actions, gap = [], subject.total(subject.loss_cost) / (actual or np.nan) - 1
    # An imported manual's rates are premiums, which are not meant to equal losses.
    is_cost = bool(plan.sources)
    figures[heading("loss_cost_over_actual", "Loss cost against actual", "change", shown=is_cost)] = gap
    was_set = any(step.request.get("to") == "current" for step in plan.steps)
    if is_cost and abs(gap) >= _BALANCED:
        conclusion += (
            f" Its loss cost is {show(abs(gap), 'percent')} {'above' if gap > 0 else 'below'} the actual losses."
        )
        if not was_set:
            actions.append(Action(label="Balance to actual losses", edit={"kind": "balance", "to": "losses"}))
    elif is_cost and not np.isnan(gap):
        conclusion += " Its loss cost matches the actual losses."
    if is_cost and subject.current and plan.selected.pricing == Pricing() and abs(gap) < _BALANCED:
        is_matched = abs(change) < _MATCHED
        conclusion += " It has no trend, expenses or profit yet: add them below"
        conclusion += "." if is_matched else ", or match the current total."
        if not is_matched:
            actions.append(Action(label="Match the current total", edit={"kind": "balance", "to": "current"}))
    if (error := plan.tabulation_error) and error.largest > 1e-9:
        figures[heading("tabulation_error", "Largest error from tabling curves", "percent", shown=False)] = (
            error.largest
        )
        message = (
            f"Turning curves into tables moves a policy's rate by {error.average:.2%} on average and "
            f"{error.largest:.2%} at most, and the total by {error.total:+z.2%}."
        )
        notices.append(Notice(code="curves_tabled", message=message))
    return result_of(conclusion, figures, {"build_up": _build_up(subject, plan.selected)}, notices, actions)


def _unrated(subject: PlanOnBook) -> list[Notice]:
    book = subject.book
    rows = np.flatnonzero(np.isnan(subject.rates) & ((book.exposure > 0) | (book.losses != 0)))
    if not len(rows):
        return []
    losses = show(book.losses[rows].sum(), "amount")
    message = f"Left out of these totals: {counted(len(rows), 'row')} with no rate, holding losses of {losses}."
    if isinstance(subject.plan.selected, Tariff):
        why = subject.plan.selected.predict(subject.data.subset(rows[:1])).messages(errors=True)[0]
        message += f" For example, {why} A table's fallback rates such rows."
    return [Notice(code="unrated_rows", message=message)]


def _build_up(subject: PlanOnBook, tariff: Tariff) -> Table:
    pricing, cost = tariff.pricing, subject.loss_cost
    rated, total = ~np.isnan(cost), subject.total(cost)
    exposure, loaded = subject.book.exposure[rated].sum(), subject.total(pricing.before_minimum(cost))
    costs = (
        [total]
        if len(tariff.perils) == 1
        else [subject.total(peril.loss_cost(subject.data), rated) for peril in tariff.perils]
    )
    bare = [each / (1 + peril.large_loss_loading) for peril, each in zip(tariff.perils, costs, strict=True)]
    premium = subject.total(subject.rates)
    parts = [
        *((f"Base rate × tables: {peril.name}", each) for peril, each in zip(tariff.perils, bare, strict=True)),
        ("Large-loss loading", total - sum(bare)),
        ("Trend", total * (pricing.trend - 1)),
        ("Fixed expense", exposure * pricing.fixed_expense),
        ("Variable expense", loaded * pricing.variable_expense),
        ("Profit", loaded * pricing.profit),
        ("Minimum premium and rounding", premium - loaded),
    ]
    rows = [
        {"part": part, "total": amount, "average": amount / (exposure or np.nan), "share": amount / (premium or np.nan)}
        for part, amount in [*(part for part in parts if abs(part[1]) > 1e-9 * premium), ("Premium", premium)]
    ]
    columns = [
        heading("part", "Part", "text"),
        heading("total", "On the book", "money"),
        heading("average", "Per unit of exposure", "money"),
        heading("share", "Share of premium", "percent"),
    ]
    return table_of_rows("From loss cost to premium", columns, rows)


TOTALS = Analysis("totals", "Overview", NoOptions, totals)

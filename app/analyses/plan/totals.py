"""A plan's total against the book's actual losses, and the way from there to premium."""

import numpy as np

from app.analyses.analysis import Analysis, NoOptions
from app.errors import counted
from app.rating.on_book import PlanOnBook
from app.rating.rerating import Rerating, is_rated
from app.rating.tariff import Pricing, Tariff
from app.result import Action, Heading, Notice, Result, Table, heading, result_of, show, table_of_rows

_BALANCED, _MATCHED = 0.005, 1e-6


def totals(subject: PlanOnBook, _: NoOptions) -> Result:
    """The plan's loss cost against all of the book's actual losses, and each step from loss cost to premium."""
    book, rated, plan = subject.book, ~np.isnan(subject.rates), subject.plan
    premium, actual = subject.total(subject.rates), book.losses[rated].sum() if book.columns.losses else np.nan
    is_money = not book.columns.counts_claims
    figures: dict[Heading, object] = {
        heading("premium", f"Total {plan.rate_name}", "amount"): premium,
        heading("actual_losses", f"Actual {book.columns.losses_name}", "amount"): actual,
        heading("loss_ratio", "Loss ratio", "percent", shown=is_money): actual / (premium or np.nan),
    }
    notices = [*plan.notices, *subject.doubts, *_unrated(subject)]
    conclusion, change = f"The {plan.rate_name} on the book is {show(premium, 'amount')}.", np.nan
    current = subject.current
    if current and (is_rated(subject) & is_rated(current) & (book.exposure > 0)).any():
        pair = Rerating(subject, current)
        if plan.is_frequency == current.plan.is_frequency:
            figures[heading("premium_change", "Against current", "change")] = pair.overall_change
            conclusion = f"{conclusion[:-1]}, {show(pair.overall_change, 'change')} against {current.name}."
        change = pair.within(plan.limits).sum() / pair.before.sum() - 1
        if plan.limits.are_set:
            figures[heading("capped_change", "Within the limits", "change")] = change
            conclusion += f" Renewals, within {plan.limits.in_words}, change by {show(change, 'change')}."
    if not isinstance(plan.selected, Tariff):
        return result_of(conclusion, figures, notices=notices)
    gap = subject.total(subject.loss_cost) / (actual or np.nan) - 1
    # An imported manual's rates are premiums, which are not meant to equal losses.
    is_cost = bool(plan.sources) and (is_money or plan.is_frequency)
    label = "Loss cost against actual" if is_money else "Against actual"
    figures[heading("loss_cost_over_actual", label, "change", shown=is_cost)] = gap
    advice, actions = _advice(subject, gap, change) if is_cost else ("", [])
    conclusion += advice
    if (error := plan.tabulation_error) and error.largest > 1e-9:
        figures[heading("tabulation_error", "Largest error from tabling curves", "percent", shown=False)] = (
            error.largest
        )
        message = (
            f"Turning curves into tables moves a policy's rate by {error.average:.2%} on average and "
            f"{error.largest:.2%} at most, and the total by {error.total:+z.2%}."
        )
        notices.append(Notice(code="curves_tabled", message=message))
    tables = {} if plan.is_frequency else {"build_up": _build_up(subject, plan.selected)}
    return result_of(conclusion, figures, tables, notices, actions)


def _advice(subject: PlanOnBook, gap: float, change: float) -> tuple[str, list[Action]]:
    """`gap` is from actual losses to the loss cost, and `change` from the current total to this plan's."""
    plan, losses, actions = subject.plan, subject.book.columns.losses_name, []
    cost, text = "That" if plan.is_frequency else "Its loss cost", ""
    if abs(gap) >= _BALANCED:
        text = f" {cost} is {show(abs(gap), 'percent')} {'above' if gap > 0 else 'below'} the actual {losses}."
        is_meant = plan.last_balanced_to == "current" or plan.solved_within.are_set
        if not is_meant and not any(notice.code == "not_balanced" for notice in plan.notices):
            actions.append(Action(label=f"Balance to actual {losses}", edit={"kind": "balance", "to": "losses"}))
    elif not np.isnan(gap):
        text = f" {cost} matches the actual {losses}."
    if plan.is_frequency:
        text += " It has no severity model, so it gives no premium."
    elif plan.is_loss_cost and plan.tariff.pricing == Pricing():
        text += " It has no trend, expenses or profit yet."
    has_premiums = subject.current and not subject.current.plan.is_frequency
    if has_premiums and plan.is_loss_cost and abs(gap) < _BALANCED and abs(change) >= _MATCHED:
        actions.append(Action(label="Match the current total", edit={"kind": "balance", "to": "current"}))
    return text, actions


def _unrated(subject: PlanOnBook) -> list[Notice]:
    book = subject.book
    rows = np.flatnonzero(np.isnan(subject.rates) & ((book.exposure > 0) | (book.losses != 0)))
    if not len(rows):
        return []
    losses = f"{book.columns.losses_name} of {show(book.losses[rows].sum(), 'amount')}"
    message = f"Left out of these totals: {counted(len(rows), 'row')} with no rate, holding {losses}."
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
        *(
            ("Base rate × tables" + f": {peril.name}" * (len(bare) > 1), each)
            for peril, each in zip(tariff.perils, bare, strict=True)
        ),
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
        heading("total", "On the book", "amount"),
        heading("average", "Per unit of exposure", "money"),
        heading("share", "Share of premium", "percent"),
    ]
    return table_of_rows("From loss cost to premium", columns, rows)


TOTALS = Analysis("totals", "Overview", NoOptions, totals)

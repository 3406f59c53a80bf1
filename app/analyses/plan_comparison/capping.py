"""A cap and a floor on each policy's change: what they cost, and the base rate that makes it up."""

from contextlib import suppress

import numpy as np
import pandas as pd

from app.analyses.plan_comparison.dislocation import histogram, reasons_left_out
from app.analyses.plan_comparison.subject import ComparedPlans
from app.data.columns import Floats
from app.errors import InvalidInput
from app.rating.limits import ChangeLimits
from app.rating.rerating import Rerating
from app.result import Notice, Result, heading, result_of, show, table_of_rows

_COLUMNS = [
    heading("case", "Case", "text"),
    heading("base_rate_change", "Base rate", "change"),
    heading("premium", "Total", "amount"),
    heading("premium_change", "Against current", "change"),
    heading("capped", "Policies at the cap", "count"),
    heading("cap_cost", "Given up by the cap", "amount"),
    heading("floored", "Policies at the floor", "count"),
    heading("floor_gain", "Kept by the floor", "amount"),
]


def capping(subject: ComparedPlans) -> Result:
    pair, limits = subject.rerating, subject.limits
    if not limits.are_set:
        return Result()
    scale, held = _balancing_scale(subject), pair.within(limits)
    rows = [_case("No limits", pair, ChangeLimits(), 1.0), _case("With the limits", pair, limits, 1.0)]
    cost, change = pair.intended_total - held.sum(), held.sum() / pair.before.sum() - 1
    conclusion, notices = f"With {limits.in_words}, renewals change by {show(change, 'change')} in total.", []
    if scale != 1:
        conclusion += (
            f" That is {show(round(abs(cost)), 'amount')} ({abs(cost) / pair.intended_total:.1%}) "
            f"{'above' if cost < 0 else 'below'} the proposed total."
        )
    if scale is None:
        aim = show(pair.intended_total / pair.before.sum() - 1, "change")
        message = (
            f"No base rate restores the proposed total, a change of {aim}, within these limits. "
            "Widen them, or rebalance the plan."
        )
        notices.append(Notice(code="cannot_rebalance", message=message))
    elif scale != 1:
        conclusion += f" Moving the base rate by {scale - 1:+z.2%} would restore it."
        rows.append(_case("With the limits and the base rate moved", pair, limits, scale))
    elif pair.proposed.plan.solved_within == limits:
        conclusion += " The base rate already allows for them."
    figures = {
        heading("capped_change", "Within the limits", "change", shown=False): change,
        heading("capping_cost", "Cost of the limits", "amount", shown=False): cost,
        heading("base_rate_scale", "Factor on the base rate", "ratio", shown=False): scale,
    }
    changes = np.round(held / pair.before - 1, 12)
    tables = {
        "capping": table_of_rows("The cap and floor", _COLUMNS, rows),
        "capped_dislocation": histogram("Dislocation within the limits", changes, pair.before),
    }
    return result_of(conclusion, figures, tables, notices)


def premiums_by_row(subject: ComparedPlans) -> pd.DataFrame:
    """Every row of the dataset, for its own exposure. One that is not compared says why."""
    pair, book, limits = subject.rerating, subject.book, subject.limits

    def spread(values: Floats) -> Floats:
        whole = np.full(book.data.rows, np.nan)
        whole[pair.is_compared] = values
        return whole

    frame = pd.DataFrame({"row": np.arange(1, book.data.rows + 1)})
    if subject.policy_id:
        frame["policy"] = book.data.series(subject.policy_id)
    frame["exposure"] = book.exposure
    frame["current_premium"] = pair.current.rates * book.exposure
    frame["proposed_premium"] = pair.proposed.rates * book.exposure
    frame["change"] = spread(pair.change)
    if limits.are_set:
        frame["capped_premium"] = spread(pair.within(limits))
        if (scale := _balancing_scale(subject)) not in (None, 1):
            frame["capped_rebalanced_premium"] = spread(pair.within(limits, scale or 1))
    reasons = reasons_left_out(pair)
    codes = np.select(list(reasons.values()), list(range(len(reasons))), -1)
    return frame.assign(left_out=pd.Categorical.from_codes(codes, pd.Index(list(reasons))))


def _balancing_scale(subject: ComparedPlans) -> float | None:
    """None if the limits rule out the proposed total."""

    def solve() -> float | None:
        with suppress(InvalidInput):
            return subject.rerating.scale_for(subject.rerating.intended_total, subject.limits)
        return None

    return subject.remember(("scale", subject.limits), solve)


def _case(name: str, pair: Rerating, limits: ChangeLimits, scale: float) -> dict[str, object]:
    free = pair.within(ChangeLimits(), scale)
    held = limits.hold(free, pair.before)
    excess = free - held
    capped, floored = excess > 1e-12 * free, excess < -1e-12 * free
    return {
        "case": name,
        "base_rate_change": scale - 1,
        "premium": held.sum(),
        "premium_change": held.sum() / pair.before.sum() - 1,
        "capped": capped.sum(),
        "cap_cost": excess @ capped,
        "floored": floored.sum(),
        "floor_gain": abs(excess @ floored),
    }

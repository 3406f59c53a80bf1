"""A cap and a floor on each policy's change: what they cost, and the base rate that makes it up."""

import numpy as np
import pandas as pd

from app.analyses.plan_comparison.dislocation import histogram
from app.analyses.plan_comparison.subject import ComparedPlans
from app.data.columns import Floats
from app.rating.rerating import Capping, is_rated
from app.result import Notice, Result, heading, result_of, show, table_of_rows

_COLUMNS = [
    heading("case", "Case", "text"),
    heading("base_rate_change", "Base rate", "change"),
    heading("premium", "Total premium", "amount"),
    heading("premium_change", "Against current", "change"),
    heading("capped", "Policies at the cap", "count"),
    heading("cap_cost", "Given up by the cap", "amount"),
    heading("floored", "Policies at the floor", "count"),
    heading("floor_gain", "Kept by the floor", "amount"),
]


def capping(subject: ComparedPlans, cap: float | None, floor: float | None) -> Result:
    if cap is None and floor is None:
        return Result()
    pair = subject.rerating
    limits = Capping(pair, cap, floor)
    scale = _balancing_scale(subject, limits)
    rows = [
        _case("No limits", Capping(pair, None, None), 1.0),
        _case("With the limits", limits, 1.0),
        *([_case("With the limits and the base rate solved again", limits, scale)] if scale else []),
    ]
    cost = float(pair.after.sum() - limits.premiums().sum())
    named = [f"a {name} of {limit:+z.1%}" for name, limit in (("cap", cap), ("floor", floor)) if limit is not None]
    conclusion = (
        f"With {' and '.join(named)}, premium is {show(round(abs(cost)), 'amount')} "
        f"({abs(cost) / pair.after.sum():.1%}) {'above' if cost < 0 else 'below'} the proposed total."
    )
    notices = []
    if scale:
        conclusion += f" Moving the base rate by {scale - 1:+z.2%} restores it."
    else:
        message = (
            f"No base rate restores the proposed total, a change of {show(pair.overall_change, 'change')}, within "
            "these limits. Widen them, or rebalance the plan."
        )
        notices.append(Notice(code="cannot_rebalance", message=message))
    figures = {
        heading("capping_cost", "Cost of the limits", "amount", shown=False): cost,
        heading("base_rate_scale", "Factor on the base rate", "ratio", shown=False): scale,
    }
    change = np.round(limits.premiums(scale or 1.0) / pair.before - 1, 12)
    tables = {
        "capping": table_of_rows("The cap and floor", _COLUMNS, rows),
        "capped_dislocation": histogram("Dislocation within the limits", change, pair.before),
    }
    return result_of(conclusion, figures, tables, notices)


def premiums_by_row(subject: ComparedPlans, cap: float | None, floor: float | None) -> pd.DataFrame:
    """Every row of the dataset, for its own exposure. One that is not compared says why."""
    pair, book = subject.rerating, subject.book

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
    limits = Capping(pair, cap, floor)
    frame["capped_premium"] = spread(limits.premiums())
    frame["capped_rebalanced_premium"] = spread(limits.premiums(_balancing_scale(subject, limits) or np.nan))
    reasons = {
        "No exposure": book.exposure <= 0,
        "The proposed plan has no rate": ~is_rated(pair.proposed),
        "The current plan has no rate": ~is_rated(pair.current),
    }
    codes = np.select(list(reasons.values()), list(range(len(reasons))), -1)
    return frame.assign(left_out=pd.Categorical.from_codes(codes, pd.Index(list(reasons))))


def _balancing_scale(subject: ComparedPlans, limits: Capping) -> float | None:
    return subject.remember(("scale", limits.cap, limits.floor), limits.balancing_scale)


def _case(name: str, limits: Capping, scale: float) -> dict[str, object]:
    free = limits.rerating.at_scale(scale)
    held = np.clip(free, *limits.bounds)
    excess = free - held
    capped, floored = excess > 1e-12 * free, excess < -1e-12 * free
    return {
        "case": name,
        "base_rate_change": scale - 1,
        "premium": held.sum(),
        "premium_change": held.sum() / limits.rerating.before.sum() - 1,
        "capped": capped.sum(),
        "cap_cost": excess @ capped,
        "floored": floored.sum(),
        "floor_gain": abs(excess @ floored),
    }

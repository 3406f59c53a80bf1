"""Who pays more, on all rows. It reads no losses, so test rows stay sealed."""

import numpy as np

from app.analyses.plan_comparison.subject import ComparedPlans
from app.data.columns import Floats
from app.errors import counted
from app.rating.on_book import PlanOnBook
from app.rating.rerating import Rerating, is_rated
from app.rating.tariff import Tariff
from app.result import Notice, Result, Table, heading, result_of, show, table_of_columns, table_of_rows

_EDGES = np.array([0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5])


def dislocation(subject: ComparedPlans) -> Result:
    pair = subject.rerating
    change, overall = pair.change, pair.overall_change
    rising, falling = float(np.mean(change > 0.1)), float(np.mean(change < -0.1))
    figures = {
        heading("premium_change", "Total premium", "change"): overall,
        heading("share_up_10", "Rise over 10%", "percent"): rising,
        heading("share_down_10", "Fall over 10%", "percent"): falling,
        heading("largest_increase", "Largest rise", "change"): max(change.max(), 0),
        heading("largest_decrease", "Largest fall", "change"): min(change.min(), 0),
        heading("rows", "Policies compared", "count"): len(change),
        heading("rows_left_out", "Rows left out", "count", shown=False): subject.book.data.rows - len(change),
        heading("premium", "Proposed premium", "amount", shown=False): pair.after.sum(),
        heading("premium_against", "Current premium", "amount", shown=False): pair.before.sum(),
    }
    level = f"{abs(overall):.1%} {'more' if overall > 0 else 'less'} than" if abs(overall) >= 5e-4 else "the same as"
    conclusion = (
        f"In total {pair.proposed.name} charges {level} {pair.current.name}. "
        f"{show(rising, 'percent')} of policies rise by more than 10%, and {show(falling, 'percent')} fall by more "
        "than 10%."
    )
    tables = {"totals": _totals(subject), "dislocation": histogram("Dislocation", change, pair.before)}
    return result_of(conclusion, figures, tables, _left_out(pair) + _levels_differ(pair))


def histogram(title: str, change: Floats, premium: Floats) -> Table:
    """A change that is on an edge belongs to the band nearer to zero."""
    outward = np.searchsorted(_EDGES, np.abs(change))
    band = len(_EDGES) + np.where(change < 0, -outward, outward)
    edges = [f"{100 * edge:+g}%".replace("-", "−") for edge in (*-_EDGES[::-1], *_EDGES)]
    labels = [f"Below {edges[0]}", *map("{} to {}".format, edges, edges[1:]), f"Above {edges[-1]}"]
    policies, premiums = (np.bincount(band, weights, len(labels)) for weights in (None, premium))
    columns = {
        heading("change", "Change", "text"): labels,
        heading("policies", "Policies", "count"): policies,
        heading("share_of_policies", "Share of policies", "percent"): policies / policies.sum(),
        heading("premium", "Current premium", "amount"): premiums,
        heading("share_of_premium", "Share of current premium", "percent"): premiums / premiums.sum(),
    }
    return table_of_columns(title, columns, "Each row of the dataset counts as a policy.").folded()


def _totals(subject: ComparedPlans) -> Table:
    pairs = [subject.rerating, *(Rerating(subject.proposed, other) for other in subject.others[1:])]
    rows = [
        {
            "against": pair.current.name,
            "rows": len(pair.before),
            "premium_against": pair.before.sum(),
            "premium": pair.after.sum(),
            "premium_change": pair.overall_change,
            "largest_increase": max(pair.change.max(), 0),
            "largest_decrease": min(pair.change.min(), 0),
        }
        for pair in pairs
    ]
    columns = [
        heading("against", "Against", "text"),
        heading("rows", "Policies that both rate", "count"),
        heading("premium_against", "Its premium", "amount"),
        heading("premium", subject.proposed.name, "amount"),
        heading("premium_change", "Change", "change"),
        heading("largest_increase", "Largest rise", "change"),
        heading("largest_decrease", "Largest fall", "change"),
    ]
    return table_of_rows("Total premium, on all rows", columns, rows)


def _left_out(pair: Rerating) -> list[Notice]:
    exposure, parts = pair.proposed.book.exposure, []
    if idle := int(np.sum(exposure <= 0)):
        parts.append(f"{idle:,} with no exposure")
    for plan in (pair.proposed, pair.current):
        if len(rows := np.flatnonzero((exposure > 0) & ~is_rated(plan))):
            parts.append(f"{len(rows):,} that {plan.name} cannot rate (such as row {rows[0] + 1})")
    total = counted(len(exposure) - len(pair.before), "row")
    return [Notice(code="unrated_rows", message=f"The comparison leaves out {total}: {'; '.join(parts)}.")] * bool(
        parts
    )


def _levels_differ(pair: Rerating) -> list[Notice]:
    bare = [plan for plan in (pair.proposed, pair.current) if _is_loss_cost(plan)]
    if len(bare) != 1:
        return []
    message = (
        f"{bare[0].name} is a loss cost, with no expenses or profit, and the other plan may be a premium. "
        "The changes include that gap: add its expenses, or rebalance it to the current total."
    )
    return [Notice(code="levels_differ", message=message)]


def _is_loss_cost(subject: PlanOnBook) -> bool:
    plan = subject.plan
    if not plan.sources or not isinstance(plan.selected, Tariff):
        return False
    balances = [step.request.get("to") for step in plan.steps if step.request.get("kind") == "balance"]
    pricing = plan.selected.pricing
    is_loaded = pricing.fixed_expense or pricing.variable_expense or pricing.profit
    return not is_loaded and balances[-1:] in ([], ["losses"])

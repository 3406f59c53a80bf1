"""Who pays more, on all rows. It reads no losses, so test rows stay sealed."""

import numpy as np

from app.analyses.plan_comparison.subject import ComparedPlans
from app.data.columns import Flags, Floats
from app.errors import counted
from app.rating.rerating import Rerating, is_rated
from app.result import Notice, Result, Table, heading, notices_of, result_of, show, table_of_columns, table_of_rows

_BANDS_EACH_WAY = 6


def dislocation(subject: ComparedPlans) -> Result:
    pair = subject.rerating
    change, overall = pair.change, pair.overall_change
    rising, falling = float(np.mean(change > 0.1)), float(np.mean(change < -0.1))
    figures = {
        heading("premium_change", f"Total {subject.rate_name}", "change"): overall,
        heading("share_up_10", "Rise over 10%", "percent"): rising,
        heading("share_down_10", "Fall over 10%", "percent"): falling,
        heading("largest_increase", "Largest rise", "change"): max(change.max(), 0),
        heading("largest_decrease", "Largest fall", "change"): min(change.min(), 0),
        heading("rows", "Policies compared", "count"): len(change),
        heading("rows_left_out", "Rows left out", "count", shown=False): subject.book.data.rows - len(change),
        heading("premium", "Proposed total", "amount", shown=False): pair.after.sum(),
        heading("premium_against", "Current total", "amount", shown=False): pair.before.sum(),
    }
    level = f"{abs(overall):.1%} {'more' if overall > 0 else 'less'} than" if abs(overall) >= 5e-4 else "the same as"
    verb = "expects" if pair.proposed.plan.is_frequency else "charges"
    conclusion = (
        f"In total {pair.proposed.name} {verb} {level} {pair.current.name}. "
        f"{show(rising, 'percent')} of policies rise by more than 10%, and {show(falling, 'percent')} fall by more "
        "than 10%."
    )
    doubts = [notice for plan in subject.plans for notice in plan.doubts]
    tables = {"totals": _totals(subject), "dislocation": histogram("Dislocation", change, pair.before)}
    return result_of(conclusion, figures, tables, _left_out(pair) + _levels_differ(pair) + doubts)


def histogram(title: str, change: Floats, premium: Floats) -> Table:
    """Bands of one width, out to the last that is used. A change on an edge belongs to the band nearer to zero."""
    width = next((each for each in (0.01, 0.05) if np.mean(np.abs(change) <= each * _BANDS_EACH_WAY) >= 0.95), 0.1)
    edges = np.round(width * np.arange(_BANDS_EACH_WAY + 1), 2)
    outward = np.searchsorted(edges, np.abs(change))
    band = len(edges) + np.where(change < 0, -outward, outward)
    ups, downs = ([f"{sign * bool(edge)}{100 * edge:g}%" for edge in edges] for sign in "+−")
    falls = [*map("{1} to {0}".format, downs, downs[1:], strict=False), f"Below {downs[-1]}"][::-1]
    labels = np.array([*falls, "No change", *map("{} to {}".format, ups, ups[1:], strict=False), f"Above {ups[-1]}"])
    policies, premiums = (np.bincount(band, weights, len(labels)) for weights in (None, premium))
    places = np.arange(len(labels))
    shown = (places >= band.min()) & (places <= band.max()) & ((labels != "No change") | (policies > 0))
    columns = {
        heading("change", "Change", "text"): labels[shown],
        heading("policies", "Policies", "count"): policies[shown],
        heading("share_of_policies", "Share of policies", "percent"): policies[shown] / policies.sum(),
        heading("premium", "Current total", "amount"): premiums[shown],
        heading("share_of_premium", "Share of the current total", "percent"): premiums[shown] / premiums.sum(),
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
        heading("premium_against", "Its total", "amount"),
        heading("premium", subject.proposed.name, "amount"),
        heading("premium_change", "Change", "change"),
        heading("largest_increase", "Largest rise", "change"),
        heading("largest_decrease", "Largest fall", "change"),
    ]
    return table_of_rows(f"Total {subject.rate_name}, on all rows", columns, rows)


def reasons_left_out(pair: Rerating) -> dict[str, Flags]:
    book = pair.proposed.book
    return {
        "outside the book's segment": ~book.is_in_segment,
        "with no exposure": book.is_in_segment & (book.exposure <= 0),
        **{
            f"that {plan.name} cannot rate": (book.exposure > 0) & ~is_rated(plan)
            for plan in (pair.proposed, pair.current)
        },
    }


def _left_out(pair: Rerating) -> list[Notice]:
    parts = [
        f"{rows.sum():,} {reason}" + f" (such as row {rows.argmax() + 1})" * reason.endswith("rate")
        for reason, rows in reasons_left_out(pair).items()
        if rows.any()
    ]
    total = counted(pair.proposed.book.data.rows - len(pair.before), "row")
    return notices_of({"unrated_rows": parts and f"The comparison leaves out {total}: {'; '.join(parts)}."})


def _levels_differ(pair: Rerating) -> list[Notice]:
    counts = [each.name for each in (pair.proposed, pair.current) if each.plan.is_frequency]
    bare = [each.name for each in (pair.proposed, pair.current) if each.plan.is_loss_cost]
    if len(counts) == 1:
        message = (
            f"{counts[0]} gives numbers of claims, and the other plan money, so the changes mean nothing. "
            "Build it with a severity model, or rebalance it to the current total."
        )
    elif len(bare) == 1:
        message = (
            f"{bare[0]} is a loss cost, with no expenses or profit, and the other plan may be a premium. "
            "The changes include that gap: add its expenses, or rebalance it to the current total."
        )
    else:
        return []
    # Once one has been matched to the other there is no such gap.
    is_matched = pair.is_against_own_current and pair.proposed.plan.last_balanced_to == "current"
    return [] if is_matched else [Notice(code="levels_differ", message=message)]

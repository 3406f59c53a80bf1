"""Which plan is more accurate. Test rows are never read."""

from typing import Any

import numpy as np

from app.analyses.comparison.judging import FEWEST_LOSSES
from app.analyses.plan_comparison.subject import ComparedPlans
from app.charts.double_lift import double_lift_table
from app.data.columns import Flags, Floats
from app.data.dataset import Part
from app.errors import counted
from app.glm.folds import clusters_of
from app.rating.rerating import is_rated
from app.rating.tariff import Tariff
from app.result import Notice, Result, Table, heading, result_of, show, table_of_columns, table_of_rows
from app.stats.double_lift import double_lift
from app.stats.gini_bootstrap import REPLICATES, gini_replicates
from app.stats.ranking import Ranking
from app.stats.scored import Scored

_BINS = 10
_FIGURES = [
    heading("gini", "Gini, proposed", "ratio"),
    heading("gini_against", "Gini, current", "ratio"),
    heading("gini_difference", "Difference", "ratio"),
    heading("gini_difference_lower", "Lower 95%", "ratio"),
    heading("gini_difference_upper", "Upper 95%", "ratio"),
    heading("judged_rows", "Rows judged", "count"),
    heading("judged_on", "Judged on", "text", shown=False),
]
_COLUMNS = [
    heading("plan", "Plan", "text"),
    heading("loss_ratio", "Actual ÷ plan", "percent"),
    heading("gini", "Gini", "ratio"),
    heading("difference", "Proposed plan's lead", "ratio"),
    heading("lower", "Lower 95%", "ratio"),
    heading("upper", "Upper 95%", "ratio"),
]


def accuracy(subject: ComparedPlans) -> Result:
    book, plans = subject.book, subject.plans
    if not book.columns.losses:
        return _unjudged("Accuracy is not judged: the dataset has no column of losses.")
    if subject.sealed_in:
        return _unjudged(
            f"Accuracy is not judged: these rows include the test rows of '{subject.sealed_in}'. Use that dataset."
        )
    in_part, label = _fairest_rows(subject)
    rows = np.logical_and.reduce([in_part, book.exposure > 0, *map(is_rated, plans)])
    actual, exposure = book.losses[rows], book.exposure[rows]
    if not actual.sum() > 0:
        return _unjudged(f"Accuracy is not judged: on {label}, those that the plans rate have no losses.")
    rates = [plan.rates[rows] for plan in plans]
    rankings = [Ranking.by(rate, exposure) for rate in rates]
    judged: list[dict[str, Any]] = [
        {"plan": plan.name, "gini": ranking.gini(actual), "loss_ratio": actual.sum() / (rate @ exposure)}
        for plan, rate, ranking in zip(plans, rates, rankings, strict=True)
    ]
    policies = clusters_of(book.data, subject.policy_id)[rows]
    has_interval = subject.others and np.count_nonzero(actual) >= FEWEST_LOSSES
    replicates = gini_replicates(rankings, actual, exposure, policies) if has_interval else None
    for place, row in enumerate(judged[1:], 1):
        row["difference"] = judged[0]["gini"] - row["gini"]
        if replicates:
            row["lower"], row["upper"] = np.nanquantile(replicates[0] - replicates[place], [0.025, 0.975])
    note = (
        "Gini and lift judge how a plan ranks and spreads its rates, not their level. "
        f"The interval is from {REPLICATES:,} paired resamples."
    )
    tables = {"accuracy": table_of_rows(f"Accuracy on {label}", _COLUMNS, judged, note)}
    mean = actual.sum() / exposure.sum()
    indexed = [Scored(actual / mean, rate / np.average(rate, weights=exposure), exposure) for rate in rates]
    tables["lift"] = _lift([plan.name for plan in plans], indexed, rankings, label)
    for number, (plan, scored) in enumerate(zip(subject.others, indexed[1:], strict=True), 1):
        lift = double_lift(scored, indexed[0], _BINS)
        tables[f"double_lift_{number}"] = double_lift_table(lift, plan.name, plans[0].name).folded()
    if subject.others:
        cost = plans[0].loss_cost[rows] if isinstance(plans[0].plan.selected, Tariff) else rates[0]
        tables["loss_ratio"] = _loss_ratios(subject, Scored(actual, rates[1], exposure), cost, rates[0], label)
    current, gini = judged[1] if subject.others else {}, judged[0]["gini"]
    values = (gini, *map(current.get, ("gini", "difference", "lower", "upper")), len(actual), label)
    verdicts = " ".join(_verdict(judged[0], other) for other in judged[1:]) or f"its Gini is {gini:z.3f}."
    figures = dict(zip(_FIGURES, values, strict=True))
    return result_of(f"On {label}, {verdicts}", figures, tables, _notices(subject, in_part & ~rows, label))


def _unjudged(why: str) -> Result:
    return result_of(why, dict.fromkeys(_FIGURES))


def _fairest_rows(subject: ComparedPlans) -> tuple[Flags, str]:
    data, rows = subject.book.data, subject.book.is_in_segment
    if data.split is None:
        return rows, "all rows"
    name: Part = "validation" if data.part("validation").rows else "training"
    return rows & (data.series(data.split) == name).to_numpy(dtype=bool), f"{name} rows"


def _verdict(proposed: dict[str, Any], other: dict[str, Any]) -> str:
    better, worse = sorted((proposed, other), key=lambda row: -row["gini"])
    pair = f"{proposed['plan']} and {other['plan']}"
    if abs(other["difference"]) < 1e-9:
        return f"{pair} rank risks equally well (Gini {proposed['gini']:z.3f})."
    if "lower" in other and (other["lower"] > 0 or other["upper"] < 0):
        ginis = f"Gini {better['gini']:z.3f} against {worse['gini']:z.3f}"
        return f"{better['plan']} ranks risks better than {worse['plan']} ({ginis}), by more than noise."
    why = "the difference is within noise" if "lower" in other else "there are too few losses"
    return f"{pair} cannot be told apart (Gini {proposed['gini']:z.3f} against {other['gini']:z.3f}): {why}."


def _notices(subject: ComparedPlans, left_out: Flags, label: str) -> list[Notice]:
    notices = []
    if subject.not_held_out:
        reasons = "; ".join(f"{name} {why}" for name, why in subject.not_held_out.items())
        message = f"This may not be a fair test: {reasons}. Rows that were not held out flatter the larger plan."
        notices.append(Notice(code="not_held_out", message=message))
    if left_out.any():
        losses = show(subject.book.losses[left_out].sum(), "amount")
        message = (
            f"Accuracy on {label} leaves out {counted(int(left_out.sum()), 'row')} with no exposure or no rate, "
            f"holding {subject.book.columns.losses_name} of {losses}."
        )
        notices.append(Notice(code="unjudged_rows", message=message))
    return notices


def _lift(names: list[str], indexed: list[Scored], rankings: list[Ranking], label: str) -> Table:
    columns: dict[Any, Any] = {heading("bin", "Bin", "count"): range(1, _BINS + 1)}
    for number, (name, scored, ranking) in enumerate(zip(names, indexed, rankings, strict=True)):
        for kind, totals in (("actual", scored.actual), ("rate", scored.expected)):
            relative = ranking.bin_totals(totals, _BINS) * _BINS / scored.exposure.sum()
            columns[heading(f"{kind}_{number}", f"{name}: {kind}", "ratio")] = relative
    note = "Each plan sorts the rows by its own rate. Rates and actual losses are divided by their own means."
    return table_of_columns(f"Lift on {label}", columns, note).folded()


def _loss_ratios(subject: ComparedPlans, current: Scored, cost: Floats, rate: Floats, label: str) -> Table:
    ranking = Ranking.by(cost / current.rate, current.exposure)
    losses, before, after = (
        ranking.bin_totals(totals, _BINS) for totals in (current.actual, current.expected, rate * current.exposure)
    )
    columns = {
        heading("bin", "Bin", "count"): range(1, _BINS + 1),
        heading("losses", subject.book.columns.losses_name.capitalize(), "amount"): losses,
        heading("current", subject.others[0].name, "percent"): losses / before,
        heading("proposed", subject.proposed.name, "percent"): losses / after,
    }
    note = (
        "Sorted by the proposed plan's cost ÷ the current rate. A rising line for the current plan is "
        "mispricing that the proposed plan has found, and a flat one for the proposed plan shows that it is cured."
    )
    title = "Actual ÷ expected" if subject.proposed.plan.is_frequency else "Loss ratio"
    return table_of_columns(f"{title} on {label}", columns, note).folded()

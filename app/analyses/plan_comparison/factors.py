"""Why premiums move: the waterfall, the largest moves, and each factor's levels and relativities."""

from typing import Any

import numpy as np
lazy from scipy.special import exprel

from app.analyses.plan_comparison.subject import ComparedPlans
from app.data.columns import Floats, Positions
from app.errors import listed
from app.rating.attribution import Attribution, FactorChange
from app.rating.rerating import Rerating
from app.result import Notice, Result, Table, heading, result_of, show, table_of_columns, table_of_rows

_LARGEST, _NOISE = 10, 1e-9


def factors(subject: ComparedPlans) -> Result:
    pair = subject.rerating
    attribution = Attribution(pair)
    has_tables = bool(attribution.proposed.tariff and attribution.current.tariff)
    left = np.log(pair.after / pair.before)
    # The logarithmic mean of the two premiums turns a row's log changes into money, in no order and with none over.
    weight = pair.before * exprel(left)
    extremes = {"rises": _largest(pair.change), "falls": _largest(-pair.change)}
    shown = np.concatenate(list(extremes.values()))
    reasons: list[list[tuple[str, float]]] = [[] for _ in shown]
    steps: dict[str, float] = {}
    listing, level_tables = [], {}

    def explain(labels: list[str], log_changes: Floats) -> None:
        for own, label, log_change in zip(reasons, labels, log_changes, strict=True):
            own.append((label, float(np.expm1(log_change))))

    for number, factor in enumerate(attribution.factors(), 1):
        name, grouping = " × ".join(factor.columns), factor.grouping
        left -= factor.log_change
        steps[name] = float(weight @ factor.log_change)
        levels = grouping.level_of_code[grouping.codes[shown]]
        explain([f"{name} {grouping.labels[level]}" for level in levels], factor.log_change[shown])
        # About the factor's own mean change, so that the choice of base does not matter.
        moved = weight @ np.abs(factor.log_change - steps[name] / weight.sum()) / pair.before.sum()
        status = _status(attribution, factor) if has_tables else "implied"
        listing.append({"factor": name, "status": status, "base": grouping.labels[factor.base], "moved": moved})
        level_tables[f"levels_{number}"] = _levels(pair, name, factor, attribution)
    left -= attribution.log_base_change
    rest = "Fixed expense, minimum, rounding and peril mix" if has_tables else "Not explained by these factors"
    explain(["base rate"] * len(shown), np.full(len(shown), attribution.log_base_change))
    explain([rest.lower()] * len(shown), left[shown])
    parts = [("Base rate", attribution.log_base_change * weight.sum()), *steps.items()]
    parts += [(rest, weight @ left)] * bool(np.abs(left).max() > _NOISE)
    listing.sort(key=lambda row: -row["moved"])
    tables = {"waterfall": _waterfall(pair, parts), "factors": _listing(listing)}
    for kind, rows in extremes.items():
        own, reasons = reasons[: len(rows)], reasons[len(rows) :]
        tables[f"largest_{kind}"] = _extremes(subject, f"Largest {kind}", rows, own)
    notices = [] if has_tables else [_implied(pair, left)]
    return result_of(_conclusion(listing), {}, tables | level_tables, notices)


def _largest(change: Floats) -> Positions:
    least = np.partition(change, -_LARGEST)[-_LARGEST] if len(change) > _LARGEST else 0
    rows = np.flatnonzero((change >= least) & (change > 0))
    return rows[np.argsort(-change[rows], kind="stable")[:_LARGEST]]


def _status(attribution: Attribution, factor: FactorChange) -> str:
    if factor.columns not in attribution.current.factors:
        return "added"
    if factor.columns not in attribution.proposed.factors:
        return "dropped"
    return "changed" if np.abs(factor.log_change).max() > _NOISE else "unchanged"


def _conclusion(listing: list[dict[str, Any]]) -> str:
    moving = [row["factor"] for row in listing if row["moved"] > _NOISE]
    sentences = [
        f"The factor that moves policies most is {moving[0]}." if moving else "No factor's relativities differ."
    ]
    for status in ("added", "dropped"):
        if names := [row["factor"] for row in listing if row["status"] == status]:
            sentences.append(f"{status.capitalize()}: {listed(names, 12)}.")
    return " ".join(sentences) if listing else "Neither plan has factors."


def _implied(pair: Rerating, left: Floats) -> Notice:
    gap = np.average(np.abs(np.expm1(left)), weights=pair.before)
    message = (
        "A premium column has no tables. Its relativities here are estimates, from a multiplicative model on the other "
        f"plan's one-way tables, which misses a policy's change by {show(gap, 'percent')} on average. "
        "Factors that only the premiums use cannot be seen."
    )
    return Notice(code="implied_relativities", message=message)


def _waterfall(pair: Rerating, parts: list[tuple[str, float]]) -> Table:
    start = pair.before.sum()
    rows = [
        {"step": pair.current.name, "premium": start},
        *({"step": name, "premium": amount, "share": amount / start} for name, amount in parts),
        {"step": pair.proposed.name, "premium": pair.after.sum()},
    ]
    columns = [
        heading("step", "Step", "text"),
        heading("premium", "Total", "money"),
        heading("share", "Share of the current total", "change"),
    ]
    note = "The steps add up exactly, in any order. A factor's step is measured from its common base level."
    return table_of_rows(f"From current to proposed {pair.proposed.plan.rate_name}", columns, rows, note).folded()


def _listing(rows: list[dict[str, Any]]) -> Table:
    columns = [
        heading("factor", "Factor", "text"),
        heading("status", "Relativities", "text"),
        heading("base", "Common base", "text"),
        heading("moved", "Share moved", "percent"),
    ]
    return table_of_rows("Factors", columns, rows, "Share moved adds the rises and falls about a factor's mean change.")


def _levels(pair: Rerating, name: str, factor: FactorChange, attribution: Attribution) -> Table:
    present = factor.exposure > 0
    before, after = (total[present] for total in factor.grouping.totals(pair.before, pair.after))
    current, proposed = (
        plan.name + ("" if side.tariff else " (implied)")
        for plan, side in ((pair.current, attribution.current), (pair.proposed, attribution.proposed))
    )
    columns = {
        heading("level", name, "text"): np.array(factor.grouping.labels, dtype=object)[present],
        heading("exposure", "Exposure", "amount"): factor.exposure[present],
        heading("premium_against", "Current total", "amount"): before,
        heading("premium", "Proposed total", "amount"): after,
        heading("change", "Change", "change"): after / before - 1,
        heading("relativity_against", current, "ratio"): factor.current[present],
        heading("relativity", proposed, "ratio"): factor.proposed[present],
    }
    note = f"Relativities are against {factor.grouping.labels[factor.base]}, and averaged over each level's exposure."
    return table_of_columns(f"Change and relativities by {name}", columns, note).folded()


def _extremes(subject: ComparedPlans, title: str, rows: Positions, reasons: list[list[tuple[str, float]]]) -> Table:
    pair, positions = subject.rerating, np.flatnonzero(subject.rerating.is_compared)[rows]
    columns: dict[Any, Any] = {heading("row", "Row", "exact"): positions + 1}
    if subject.policy_id:
        ids = subject.book.data.series(subject.policy_id).iloc[positions]
        columns[heading("policy", "Policy", "text")] = (ids if ids.dtype.kind == "f" else ids.astype("str")).tolist()
    columns |= {
        heading("rate_against", "Current", "money"): pair.current.rates[positions],
        heading("rate", "Proposed", "money"): pair.proposed.rates[positions],
        heading("change", "Change", "change"): pair.change[rows],
        heading("why", "Why", "text"): [
            "; ".join(
                f"{label}: {show(change, 'change')}"
                for label, change in sorted(own, key=lambda reason: -abs(np.log1p(reason[1])))
                if abs(change) >= 5e-4
            )
            for own in reasons
        ],
    }
    return table_of_columns(
        title, columns, "Rates are for a unit of exposure. The reasons multiply to the change."
    ).folded()

"""Likely settings for joining a claims file, from its columns' names and values."""

from typing import Any

import numpy as np

from app.data.column_names import ideas_in
from app.data.columns import level_key
from app.data.preparation import calendar
from app.data.preparation.keys import key_codes
from app.data.preparation.step import Stage


def suggest_join(policies: Stage, claims: Stage) -> dict[str, Any]:
    cover = calendar.suggest_cover(policies)
    losses = calendar.date_columns(claims, "loss", "accident") or calendar.date_columns(claims, "claim")
    dates = [name for name in calendar.date_columns(claims) if not ideas_in(name) & {"start", "end"}]
    loss_date = next(iter(losses or (dates if len(dates) == 1 else [])), None) if cover else None
    keys = _keys(policies, claims, has_dates=bool(loss_date))
    free = [name for name in claims.frame.columns if name not in keys.values()]
    amounts = [name for name in free if claims.data.types[name] == "number" and ideas_in(name) & {"amount", "cost"}]
    amount = claims.roles.claim_amount or next(iter(amounts), None)
    claim_id = next((name for name in free if name != amount and _is_claim_id(claims, name)), None)
    # With several rows to a policy, a column such as claim_nb may number the claims, not count them.
    count = claims.roles.claim_count
    is_totals = count and keys and not claim_id and not claims.frame.duplicated(list(keys.values())).any()
    return cover | {
        "keys": [{"policy": policy, "claim": claim} for policy, claim in keys.items()],
        "amount": amount,
        "count": count if is_totals else None,
        "claim_id": claim_id,
        "loss_date": loss_date,
    }


def _is_claim_id(claims: Stage, name: str) -> bool:
    ideas = ideas_in(name)
    if "claim" not in ideas or not ideas <= {"claim", "id", "number"}:
        return False
    return "id" in ideas or ("number" in ideas and claims.frame[name].nunique() > max(20, len(claims.frame) / 2))


def _keys(policies: Stage, claims: Stage, *, has_dates: bool) -> dict[str, str]:
    """The shared column that best tells policies apart, then others that do so further without losing claims."""
    theirs = {level_key(name): name for name in claims.frame.columns}
    shared = {name: theirs[level_key(name)] for name in policies.frame.columns if level_key(name) in theirs}
    pairs = {name: other for name, other in shared.items() if ideas_in(name) & {"id", "policy", "client", "number"}}
    if policies.roles.policy_id and claims.roles.policy_id:
        pairs.setdefault(policies.roles.policy_id, claims.roles.policy_id)
    pairs = {name: other for name, other in (pairs or shared).items() if not ideas_in(name) & {"claim", "amount"}}
    ordered = sorted(pairs, key=lambda name: (name != policies.roles.policy_id, -policies.frame[name].nunique()))
    if pairs and not has_dates:
        ordered += [name for name in shared if name not in pairs and ideas_in(name) & {"years", "date"}]
    keys: dict[str, str] = {}
    distinct, matched = 0, 0.0
    for name in ordered[:6]:
        tried = keys | {name: (shared | pairs)[name]}
        ours, their = key_codes([(policies.frame[policy], claims.frame[claim]) for policy, claim in tried.items()])
        rows = np.bincount(ours[ours >= 0], minlength=their.max(initial=0) + 1)
        found = np.count_nonzero(rows[their[their >= 0]])
        if np.count_nonzero(rows) > distinct and found > 0.9 * matched:
            keys, distinct, matched = tried, int(np.count_nonzero(rows)), float(found)
    return keys

"""Models of any kind judged side by side, from their predictions alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.charts.double_lift import double_lift_table
from app.data.columns import Floats, Positions
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.glm.working import working_mean, working_rows
from app.result import Table
from app.stats.double_lift import double_lift
from app.stats.ranking import Ranking
from app.stats.scored import Scored

# With fewer, an interval is far too narrow.
FEWEST_LOSSES = 30


@dataclass(frozen=True)
class Entrant:
    name: str
    row_numbers: Positions
    """Of the rows that it can rate, in the order of the dataset that all the entrants share."""
    scored: Scored


def on_common_rows(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Only the rows that every one of them can rate."""
    is_common = np.bincount(np.concatenate([each.row_numbers for each in entrants])) == len(entrants)
    common = np.flatnonzero(is_common)
    return [
        replace(each, row_numbers=common, scored=each.scored.where(is_common[each.row_numbers])) for each in entrants
    ]


def judged_figures(scored: Scored) -> dict[str, float]:
    return {
        "gini": Ranking.by(scored.rate, scored.exposure).gini(scored.actual),
        "actual_over_expected": scored.actual.sum() / scored.expected.sum(),
    }


def row_deviances(model: FittedModel, observations: Observations, rate: Floats) -> Floats:
    rows = working_rows(observations, model.distribution)
    mean = working_mean(observations, model.distribution, rate, model.fit.retransformation)
    return np.asarray(model.distribution.build().resid_dev(rows.response, mean, rows.weight) ** 2)


def margin_of_total(differences: Floats, policies: Positions) -> float:
    """Half the 95% interval on the total of paired differences. A policy's rows are one piece of evidence."""
    totals = np.bincount(policies, differences)
    return float(1.96 * np.sqrt(len(totals) * totals.var(ddof=1))) if len(totals) > 1 else np.nan


def double_lifts(entrants: Sequence[Entrant]) -> tuple[dict[str, Table], str]:
    """Each of the others against the first, on common rows; and for a pair, a sentence on which did better."""
    first, *others = entrants
    lifts = [double_lift(first.scored, other.scored) for other in others]
    tables = {
        f"double_lift_{number}": double_lift_table(lift, first.name, other.name).folded()
        for number, (lift, other) in enumerate(zip(lifts, others, strict=True), 2)
    }
    if len(others) != 1:
        return tables, ""
    if np.allclose(first.scored.rate, others[0].scored.rate, rtol=1e-6, atol=0):
        return tables, "The two give the same rates."
    closer = entrants[int(np.argmin(lifts[0].gaps))]
    return tables, f"Where the two disagree, {closer.name} is closer to the actual rates."

"""Rows, exposure and claims for groups of rows, for a step's report."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from app.data.columns import Flags, Floats, Positions
from app.data.preparation.step import Stage
from app.data.roles import Roles
from app.result import Heading, Style, Table, heading, table_of_columns

_SUMMED: dict[str, Style] = {"exposure": "amount", "claim_count": "amount", "claim_amount": "money"}


def totals_by_group(title: str, stage: Stage, labels: Sequence[str], group: Positions, *, outcomes: bool) -> Table:
    """Rows in the group -1 are left out."""

    def totals(values: Floats | None) -> Floats:
        return np.bincount(group + 1, values, len(labels) + 1)[1:].astype(float)

    return _table(title, stage, labels, totals, outcomes)


def totals_table(title: str, stage: Stage, groups: Sequence[tuple[str, Flags]], *, outcomes: bool) -> Table:
    """Of groups that may overlap."""

    def totals(values: Floats | None) -> Floats:
        return np.array([rows.sum() if values is None else values[rows].sum() for _, rows in groups])

    return _table(title, stage, [label for label, _ in groups], totals, outcomes)


def _table(
    title: str, stage: Stage, labels: Sequence[str], totals: Callable[[Floats | None], Floats], outcomes: bool
) -> Table:
    columns: dict[Heading, Iterable[Any]] = {heading("group", "Group", "text"): labels}
    columns[heading("rows", "Rows", "count")] = totals(None).astype(int)
    for role, column in stage.roles.assigned().items():
        if role in _SUMMED and (outcomes or role == "exposure"):
            label = str(Roles.model_fields[role].title)
            columns[heading(role, label, _SUMMED[role])] = totals(np.nan_to_num(stage.data.numbers(column)))
    return table_of_columns(title, columns)

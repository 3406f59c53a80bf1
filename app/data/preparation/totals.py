"""Rows, exposure and claims for groups of rows, for a step's report."""

from collections.abc import Sequence

import numpy as np

from app.data.columns import Flags
from app.data.preparation.step import Stage
from app.data.roles import Roles
from app.result import Style, Table, heading, table_of_columns

_SUMMED: dict[str, Style] = {"exposure": "amount", "claim_count": "amount", "claim_amount": "money"}


def totals_table(title: str, stage: Stage, groups: Sequence[tuple[str, Flags]], *, outcomes: bool = True) -> Table:
    columns = {
        heading("group", "Rows", "text"): [label for label, _ in groups],
        heading("rows", "Count", "count"): [int(rows.sum()) for _, rows in groups],
    }
    for role, column in stage.roles.assigned().items():
        if role in _SUMMED and (outcomes or role == "exposure"):
            values = stage.data.numbers(column)
            label = str(Roles.model_fields[role].title)
            columns[heading(role, label, _SUMMED[role])] = [np.nansum(values[rows]) for _, rows in groups]
    return table_of_columns(title, columns)  # type: ignore[arg-type]

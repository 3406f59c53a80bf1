"""An account of every row and every cent of a claims file, from what came in to what was joined."""

from dataclasses import dataclass, field
from math import fsum

import numpy as np
import pandas as pd

from app.data.columns import Flags, Floats, label_of
from app.result import Cell, Row, Table, heading, table_of_rows

_EXAMPLES = 3


@dataclass
class Reconciliation:
    """Holds what is left of each row's count and amount, so that the lines cannot fail to add up."""

    count: Floats
    amount: Floats
    lines: dict[str, Row] = field(default_factory=dict)
    examples: list[tuple[str, int]] = field(default_factory=list)

    def total(self, code: str, label: str) -> tuple[float, float]:
        claims, amount = float(self.count.sum()), _sum(self.amount)
        self.lines[code] = {"code": code, "line": label, "claims": claims, "amount": amount}
        return claims, amount

    def account(self, code: str, label: str, rows: Flags, treatment: str, *, count: bool, amount: bool) -> None:
        """Record some rows, and say whether they still add to the count and to the amount."""
        claims, cost = float(self.count[rows].sum()), _sum(self.amount[rows])
        self.lines[code] = {"code": code, "line": label, "treatment": treatment if rows.any() else None}
        self.lines[code] |= {"claims": claims, "amount": cost}
        self.lines[code] |= {"claims_out": 0 if count else claims, "amount_out": 0 if amount else cost}
        self.examples += [(label, int(row)) for row in np.flatnonzero(rows)[:_EXAMPLES]]
        self.count, self.amount = (
            np.where(rows & (not count), 0, self.count),
            np.where(rows & (not amount), 0, self.amount),
        )

    def part(self, code: str, label: str, amount: float, treatment: str) -> None:
        """Some of the amount on the line before."""
        if amount:
            self.lines[code] = {"code": code, "line": label, "amount": round(amount, 8), "treatment": treatment}

    def leave_out(self, code: str, label: str, rows: Flags) -> None:
        self.account(code, label, rows, "Left out", count=False, amount=False)

    def tables(self, claims: pd.DataFrame) -> dict[str, Table]:
        columns = [
            heading("code", "Code", "text", shown=False),
            heading("line", "Claims", "text"),
            heading("claims", "Count", "count"),
            heading("amount", "Amount", "money"),
            heading("treatment", "Treatment", "text"),
            heading("claims_out", "Count left out", "count"),
            heading("amount_out", "Amount left out", "money"),
        ]
        note = "What came in, less what is left out, is what is joined."
        tables = {"reconciliation": table_of_rows("Reconciliation", columns, self.lines.values(), note)}
        if self.examples:
            own = [heading(f"column_{index}", name, "text") for index, name in enumerate(claims.columns)]
            columns = [heading("line", "Why", "text"), heading("row", "Row of claims", "count"), *own]
            rows = [
                {"line": label, "row": row + 1} | {each.name: _shown(claims[each.label].iloc[row]) for each in own}
                for label, row in self.examples
            ]
            tables["examples"] = table_of_rows("Example rows", columns, rows).folded()
        return tables


def _sum(amounts: Floats) -> float:
    return round(fsum(amounts[amounts != 0].tolist()), 8)


def _shown(value: Cell) -> Cell:
    return None if pd.isna(value) else label_of(value)

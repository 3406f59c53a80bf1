"""Cap each claim, keeping the whole amounts for the large-loss loading."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from app.data.columns import Floats, Positions
from app.data.preparation.keys import free_name
from app.data.preparation.step import JoinedClaims, NewColumn, OtherTables, Outcome, Stage, Step
from app.data.preparation.thresholds import suggested_cap, threshold_table
from app.errors import InvalidInput
from app.result import Notice, Table, heading, result_of, show


class CapLargeLosses(Step):
    """Adds the claim amount with each claim capped. Models use it, and a plan loads the excess back."""

    title: ClassVar[str] = "Cap large losses"
    kind: Literal["cap"] = "cap"
    cap: float = Field(gt=0)
    column: str | None = None
    """The amounts to cap: the claim amount unless given."""
    count: str | None = None
    """Where only row totals are known, the claims behind them: for the claim amount, the claim count unless given."""
    name: NewColumn = "claim_amount_capped"

    def describe(self) -> str:
        return f"Cap each claim{f' in {self.column}' if self.column else ''} at {show(self.cap, 'amount')}"

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        if not (column := stage.roles.claim_amount):
            return {}
        column = stage.uncapped.get(column, column)
        cap = suggested_cap(_thresholds(stage, *_claims(stage, column, stage.roles.claim_count)))
        return {"column": column, "cap": cap, "name": free_name(stage.frame.columns, f"{column}_capped")}

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        column = amount_column(stage, self.column)
        held = stage.roles.claim_amount
        is_the_amount = held is None or column in (held, stage.uncapped.get(held))
        count = self.count or (stage.roles.claim_count if is_the_amount else None)
        row, sizes, counts = _claims(stage, column, count)
        excess = np.bincount(row, np.maximum(sizes - self.cap, 0) * counts, len(stage.frame))
        whole = stage.data.numbers(column)
        made = stage.with_columns({self.name: pd.Series(np.where(excess > 0, (whole - excess).round(8), whole))})
        made = replace(made, uncapped={**stage.uncapped, self.name: stage.uncapped.get(column, column)})
        made = made.with_roles(claim_amount=self.name) if is_the_amount else made
        notices = []
        if column in stage.claims:
            made = replace(made, claims={**stage.claims, self.name: JoinedClaims(row, np.minimum(sizes, self.cap))})
        elif not count or (counts != 1).any():
            limit = f"{count} times the cap" if count else "the cap, as if it were one claim"
            message = f"Only row totals are known, so each is held to {limit}. Join the claims to cap each one exactly."
            notices.append(Notice(code="capped_by_row", message=message))

        table = _thresholds(stage, row, sizes, counts, self.cap)
        at_cap = table.where("is_cap", True).rows[0]
        conclusion = (
            f"Capping at {show(self.cap, 'amount')} touches {show(at_cap['claims_above'], 'count')} of the claims and "
            f"takes off {show(at_cap['share_of_cost'], 'percent')} of all cost, "
            f"for a large-loss loading of {show(at_cap['loading'], 'percent')}."
        ) + (" Test rows are capped too, but are not in these figures." if stage.split else "")
        figures = {heading("excess", "Cost above the cap", "money"): at_cap["excess"]}
        figures[heading("loading", "Large-loss loading", "percent")] = at_cap["loading"]
        report = result_of(conclusion, figures, {"thresholds": table}, notices)
        return Outcome(made, report, self.replace(column=column, count=count))


def amount_column(stage: Stage, chosen: str | None) -> str:
    if not (column := chosen or stage.roles.claim_amount):
        raise InvalidInput("No column is the claim amount.", "Choose one, or join the claims first.", field="column")
    stage.data.require_numbers(column, "column")
    return column


def _claims(stage: Stage, column: str, count: str | None) -> tuple[Positions, Floats, Floats]:
    """The row, size and number of claims: single ones if they were joined, or else each row's average."""
    if single := stage.claims.get(column):
        return single.row, single.amount, np.ones(len(single.row))
    totals = stage.data.numbers(column)
    row = np.flatnonzero(np.abs(totals) > 0)
    counts = np.ones(len(row))
    if count:
        stage.data.require_numbers(count, "count")
        counts = np.where(stage.data.numbers(count)[row] > 0, stage.data.numbers(count)[row], 1)
    return row, totals[row] / counts, counts


def _thresholds(stage: Stage, row: Positions, sizes: Floats, counts: Floats, cap: float | None = None) -> Table:
    unsealed = stage.is_unsealed[row]
    return threshold_table(sizes[unsealed], counts[unsealed], cap=cap)

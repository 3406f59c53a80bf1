"""Join a file of claims to the policies, as a count and an amount on each row."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from app.data.columns import Floats, Positions
from app.data.dataset import Dataset
from app.data.preparation import calendar
from app.data.preparation.claim_rules import (
    ClaimRows,
    Negative,
    Nil,
    account_for_amounts,
    account_for_matching,
    notices_of,
)
from app.data.preparation.cover_matching import Match, match_by_date, match_by_key
from app.data.preparation.join_suggestion import suggest_join
from app.data.preparation.keys import first_rows, free_name, joint_codes, key_codes
from app.data.preparation.reconciliation import Reconciliation
from app.data.preparation.recoveries import AS_BOOKED
from app.data.preparation.step import JoinedClaims, NewColumn, OtherTables, Outcome, Stage, Step
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.result import heading, result_of, show

_MOST_PERILS = 30


class KeyPair(Frozen):
    policy: str
    claim: str


class JoinClaims(Step):
    """Gives each claim to at most one policy row, and accounts for every claim that it does not."""

    title: ClassVar[str] = "Join claims"
    kind: Literal["join_claims"] = "join_claims"
    dataset: str
    """The id of the dataset of claims."""
    # A field called `keys` would make dict() take the step for a mapping.
    key_pairs: tuple[KeyPair, ...] = Field(alias="keys", min_length=1, max_length=10)
    amount: str
    claim_id: str | None = None
    """Rows that share this, their keys and their loss date are one claim."""
    count: str | None = None
    """The number of claims in each row of claims, if a row can hold several."""
    peril: str | None = None
    """Adds a count and an amount for each of this column's levels too."""
    loss_date: str | None = None
    """If given, a claim joins only a row whose cover, from `start` to `end`, holds this date."""
    start: str | None = None
    end: str | None = None
    end_covered: bool | None = None
    """Whether the end date is itself a day of cover. Judged from the dates unless given."""
    nil: Nil = "leave_out"
    """Claims whose amount is zero or missing."""
    negative: Negative = "net"
    """`net` takes them off the same policy row's claims, and what is left off all claims pro rata. `deduct` takes the
    amount off the row's total without counting a claim, and `count` does both."""
    identical: Literal["leave_out", "keep"] | None = None
    """Rows that repeat another in every column. Unless given, they are left out only if there is a claim id."""
    count_name: NewColumn = "claim_count"
    amount_name: NewColumn = "claim_amount"

    def describe(self) -> str:
        dates = f", with {self.loss_date} from {self.start} to {self.end}" if self.loss_date else ""
        return f"Join claims on {' and '.join(key.policy for key in self.key_pairs)}{dates}"

    def period_table(self) -> str:
        return self.dataset

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        names = {
            f"{what}_name": free_name(stage.frame.columns, f"claim_{what}", f"claim_{what}_joined")
            for what in ("count", "amount")
        }
        return names | (suggest_join(stage, other) if other else {})

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        step = self.replace(identical=self.identical or ("leave_out" if self.claim_id else "keep"))
        if self.loss_date and self.end_covered is None:
            step = step.replace(end_covered=calendar.is_end_covered(stage.data, self.start, self.end))
        return replace(step._join(stage, others(self.dataset).data), settled=step)

    def _join(self, stage: Stage, claims: Dataset) -> Outcome:
        claims.require_numbers(self.amount, "amount")
        if self.count_name == self.amount_name:
            raise InvalidInput("The count and the amount have one name.", "Change either.", field="amount_name")
        claim_key, match = self._match(stage.data, claims)
        rows = ClaimRows(
            claim=self._claim_of_each_row(claims, claim_key),
            peril=self._perils(claims),
            match=match,
            is_identical=claims.frame().duplicated().to_numpy(),
            has_amount=np.isfinite(claims.numbers(self.amount)),
        )
        account = Reconciliation(self._counts(claims), np.nan_to_num(claims.numbers(self.amount)))
        came_in = account.total("in", "In the file")
        matched = account_for_matching(
            account,
            rows,
            keeps_identical=self.identical == "keep",
            has_ids=bool(self.claim_id),
            has_dates=bool(self.loss_date),
        )
        booked = account.amount
        about_negatives = account_for_amounts(account, rows, matched, self.nil, self.negative)
        joined = account.total("joined", "Joined")

        made, compared = self._with_totals(stage, claims, rows, account), self.amount_name
        if "cancelled" in account.lines:
            compared = free_name(made.frame.columns, self.amount_name + AS_BOOKED)
            made = made.with_columns({compared: _by_policy_row(stage, match.row, booked)})
            about_negatives += f" {compared} keeps each row's amount as the file has it."

        unmatched = sum(
            float(account.lines.get(code, {}).get("claims") or 0) for code in ("no_policy", "outside_cover")
        )
        conclusion = (
            f"{show(joined[0], 'count')} of {show(came_in[0], 'count')} claims are joined. They cost "
            f"{show(joined[1], 'money')}, against {show(came_in[1], 'money')} in the file. "
            + (f"Unmatched: {show(unmatched, 'count')}." if unmatched else "Every claim finds its policy.")
        )
        figures = {
            heading("claims", "Claims joined", "count"): joined[0],
            heading("amount", "Amount joined", "money"): joined[1],
        }
        used = [*(key.claim for key in self.key_pairs), self.claim_id, self.loss_date, self.peril, self.amount]
        tables = account.tables(claims.frame(filter(None, used)))
        agreement = _against_earlier_totals(stage, made.data, self.count_name, compared)
        return Outcome(made, result_of(conclusion + agreement, figures, tables, notices_of(account, about_negatives)))

    def _match(self, policies: Dataset, claims: Dataset) -> tuple[Positions, Match]:
        for index, key in enumerate(self.key_pairs):
            policies.require(key.policy, f"keys.{index}.policy")
            claims.require(key.claim, f"keys.{index}.claim")
        ours, theirs = key_codes([(policies.series(key.policy), claims.series(key.claim)) for key in self.key_pairs])
        if self.loss_date:
            first, end = calendar.days_of(policies, self.start, "start"), calendar.days_of(policies, self.end, "end")
            loss = calendar.days_of(claims, self.loss_date, "loss_date")
            match = match_by_date(ours, first, end - (not self.end_covered), theirs, loss)
        else:
            match = match_by_key(ours, theirs)
        if not match.has_policy.any():
            raise InvalidInput("No claim's key matches a policy's.", "Check the key columns.", field="keys.0.policy")
        if (match.row < 0).all():
            raise InvalidInput("No loss falls within its policy's cover.", "Check the dates.", field="loss_date")
        return theirs, match

    def _counts(self, claims: Dataset) -> Floats:
        if not self.count:
            return np.ones(claims.rows)
        claims.require_numbers(self.count, "count")
        if (bad := ~(claims.numbers(self.count) >= 0)).any():
            raise InvalidInput(
                f"'{self.count}' is missing or negative on row {bad.argmax() + 1} of the claims.",
                "Correct it, or count one claim for each row.",
                field="count",
            )
        return claims.numbers(self.count)

    def _claim_of_each_row(self, claims: Dataset, claim_key: Positions) -> Positions:
        """The first row of the same claim. Ids may start again for each policy or year, so they are not enough."""
        own = np.arange(claims.rows)
        if not self.claim_id:
            return own
        claims.require(self.claim_id, "claim_id")
        ids, *dates = (claims.series(name).factorize()[0] for name in (self.claim_id, self.loss_date) if name)
        codes = joint_codes([claim_key, ids, *dates])
        return np.where((ids < 0) | (claim_key < 0), own, first_rows(codes, claims.rows)[codes])

    def _perils(self, claims: Dataset) -> Positions:
        if not self.peril:
            return np.zeros(claims.rows, np.intp)
        claims.require(self.peril, "peril")
        coded = claims.coded(self.peril)
        if (perils := np.count_nonzero(np.bincount(coded.codes)[: len(coded.values)])) > _MOST_PERILS:
            raise InvalidInput(
                f"'{self.peril}' has {perils:,} levels, and a peril may have {_MOST_PERILS}.",
                "Choose another column, or group its levels first.",
                field="peril",
            )
        return coded.codes.astype(np.intp)

    def _with_totals(self, stage: Stage, claims: Dataset, rows: ClaimRows, account: Reconciliation) -> Stage:
        parts = {"": (np.arange(claims.rows), account.count)}
        if self.peril:
            # A claim with rows under two perils counts once under each.
            count = (
                account.count[rows.claim] * ~pd.Series(joint_codes([rows.claim, rows.peril])).duplicated().to_numpy()
            )
            labels = claims.coded(self.peril).labels()
            parts |= {f"_{labels[code]}": (np.flatnonzero(rows.peril == code), count) for code in np.unique(rows.peril)}
        single, policy_row = dict(stage.claims), rows.match.row
        for suffix, (part, count) in parts.items():
            for field, values in (("count_name", count), ("amount_name", account.amount)):
                totals = _by_policy_row(stage, policy_row[part], values[part])
                stage = stage.with_columns({getattr(self, field) + suffix: totals}, field)
            if account.count.max() <= 1:
                whole = np.bincount(rows.claim[part], account.amount[part], claims.rows)
                single[self.amount_name + suffix] = JoinedClaims(policy_row[whole != 0], whole[whole != 0])
        return replace(stage.with_roles(claim_count=self.count_name, claim_amount=self.amount_name), claims=single)


def _by_policy_row(stage: Stage, row: Positions, values: Floats) -> pd.Series[Any]:
    return pd.Series(np.bincount(row + 1, values, len(stage.frame) + 1)[1:].round(8))


def _against_earlier_totals(before: Stage, after: Dataset, count: str, amount: str) -> str:
    roles = before.roles
    if roles.claim_count and (after.numbers(roles.claim_count) % 1 > 0).any():
        return ""  # Claims that were spread over calendar years are bound to differ.
    sentences = ""
    for earlier, name in ((roles.claim_count, count), (roles.claim_amount, amount)):
        if earlier:
            differ = int((np.abs(np.nan_to_num(after.numbers(earlier)) - after.numbers(name)) >= 0.005).sum())
            rows = counted(differ, "row") if differ else "every row"
            sentences += f" {name} {'differs from' if differ else 'equals'} {earlier} on {rows}."
    return sentences

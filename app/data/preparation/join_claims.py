"""Join a file of claims to the policies, as a count and an amount on each row."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from app.data.columns import Flags, Floats, Positions
from app.data.dataset import Dataset
from app.data.preparation import calendar
from app.data.preparation.cover_matching import Match, match_by_date, match_by_key
from app.data.preparation.join_suggestion import suggest_join
from app.data.preparation.keys import first_rows, free_name, joint_codes, key_codes
from app.data.preparation.reconciliation import Reconciliation
from app.data.preparation.step import JoinedClaims, NewColumn, NewColumns, OtherTables, Outcome, Stage, Step
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.result import Notice, heading, result_of, show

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
    nil: Literal["leave_out", "count"] = "leave_out"
    """Claims whose amount is zero or missing."""
    negative: Literal["leave_out", "deduct", "count"] = "leave_out"
    """`deduct` takes the amount off the row's total without counting a claim; `count` does both."""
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
        claim_key, match = self._match(stage.data, claims)
        claim = self._claim_of_each_row(claims, claim_key)
        account = Reconciliation(self._counts(claims), np.nan_to_num(claims.numbers(self.amount)))
        came_in = account.total("in", "In the file")
        self._reconcile(account, claims, claim, match)
        joined = account.total("joined", "Joined")

        columns = self._totals(stage, match.row, account.count, account.amount)
        columns = {**columns, **self._by_peril(stage, claims, claim, match.row, account)}
        made = stage.with_columns({self.count_name: columns[self.count_name]}, "count_name")
        made = made.with_columns({name: columns[name] for name in columns if name != self.count_name}, "amount_name")
        single = None
        if account.count.max() <= 1:
            whole = np.bincount(claim, account.amount, claims.rows)
            single = JoinedClaims(self.amount_name, match.row[whole != 0], whole[whole != 0])
        made = replace(made.with_roles(claim_count=self.count_name, claim_amount=self.amount_name), claims=single)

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
        agreement = self._against_earlier_totals(stage, columns)
        return Outcome(made, result_of(conclusion + agreement, figures, tables, _notices(account)))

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

    def _reconcile(self, account: Reconciliation, claims: Dataset, claim: Positions, match: Match) -> None:
        identical, is_kept = claims.frame().duplicated().to_numpy(), self.identical == "keep"
        account.account(
            "identical", "Identical rows", identical, "Kept" if is_kept else "Left out", count=is_kept, amount=is_kept
        )
        live: Flags = ~identical | is_kept
        if self.claim_id:
            further = live & (claim != np.arange(claims.rows))
            account.account("repeated_id", "Repeated claim id", further, "Added to its claim", count=False, amount=True)
        account.leave_out("no_policy", "No policy", live & ~match.has_policy)
        if self.loss_date:
            account.leave_out("outside_cover", "Outside cover, or undated", live & match.has_policy & (match.row < 0))
        live &= match.row >= 0
        account.total("matched", "Matched")
        account.account(
            "ambiguous", "Several policy rows", live & match.is_ambiguous, "Given to one row", count=True, amount=True
        )

        whole, size = (
            np.bincount(claim, each, claims.rows)[claim] for each in (account.amount, np.abs(account.amount))
        )
        # Payments and their reversals cancel only to within rounding.
        is_nil = np.abs(whole) <= 1e-12 * size
        is_blank = np.bincount(claim, np.isfinite(claims.numbers(self.amount)), claims.rows)[claim] == 0
        counts = self.nil == "count"
        for code, label, rows in (("nil", "Nil", is_nil & ~is_blank), ("no_amount", "No amount", is_blank)):
            account.account(code, label, live & rows, "Counted" if counts else "Left out", count=counts, amount=False)
        account.account(
            "negative",
            "Negative",
            live & ~is_nil & (whole < 0),
            {"leave_out": "Left out", "deduct": "Deducted, not counted", "count": "Counted and deducted"}[
                self.negative
            ],
            count=self.negative == "count",
            amount=self.negative != "leave_out",
        )

    def _totals(self, stage: Stage, row: Positions, count: Floats, amount: Floats, suffix: str = "") -> NewColumns:
        if self.count_name == self.amount_name:
            raise InvalidInput("The count and the amount have one name.", "Change either.", field="amount_name")
        return {
            name + suffix: pd.Series(np.bincount(row + 1, values, len(stage.frame) + 1)[1:].round(8))
            for name, values in ((self.count_name, count), (self.amount_name, amount))
        }

    def _by_peril(
        self, stage: Stage, claims: Dataset, claim: Positions, row: Positions, account: Reconciliation
    ) -> NewColumns:
        if not self.peril:
            return {}
        claims.require(self.peril, "peril")
        coded = claims.coded(self.peril)
        if len(coded.values) > _MOST_PERILS:
            raise InvalidInput(
                f"'{self.peril}' has {len(coded.values):,} levels, and a peril may have {_MOST_PERILS}.",
                "Choose another column, or group its levels first.",
                field="peril",
            )
        # A claim with rows under two perils counts once under each.
        count = account.count[claim] * ~pd.Series(claim * coded.size + coded.codes).duplicated().to_numpy()
        columns: dict[str, pd.Series[Any]] = {}
        for code, label in enumerate(coded.labels()):
            if (rows := coded.codes == code).any():
                columns |= self._totals(stage, row[rows], count[rows], account.amount[rows], f"_{label}")
        return columns

    def _against_earlier_totals(self, stage: Stage, columns: NewColumns) -> str:
        if stage.roles.claim_count and (stage.data.numbers(stage.roles.claim_count) % 1 > 0).any():
            return ""  # Claims that were spread over calendar years are bound to differ.
        sentences = ""
        for earlier, name in ((stage.roles.claim_count, self.count_name), (stage.roles.claim_amount, self.amount_name)):
            if earlier:
                differ = int((np.abs(np.nan_to_num(stage.data.numbers(earlier)) - columns[name]) >= 0.005).sum())
                verdict = (
                    f"differs from {earlier} on {counted(differ, 'row')}"
                    if differ
                    else f"equals {earlier} on every row"
                )
                sentences += f" {name} {verdict}."
        return sentences


def _notices(account: Reconciliation) -> list[Notice]:
    consequences = {
        "identical": "repeat another row in every column. Check whether they are real",
        "no_policy": "have no policy, so no model prices them",
        "outside_cover": "are not dated within their policy's cover, so no model prices them",
        "ambiguous": "fit several policy rows, and each is given to one. Add a key or the dates to tell the rows apart",
        "no_amount": "have no amount, so their cost is not priced",
        "negative": "are negative",
    }
    return [
        Notice(
            code=f"{code}_claims",
            message=f"Claims worth {show(line['amount'], 'money')} ({show(line['claims'], 'count')} in all) {words}."
            + (" Left out, they do not lower the price." if code == "negative" and line["amount_out"] else ""),
        )
        for code, words in consequences.items()
        if (line := account.lines.get(code)) and line["claims"]
    ]

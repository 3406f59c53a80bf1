"""Split the rows into training, validation and test."""

import datetime
from dataclasses import replace
from typing import Any, ClassVar, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from app.data.columns import Positions, level_key
from app.data.dataset import Dataset, Part
from app.data.preparation.keys import free_name
from app.data.preparation.step import NewColumn, OtherTables, Outcome, Stage, Step
from app.data.preparation.totals import totals_by_group
from app.errors import InvalidInput, counted, listed, unknown_name
from app.result import Notice, result_of, show

PARTS: tuple[Part, ...] = get_args(Part)
_USUAL_WORDS = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "test": 2, "holdout": 2}


class Split(Step):
    """Models are fitted on training rows and judged on validation rows. Test rows stay sealed until opened."""

    title: ClassVar[str] = "Split for validation"
    kind: Literal["split"] = "split"
    by: Literal["random", "date", "column"] = "random"
    validation: float = Field(default=0.2, ge=0, lt=1)
    """At random: the share for validation."""
    test: float = Field(default=0.1, ge=0, lt=1)
    seed: int = Field(default=1, ge=0, lt=2**32)
    keep_together: str | None = None
    """At random: rows that share this column's value share a part. The policy id unless given."""
    column: str | None = None
    """By date: the date. From a column: the column that names each row's part."""
    validation_from: datetime.date | None = None
    test_from: datetime.date | None = None
    validation_levels: tuple[str, ...] = ()
    """From a column: its validation values, the rest being training. Not needed if it says train, validation, test."""
    test_levels: tuple[str, ...] = ()
    name: NewColumn = "split"

    def describe(self) -> str:
        if self.by == "random":
            together = f" by {self.keep_together}" if self.keep_together else ""
            shares = f"{self.validation:.0%} validation, {self.test:.0%} test"
            return f"Split at random{together}: {shares}, seed {self.seed}"
        starts = {"validation": self.validation_from, "test": self.test_from}
        dates = ", ".join(f"{part} from {start}" for part, start in starts.items() if start)
        return f"Split by {self.column}" + (f": {dates}" if self.by == "date" else "")

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        name = free_name(stage.frame.columns, "split")
        return {"keep_together": stage.roles.policy_id, "column": stage.roles.date, "name": name}

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        if stage.split:
            raise InvalidInput("The rows are already split.", "Change that step instead.")
        step = self.replace(keep_together=self.keep_together or stage.roles.policy_id) if self.by == "random" else self
        part = {"random": step._at_random, "date": step._by_date, "column": step._from_column}[self.by](stage.data)
        shares = np.bincount(part, minlength=len(PARTS)) / len(part)
        if not 0 < shares[0] < 1:
            raise InvalidInput(
                f"That makes {'every' if shares[0] else 'no'} row a training row.", "Check the settings."
            )
        column = pd.Series(pd.Categorical.from_codes(part.astype(np.int8), pd.Index(PARTS)))
        sizes = ", ".join(f"{show(share, 'percent')} {name}" for name, share in zip(PARTS, shares, strict=True))
        # Claims by part would give the sealed rows' experience away.
        table = totals_by_group("Parts", stage, [name.capitalize() for name in PARTS], part, outcomes=False)
        report = result_of(f"The rows are {sizes}.", {}, {"parts": table}, self._undated(stage.data))
        return Outcome(replace(stage.with_columns({self.name: column}), split=self.name), report, step)

    def _undated(self, data: Dataset) -> list[Notice]:
        rows = int(data.series(self.column or "").isna().sum()) if self.by == "date" else 0
        message = f"Put in training for want of a {self.column}: {counted(rows, 'row')}."
        return [Notice(code="undated_rows", message=message)] if rows else []

    def _at_random(self, data: Dataset) -> Positions:
        """Drawn from a hash of the key, so that a policy keeps its part when the steps run on next year's extract."""
        keys = np.arange(data.rows, dtype=np.uint64)
        if self.keep_together:
            data.require(self.keep_together, "keep_together")
            column = data.series(self.keep_together)
            hashes = pd.util.hash_pandas_object(column, index=False, categorize=False).to_numpy()
            keys = np.where(column.isna(), keys, hashes)
        draw = pd.util.hash_array(pd.util.hash_array(keys) + np.uint64(self.seed)) / 2**64
        return np.where(draw < self.test, 2, np.where(draw < self.test + self.validation, 1, 0))

    def _by_date(self, data: Dataset) -> Positions:
        if data.require(self.column or "", "column") != "date":
            raise InvalidInput(
                f"'{self.column}' is not a date column.", "Choose one, or split from a column.", field="column"
            )
        if self.validation_from and self.test_from and self.test_from <= self.validation_from:
            raise InvalidInput("The test rows must start after the validation rows.", field="test_from")
        dates, part = data.series(self.column or ""), np.zeros(data.rows, dtype=np.intp)
        for index, start in ((1, self.validation_from), (2, self.test_from)):
            if start:
                part[(dates >= pd.Timestamp(start)).to_numpy()] = index
        return part

    def _from_column(self, data: Dataset) -> Positions:
        data.require(self.column or "", "column")
        coded = data.coded(self.column or "")
        labels = coded.labels()
        part_of = (
            dict.fromkeys(map(level_key, labels), 0) if self.validation_levels or self.test_levels else _USUAL_WORDS
        )
        for index, field in ((1, "validation_levels"), (2, "test_levels")):
            for level in getattr(self, field):
                if level_key(level) not in part_of:
                    raise unknown_name(f"'{self.column}' level", level, labels, field)
                part_of[level_key(level)] = index
        part = np.array([part_of.get(level_key(label), -1) for label in labels])[coded.codes]
        if (part < 0).any():
            unknown = coded.labels(np.unique(coded.codes[part < 0]).astype(np.intp))
            raise InvalidInput(
                f"'{self.column}' holds {listed(unknown)}, which name no part.",
                "Say which values are validation and which are test.",
                field="validation_levels",
            )
        return np.asarray(part)

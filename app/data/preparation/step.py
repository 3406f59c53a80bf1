"""What every preparation step is given, and what it gives back."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import StringConstraints

from app.data.columns import Flags, Floats, Positions, level_key
from app.data.dataset import Dataset
from app.data.roles import Roles
from app.errors import InvalidInput
from app.frozen import Frozen
from app.result import Result

NewColumn = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
NewColumns = Mapping[str, "pd.Series[Any]"]


@dataclass(frozen=True)
class JoinedClaims:
    """The single claims behind a column of totals, so that a later step can cap each one."""

    row: Positions
    amount: Floats

    def moved(self, new_row: Positions) -> JoinedClaims:
        """Without those whose row is now -1."""
        row = new_row[self.row]
        return JoinedClaims(row[row >= 0], self.amount[row >= 0])


@dataclass(frozen=True)
class Stage:
    """The table between two steps. Its columns have the types that `Dataset` asks for."""

    frame: pd.DataFrame
    roles: Roles
    split: str | None = None
    uncapped: Mapping[str, str] = field(default_factory=dict)
    """For each column of capped amounts, the column that holds them whole. They give a plan's large-loss loading."""
    claims: Mapping[str, JoinedClaims] = field(default_factory=dict)
    """For each column of amounts that was joined, or made from one that was."""

    @cached_property
    def data(self) -> Dataset:
        return Dataset.of(self.frame, split=self.split)

    @property
    def is_unsealed(self) -> Flags:
        """The rows whose outcomes a report may show."""
        return (self.frame[self.split] != "test").to_numpy() if self.split else np.ones(len(self.frame), bool)

    def with_columns(self, columns: NewColumns, field: str = "name") -> Stage:
        """A step never overwrites a column, so a name means the same in every later step and in scoring."""
        taken = set(map(level_key, self.frame.columns))
        for name in columns:
            if level_key(name) in taken:
                raise InvalidInput(f"There is already a column '{name}'.", "Choose another name.", field=field)
            taken.add(level_key(name))
        added = pd.DataFrame({name: column.array for name, column in columns.items()}, index=self.frame.index)
        return replace(self, frame=pd.concat([self.frame, added], axis=1))

    def with_roles(self, **columns: str | None) -> Stage:
        return replace(self, roles=self.roles.replace(**columns))

    def keeping(self, positions: Positions) -> Stage:
        """Some of the rows, each at most once."""
        new_row = np.full(len(self.frame), -1)
        new_row[positions] = np.arange(len(positions))
        claims = {column: each.moved(new_row) for column, each in self.claims.items()}
        return replace(self, frame=self.frame.take(positions).reset_index(drop=True), claims=claims)


# Opens another stored dataset by its id, such as the claims or a lookup table.
OtherTables = Callable[[str], Stage]


@dataclass(frozen=True)
class Outcome:
    stage: Stage
    report: Result
    """What the step did, led by a sentence. It is shown as the preview, and kept with the new dataset."""
    settled: Step | None = None
    """The step to record, if it has filled in defaults or copied in a table that it needs to run again."""


class Step(Frozen):
    title: ClassVar[str]
    """In the menu of steps."""

    @abstractmethod
    def describe(self) -> str:
        """One line, with its settings."""

    @abstractmethod
    def apply(self, stage: Stage, others: OtherTables) -> Outcome: ...

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        """Likely values for its form. `other` is the dataset chosen in its `dataset` field, if it has one."""
        return {}

    @classmethod
    def suggest_for_column(cls, stage: Stage, column: str) -> dict[str, Any]:
        """More likely values, for a form that is drawn again once its column is chosen."""
        return {}

    def period_table(self) -> str | None:
        """The id of another dataset that belongs to this extract's period, and that a replay must replace."""
        return None

    # Scoring runs only the steps that make a column which the rows lack and the model needs.

    def makes_for_scoring(self) -> Mapping[str, tuple[str, ...]]:
        """Each column that it can work out for one row alone, with the columns that it reads."""
        return {}

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        """Those columns, row for row, missing where they cannot be worked out. It never refuses over a row's values."""
        return {}

    def notes_for_scoring(self, data: Dataset) -> Iterable[tuple[Positions, Sequence[str]]]:
        """Rows on which something was assumed, with a sentence for each."""
        return ()

"""Add columns from a table, such as the zone of each postcode."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from app.data.columns import ColumnType, Positions, label_of, level_key, type_of
from app.data.dataset import Dataset
from app.data.preparation.cover_matching import match_by_key
from app.data.preparation.keys import key_codes
from app.data.preparation.step import NewColumns, OtherTables, Outcome, Stage, Step
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.result import Heading, Notice, heading, result_of, table_of_columns

_MOST_CELLS = 5_000_000
_DTYPES = {"number": "float64", "text": "str", "date": "datetime64[us]"}


class CopiedColumn(Frozen):
    type: ColumnType
    values: tuple[float | str | None, ...]

    @staticmethod
    def of(column: pd.Series[Any]) -> CopiedColumn:
        plain = column.astype("str") if type_of(column) == "date" else column
        return CopiedColumn(type=type_of(column), values=tuple(plain.astype(object).where(column.notna(), None)))

    def series(self) -> pd.Series[Any]:
        return pd.Series(self.values, dtype=_DTYPES[self.type])

    @model_validator(mode="after")
    def _holds_its_type(self) -> Self:
        if not set(map(type, self.values)) <= {float if self.type == "number" else str, type(None)}:
            raise ValueError(f"Every value must be a {self.type}")
        self.series()
        return self


class Lookup(Step):
    """Adds the columns of another table, from the row that has the same key."""

    title: ClassVar[str] = "Look up in a table"
    kind: Literal["lookup"] = "lookup"
    dataset: str | None = None
    """The id of the dataset that holds the table. It is read only if `table` is not given."""
    column: str
    """The key in these rows."""
    key: str
    """The key in the table."""
    columns: tuple[str, ...] = ()
    """The columns to add: all but the key, unless given."""
    table: dict[str, CopiedColumn] | None = None
    """Filled in by the step, so that it replays and scores after the dataset is deleted."""

    @model_validator(mode="after")
    def _table_is_whole(self) -> Self:
        if self.table is not None:
            if not {self.key, *self.columns} <= set(self.table):
                raise ValueError("The table must hold the key and the columns")
            if len({len(column.values) for column in self.table.values()}) > 1:
                raise ValueError("The table's columns must be of one length")
        return self

    def describe(self) -> str:
        return f"Look up {', '.join(self.columns) or 'columns'} by {self.column}"

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        if other is None:
            return {}
        ours = {level_key(name): name for name in stage.frame.columns}
        shared = [name for name in other.frame.columns if level_key(name) in ours]
        key = max(shared, key=lambda name: other.frame[name].nunique(), default=other.frame.columns[0])
        added = [name for name in other.frame.columns if name != key and name not in shared]
        return {"key": key, "column": ours.get(level_key(key)), "columns": added}

    def makes_for_scoring(self) -> dict[str, tuple[str, ...]]:
        return dict.fromkeys(self.columns, (self.column,))

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        table = self._copied()
        ours, theirs = key_codes([(data.series(self.column), table.series(self.key))])
        return self._taken(table, match_by_key(theirs, ours).row)

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        stage.data.require(self.column, "column")
        table = others(self.dataset).data if self.dataset and self.table is None else self._copied()
        table.require(self.key, "key")
        columns = self.columns or tuple(name for name in table.types if name != self.key)
        if not columns or table.rows * (len(columns) + 1) > _MOST_CELLS:
            raise InvalidInput(
                f"A lookup needs a column besides its key, and at most {_MOST_CELLS:,} cells.",
                "Choose other columns, or another table.",
                field="columns",
            )
        ours, theirs = key_codes([(stage.frame[self.column], table.series(self.key))])
        first = match_by_key(theirs, theirs).row
        for name in columns:
            table.require(name, "columns")
            self._refuse_conflicts(table, name, first)
        row = match_by_key(theirs, ours).row
        if (row < 0).all():
            raise InvalidInput(f"No '{self.column}' is in the table.", "Check the two key columns.", field="column")
        copy = self.table or {name: CopiedColumn.of(table.series(name)) for name in (self.key, *columns)}
        step = self.model_copy(update={"columns": columns, "table": copy})
        made = stage.with_columns(step._taken(table, row), "columns")

        conclusion = f"{int((row >= 0).sum()):,} of {counted(len(row), 'row')} find their {self.column} in the table."
        if (row >= 0).all():
            return Outcome(made, result_of(conclusion, {}), step)
        absent = stage.frame[self.column][row < 0].value_counts(dropna=False)
        absent = absent[absent > 0]
        message = f"Not in the table: {counted(len(absent), 'key')}. The new columns are missing on their rows."
        commonest: dict[Heading, list[Any]] = {
            heading("key", self.column, "text"): [None if pd.isna(key) else label_of(key) for key in absent.index[:20]],
            heading("rows", "Rows", "count"): absent.iloc[:20].tolist(),
        }
        tables = {"unmatched": table_of_columns("Commonest unmatched keys", commonest)}
        return Outcome(made, result_of(conclusion, {}, tables, [Notice(code="unmatched_keys", message=message)]), step)

    def _copied(self) -> Dataset:
        if self.table is None:
            raise InvalidInput("A lookup needs a table.", "Choose the dataset that holds it.", field="dataset")
        return Dataset.of(pd.DataFrame({name: column.series() for name, column in self.table.items()}))

    def _refuse_conflicts(self, table: Dataset, name: str, first: Positions) -> None:
        values = table.series(name).factorize()[0]
        if len(rows := np.flatnonzero((first >= 0) & (values != values[first]))):
            raise InvalidInput(
                f"The key '{label_of(table.series(self.key).iloc[rows[0]])}' has more than one {name}, "
                f"on rows {first[rows[0]] + 1} and {rows[0] + 1} of the table.",
                "Keep one row for each key.",
                field="key",
            )

    def _taken(self, table: Dataset, row: Positions) -> NewColumns:
        columns = {name: table.series(name) for name in self.columns}
        compact = {name: each.astype("category") if type_of(each) == "text" else each for name, each in columns.items()}
        return {name: pd.Series(each.array.take(row, allow_fill=True)) for name, each in compact.items()}

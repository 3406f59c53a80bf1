"""A condition on one column that decides which rows are kept."""

import operator
from datetime import date
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from app.data.columns import Flags, label_of, level_key
from app.data.dataset import Dataset
from app.errors import InvalidInput, listed, unknown_name
from app.frozen import Frozen

Operator = Literal[">", ">=", "<", "<=", "==", "!=", "in", "not_in", "missing", "not_missing"]
OPERATOR_WORDS: dict[Operator, str] = {
    ">": ">",
    ">=": "≥",
    "<": "<",
    "<=": "≤",
    "==": "is",
    "!=": "is not",
    "in": "is one of",
    "not_in": "is none of",
    "missing": "is missing",
    "not_missing": "is not missing",
}
_ORDERINGS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Filter(Frozen):
    """Keeps the rows that meet it. A missing value meets only `!=`, `not_in` and `missing`."""

    column: str
    op: Operator
    value: float | str | tuple[float | str, ...] | None = None
    """A number, a level or a date as YYYY-MM-DD; a list of them for `in` and `not_in`."""

    @model_validator(mode="after")
    def _value_suits_operator(self) -> Self:
        if self.value is None and self.op not in ("missing", "not_missing"):
            raise ValueError(f"The filter on '{self.column}' needs a value")
        if isinstance(self.value, tuple) and self.op not in ("in", "not_in"):
            raise ValueError(f"'{self.op}' takes one value. Use 'in' or 'not_in' for a list")
        return self

    def __str__(self) -> str:
        return f"{self.column} {OPERATOR_WORDS[self.op]} {listed(self._labels())}".strip()

    def keeps(self, dataset: Dataset, field: str | None = None) -> Flags:
        column_type = dataset.require(self.column, field)
        if self.op in ("missing", "not_missing"):
            missing = dataset.series(self.column).isna().to_numpy()
            return missing if self.op == "missing" else ~missing
        if self.op in _ORDERINGS:
            dataset.require_numbers(self.column, field, or_dates=True)
            ordered = _ORDERINGS[self.op](dataset.series(self.column), self._bounds(column_type, field)[0])
            return np.asarray(ordered)
        if column_type == "text":
            coded, wanted = dataset.coded(self.column), set(map(level_key, self._labels()))
            found = np.array([level_key(label) in wanted for label in coded.labels()])[coded.codes]
        else:
            found = dataset.series(self.column).isin(self._bounds(column_type, field)).to_numpy()
        return np.asarray(found if self.op in ("==", "in") else ~found)

    def require_known_levels(self, dataset: Dataset, field: str | None = None) -> None:
        """A misspelt level would otherwise quietly filter nothing."""
        if dataset.require(self.column, field) == "text" and self.op in ("==", "!=", "in", "not_in"):
            levels = dataset.coded(self.column).labels()
            keys = set(map(level_key, levels))
            for label in self._labels():
                if level_key(label) not in keys:
                    raise unknown_name(f"'{self.column}' level", label, levels, field)

    def _labels(self) -> list[str]:
        if self.op in ("missing", "not_missing"):
            return []
        return [label_of(value) for value in (self.value if isinstance(self.value, tuple) else [self.value])]

    def _bounds(self, column_type: str, field: str | None) -> list[Any]:
        try:
            if column_type == "date":
                return [np.datetime64(date.fromisoformat(label), "s") for label in self._labels()]
            return [float(label) for label in self._labels()]
        except ValueError:
            raise InvalidInput(
                f"'{self.column}' is a {column_type} column, and cannot be compared with {listed(self._labels())}.",
                "Write dates as 2024-12-31." if column_type == "date" else "Write numbers as 1234.5.",
                field=field,
            ) from None

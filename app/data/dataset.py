"""A table of typed columns that never changes. Columns are loaded and coded on first use."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from app import memory
from app.data.columns import (
    CodedColumn,
    ColumnType,
    Flags,
    Floats,
    Positions,
    as_numbers,
    code_column,
    expanded,
    type_of,
)
from app.errors import InvalidInput, unknown_name

_SAMPLE = 4096
Part = Literal["training", "validation", "test"]


class Dataset:
    """Numbers are float64, dates datetime64, and text is `str` or categorical. Treat every array as read-only."""

    def __init__(
        self,
        types: Mapping[str, ColumnType],
        rows: int,
        load: Callable[[str], pd.Series[Any]],
        *,
        id: str | None = None,
        split: str | None = None,
    ) -> None:
        self.types = dict(types)
        self.rows = rows
        self.id = id
        self.split = split
        """The column that says which part each row is in, if the dataset has a split."""
        self._load = load
        self._lineage: Hashable = ()
        self._remembered: dict[Hashable, Any] = {}

    @staticmethod
    def of(frame: pd.DataFrame, *, id: str | None = None, split: str | None = None) -> Dataset:
        types = {name: type_of(frame[name]) for name in frame.columns}
        return Dataset(types, len(frame), lambda name: frame[name].reset_index(drop=True), id=id, split=split)

    def remember[T](self, what: Hashable, compute: Callable[[], T]) -> T:
        """Keep something worked out from these rows: in the shared cache if they are stored, else with them."""
        if self.id:
            return memory.remember(self.id, (self._lineage, what), compute)
        if what not in self._remembered:
            self._remembered[what] = compute()
        return cast(T, self._remembered[what])

    def require(self, name: str, field: str | None = None) -> ColumnType:
        if name not in self.types:
            raise unknown_name("column", name, self.types, field)
        return self.types[name]

    def require_numbers(self, name: str, field: str | None = None, *, or_dates: bool = False) -> None:
        found = self.require(name, field)
        if found == "text" or (found == "date" and not or_dates):
            raise InvalidInput(
                f"'{name}' is a {found} column, and numbers are needed here.",
                "Choose another column, or change this one's type.",
                field=field,
            )

    def series(self, name: str) -> pd.Series[Any]:
        self.require(name)
        return self.remember(("series", name), lambda: expanded(self._load(name)))

    def numbers(self, name: str) -> Floats:
        self.require_numbers(name, or_dates=True)
        return as_numbers(self.series(name))

    def coded(self, name: str) -> CodedColumn:
        self.require(name)
        return self.remember(("coded", name), lambda: self._code(name))

    def repeats_itself(self, name: str) -> bool:
        """Whether the column is worth coding. One with a value for nearly every row is seldom a factor."""
        column = self._load(name)
        is_cheap = column.dtype == "category" or self.rows <= 16 * _SAMPLE
        return is_cheap or column.iloc[:: self.rows // _SAMPLE].nunique() <= _SAMPLE / 20

    def compact(self, name: str) -> pd.Series[Any]:
        """The column in the least memory: numbers and dates that repeat themselves are categorical too."""
        if (column := self._load(name)).dtype == "category":
            return column
        column = self.series(name)
        if not self.repeats_itself(name):
            return column
        coded = self.coded(name)
        if 4 * coded.size > self.rows:
            return column
        codes = coded.codes.astype(np.min_scalar_type(-coded.size))
        codes[codes == len(coded.values)] = -1
        return pd.Series(pd.Categorical.from_codes(codes, coded.values, validate=False))

    def frame(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        wanted = self.types if names is None else names
        return pd.DataFrame({name: self.series(name) for name in wanted}, index=pd.RangeIndex(self.rows), copy=False)

    def with_columns(self, added: Mapping[str, pd.Series[Any]]) -> Dataset:
        def load(name: str) -> pd.Series[Any]:
            return added[name].reset_index(drop=True) if name in added else self.series(name)

        return Dataset(
            self.types | {name: type_of(column) for name, column in added.items()}, self.rows, load, split=self.split
        )

    def detached(self, names: Iterable[str]) -> Dataset:
        """The same rows with only these columns, held in memory, to send to another machine."""
        return Dataset.of(self.frame(names))

    def __getstate__(self) -> object:
        if self.id:
            raise TypeError("Stored rows must be detached before they are sent to another machine.")
        return vars(self)

    def row_numbers(self, positions: Positions) -> Positions:
        """Where these rows stand in the whole dataset, counting from 1."""
        return positions + 1

    def subset(self, positions: Positions, what: Hashable | None = None) -> Dataset:
        """Some of the rows. `what` names the choice, so that work on them is cached beside this dataset's."""
        return _Subset(self, positions, what)

    def where(self, keep: Flags, what: Hashable | None = None) -> Dataset:
        return self if keep.all() else self.subset(np.flatnonzero(keep), what)

    def part(self, *parts: Part) -> Dataset:
        """The rows in these parts of the split. Without a split, every row is a training row."""
        split = self.split
        if split is None:
            return self if "training" in parts else self.subset(np.arange(0))
        positions = self.remember(("part", parts), lambda: np.flatnonzero(self.series(split).isin(parts)))
        return self.subset(positions, parts)

    def _code(self, name: str) -> CodedColumn:
        # Loaded afresh: a factor's codes are an eighth of its size, and usually all that is needed.
        return code_column(self._load(name))


def _rows_of(whole: Dataset, positions: Positions, name: str) -> pd.Series[Any]:
    return pd.Series(whole.series(name).array.take(positions), name=name, copy=False)


class _Subset(Dataset):
    def __init__(self, whole: Dataset, positions: Positions, what: Hashable | None) -> None:
        load = partial(_rows_of, whole, positions)
        super().__init__(whole.types, len(positions), load, id=None if what is None else whole.id, split=whole.split)
        self._whole = whole
        self._positions = positions
        self._lineage = (whole._lineage, what)

    def detached(self, names: Iterable[str]) -> Dataset:
        # Cut from the whole, so that levels are coded there as they are here.
        return self._whole.detached(names).subset(self._positions)

    def __sizeof__(self) -> int:
        return self._positions.nbytes

    def row_numbers(self, positions: Positions) -> Positions:
        return self._whole.row_numbers(self._positions[positions])

    def _code(self, name: str) -> CodedColumn:
        whole = self._whole.coded(name)
        return CodedColumn(whole.values, whole.codes.take(self._positions))

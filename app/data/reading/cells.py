"""A column of written cells, held so that each distinct spelling is looked at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.data.columns import Codes, Flags, Positions

# Written cells that were coded as they were parsed, which is quicker for a column that repeats itself.
CODED_CELLS = pa.dictionary(pa.int32(), pa.string())
_SAMPLE = 20_000
_NOTHING = pa.scalar(None, pa.string())
_EMPTY = pa.scalar("")


@dataclass(frozen=True)
class Cells:
    written: pa.Array | pa.ChunkedArray
    """The distinct cells as they stand; or every row's, where nearly all differ."""
    values: pa.Array | pa.ChunkedArray
    """The same without outer spaces, and null where empty."""
    codes: Codes | None
    """Each row's position in `values`; None where there is a value for each row."""

    @staticmethod
    def of(column: pa.ChunkedArray) -> Cells:
        if pa.types.is_dictionary(column.type):
            written, codes = _under_one_dictionary(column)
        elif len(column) < 2 or _nearly_all_distinct(column):
            written, codes = column, None
        else:
            coded = encoded(column)
            written, codes = coded.dictionary, coded.indices.to_numpy().view(np.uint32)
        return Cells(written, trimmed(written), codes)

    def by_row[Value: np.generic](self, by_value: NDArray[Value]) -> NDArray[Value]:
        if self.codes is None:
            return by_value
        if len(self.codes) < _SAMPLE:
            return by_value[self.codes]
        # Twice as quick as NumPy, which widens and checks every code first.
        taken = pc.take(by_value.view(f"u{by_value.itemsize}"), self.codes, boundscheck=False)
        return np.frombuffer(taken.buffers()[1], by_value.dtype, len(taken))

    def column(self, by_value: NDArray[Any]) -> Any:
        """Numbers or dates for every row. A long column that repeats itself stays coded, in far less memory."""
        if self.codes is None or len(self.codes) < max(_SAMPLE, 20 * len(by_value)):
            return self.by_row(by_value)
        coded = pd.Categorical(by_value)
        return pd.Categorical.from_codes(self.by_row(coded.codes), dtype=coded.dtype, validate=False)

    def count(self, chosen: Flags) -> int:
        return int(np.count_nonzero(self.by_row(chosen))) if chosen.any() else 0

    def rows(self, chosen: Flags) -> Positions:
        return np.flatnonzero(self.by_row(chosen)) if chosen.any() else np.arange(0)

    def text(self, row: int) -> str:
        return str(self.values[row if self.codes is None else int(self.codes[row])])

    def example(self, chosen: Flags) -> str:
        return str(self.values[int(chosen.argmax())])[:40]


def is_written(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string(), CODED_CELLS)


def chunks_of(cells: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    return list(getattr(cells, "chunks", [cells]))


def encoded(cells: pa.Array | pa.ChunkedArray) -> pa.DictionaryArray:
    """Null is a value like any other."""
    whole = pa.chunked_array(chunks_of(cells), cells.type)
    return whole.dictionary_encode(null_encoding="encode" if cells.null_count else "mask").combine_chunks()


def lowest_byte(cells: pa.Array | pa.ChunkedArray) -> int:
    """Negative beyond ASCII, and lower still perhaps for a slice. A quick way to rule out spaces and line breaks."""
    buffers = [chunk.buffers()[2] for chunk in chunks_of(cells)]
    return min((int(np.frombuffer(buffer, np.int8).min()) for buffer in buffers if buffer), default=127)


def trimmed(cells: Any) -> Any:
    cells = cells.cast(pa.string()) if cells.type == CODED_CELLS else cells
    # Fixed-width exports pad with NULs.
    stripped = cells if lowest_byte(cells) > ord(" ") else pc.utf8_trim_whitespace(pc.ascii_rtrim(cells, "\0 "))
    empty = pc.equal(stripped, _EMPTY)
    return pc.if_else(empty, _NOTHING, stripped) if pc.any(empty).as_py() else stripped


def flags(answers: pa.Array) -> Flags:
    """Arrow's true, false or null as NumPy's true or false."""
    known = answers.fill_null(False) if answers.null_count else answers
    return np.asarray(known.to_numpy(zero_copy_only=False), dtype=bool)


def matching(values: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(values, pattern))


def _under_one_dictionary(column: pa.ChunkedArray) -> tuple[pa.Array, Codes]:
    """Arrow's own way keeps four bytes a row, where one is usually enough."""
    listed = pa.chunked_array([chunk.dictionary for chunk in column.chunks], column.type.value_type)
    merged = encoded(listed)
    recoding = merged.indices.to_numpy().astype(np.min_scalar_type(len(merged.dictionary)))
    codes, row = np.empty(len(column), recoding.dtype), 0
    for chunk in column.chunks:
        recoding.take(chunk.indices.to_numpy(), out=codes[row : row + len(chunk)], mode="clip")
        recoding, row = recoding[len(chunk.dictionary) :], row + len(chunk)
    return _without_unused(merged.dictionary, codes)


def _without_unused(written: pa.Array, codes: Codes) -> tuple[pa.Array, Codes]:
    """A dictionary can list cells of rows that were left out. A sample usually shows that it does not."""
    is_used = np.zeros(len(written), bool)
    for some in (codes[:: len(codes) // _SAMPLE + 1], codes):
        is_used[some] = True
        if is_used.all():
            return written, codes
    return written.filter(is_used), (np.cumsum(is_used) - 1).astype(codes.dtype)[codes]


def _nearly_all_distinct(column: pa.ChunkedArray) -> bool:
    if len(column) <= 2 * _SAMPLE:
        return False
    # Stretches from all through the file, which may be sorted.
    step = len(column) // 20
    stretches = [chunk for start in range(0, 20 * step, step) for chunk in column.slice(start, _SAMPLE // 20).chunks]
    distinct = pa.chunked_array(stretches).unique()
    # A bare fraction is quicker to parse than to look up among many.
    are_fractions = len(distinct) > 0.2 * _SAMPLE and matching(distinct, r"^-?\d+(?:\.\d+)?(?:e-\d+)?$|^$").all()
    are_fractions = are_fractions and matching(distinct, r"\.").mean() > 0.5
    return bool(are_fractions or len(distinct) > 0.95 * _SAMPLE)

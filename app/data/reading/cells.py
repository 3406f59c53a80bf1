"""A column of written cells, held so that each distinct spelling is looked at once."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.data.columns import Flags, Positions

Value = TypeVar("Value", bound=np.generic)

# Written cells that were coded as they were parsed, which is quicker for a column that repeats itself.
CODED_CELLS = pa.dictionary(pa.int32(), pa.string())
_SAMPLE = 20_000
_NOTHING = pa.scalar(None, pa.string())
_EMPTY = pa.scalar("")


@dataclass(frozen=True)
class Cells:
    written: pa.Array
    """The distinct cells as they stand; or every row's, where nearly all differ."""
    values: pa.Array
    """The same without outer spaces, and null where empty."""
    codes: NDArray[np.int32] | None
    """Each row's position in `values`; None where there is a value for each row."""

    @staticmethod
    def of(column: pa.ChunkedArray) -> "Cells":
        if not pa.types.is_dictionary(column.type) and (len(column) < 2 or _nearly_all_distinct(column)):
            written, codes = column.cast(pa.large_string()).combine_chunks(), None
        else:
            encoded = column.dictionary_encode(null_encoding="encode" if column.null_count else "mask").combine_chunks()
            written, codes = encoded.dictionary.cast(pa.large_string()), encoded.indices.to_numpy()
        return Cells(written, trimmed(written), codes)

    def by_row(self, by_value: NDArray[Value]) -> NDArray[Value]:
        if self.codes is None:
            return by_value
        if len(self.codes) < _SAMPLE:
            return by_value[self.codes]
        # Twice as quick as NumPy, which widens and checks every code first.
        taken = pc.take(by_value.view(f"u{by_value.itemsize}"), self.codes, boundscheck=False)
        return np.frombuffer(taken.buffers()[1], by_value.dtype, len(taken))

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


def uncoded(column: Any) -> Any:
    return column.cast(pa.string()) if column.type == CODED_CELLS else column


def lowest_byte(cells: pa.Array | pa.ChunkedArray) -> int:
    """Negative beyond ASCII, and lower still perhaps for a slice. A quick way to rule out spaces and line breaks."""
    buffers = [chunk.buffers()[2] for chunk in getattr(cells, "chunks", [cells])]
    return min((int(np.frombuffer(buffer, np.int8).min()) for buffer in buffers if buffer), default=127)


def trimmed(cells: Any) -> Any:
    cells = uncoded(cells)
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

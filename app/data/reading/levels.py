"""A column of written cells as text, with one spelling for each level."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.data.columns import level_key
from app.data.reading.cells import Cells, chunks_of, encoded, lowest_byte
from app.errors import listed
from app.result import Notice

_MANY_LEVELS = 1000


def text_column(name: str, cells: Cells) -> tuple[Any, list[Notice]]:
    values, notices = _one_spelling(name, cells)
    rows = len(values) if cells.codes is None else len(cells.codes)
    if len(values) > max(_MANY_LEVELS, 0.9 * rows):
        return pd.array(values if cells.codes is None else values.take(cells.codes), dtype="str"), notices
    levels = values.drop_null().unique().sort()
    codes = pc.index_in(values, levels).fill_null(-1).to_numpy().astype(np.min_scalar_type(-len(levels) - 1))
    categories = pd.CategoricalDtype(pd.Index(pd.array(levels, dtype="str")))
    return pd.Categorical.from_codes(cells.by_row(codes), dtype=categories, validate=False), notices


def _is_ascii(values: pa.Array) -> bool:
    return lowest_byte(values) >= 0


def _is_in_one_case(values: pa.Array | pa.ChunkedArray) -> bool:
    chunks = chunks_of(values)
    return any(all(cased(chunk).equals(chunk) for chunk in chunks) for cased in (pc.ascii_upper, pc.ascii_lower))


def _one_spelling(name: str, cells: Cells) -> tuple[pa.Array, list[Notice]]:
    """Each value as the commonest spelling of its level."""
    values = cells.values
    if _is_ascii(values):
        # Ids are in one case, which spares hashing millions of them.
        if _is_in_one_case(values):
            return values, []
        keys = pc.ascii_lower(values)
    else:
        # An accent stored after its letter, or a no-break space, would make two levels that look the same.
        composed = [text and unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in values.to_pylist()]
        values = pa.array(composed, pa.large_string())
        keys = pa.array([text and level_key(text) for text in composed], pa.large_string())
    levels = encoded(keys)
    if len(levels.dictionary) == len(values):
        return values, []
    spellings = encoded(values)
    level, spelling = levels.indices.to_numpy(), spellings.indices.to_numpy()
    uses = np.bincount(cells.by_row(spelling))[spelling]
    commonest_first = np.lexsort((-uses, level))
    chosen = commonest_first[np.unique(level[commonest_first], return_index=True)[1]][level]
    merged = values.take(chosen)
    changed = merged.filter(spelling != spelling[chosen]).unique()
    if not len(changed):
        return merged, []
    message = f"In '{name}', spellings that differ only by case are one level: {listed(changed.to_pylist())}."
    return merged, [Notice(code="merged_levels", message=message)]

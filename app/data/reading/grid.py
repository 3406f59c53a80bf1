"""What every format yields, and the typing stage takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from app.data.reading.options import ReadOptions
from app.result import Notice


@dataclass(frozen=True)
class Grid:
    names: list[str]
    columns: list[pa.ChunkedArray]
    """Written cells, whose type is worked out; or float64, date32 or a dictionary of large strings, if it is known."""
    options: ReadOptions
    """The user's options, with what the format worked out filled in."""
    notices: list[Notice] = field(default_factory=list)
    sheets: Sequence[str] = ()
    """All the sheets, if it is from a workbook."""

"""What reading a file or JSON rows gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from app.data.columns import Positions, expanded
from app.data.reading.options import ReadOptions
from app.result import Notice


@dataclass(frozen=True)
class Reading:
    compact: pd.DataFrame
    """As `frame`, but long columns of numbers or dates that repeat themselves are categorical too."""
    assumed: ReadOptions
    """What was used: reading again with it gives the same frame. Its `types` are only the forced ones."""
    notices: list[Notice]
    unreadable: dict[str, Positions]
    """Rows, from 0, whose cell was not empty, could not be read as its column's type, and became missing."""
    sheets: Sequence[str] = ()
    members: Sequence[str] = ()

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Numbers are float64, finite or NaN; dates datetime64[s] at midnight; text categorical or `str`."""
        columns = {name: expanded(column) for name, column in self.compact.items()}
        return pd.DataFrame(columns, self.compact.index, copy=False)

"""Rates for rows, with what must be said about those that could not be rated as they stand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from app.data.columns import Floats, Positions


@dataclass(frozen=True)
class Remark:
    """Something to say about some rows that were sent for scoring."""

    rows: Positions
    messages: Sequence[str] | str
    """One for each row, or one for all."""
    is_error: bool


@dataclass(frozen=True)
class Prediction:
    rate: Floats
    """Per unit of exposure, offsets included. NaN where a row cannot be rated."""
    remarks: list[Remark]

    def with_remarks(self, remarks: Iterable[Remark]) -> Prediction:
        """These come first, and their errors take the rate away."""
        added = [remark for remark in remarks if len(remark.rows)]
        rate = self.rate.copy() if added else self.rate
        for remark in added:
            if remark.is_error:
                rate[remark.rows] = np.nan
        return Prediction(rate, added + self.remarks)

    def messages(self, *, errors: bool) -> dict[int, str]:
        """By row: its first error, or all its notes if it was rated."""
        by_row: dict[int, str] = {}
        for remark in self.remarks:
            texts = [remark.messages] * len(remark.rows) if isinstance(remark.messages, str) else remark.messages
            for row, text in zip(remark.rows.tolist(), texts, strict=True):
                if errors and remark.is_error:
                    by_row.setdefault(row, text)
                elif not errors and not np.isnan(self.rate[row]) and text not in by_row.get(row, ""):
                    by_row[row] = f"{by_row.get(row, '')} {text}".strip()
        return by_row

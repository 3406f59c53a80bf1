"""A few rows as a table of a report."""

from typing import Any

import pandas as pd

from app.data.columns import label_of, type_of
from app.result import Table, heading, table_of_columns


def frame_as_table(title: str, frame: pd.DataFrame) -> Table:
    columns: dict[Any, Any] = {}
    for name in frame.columns:
        if type_of(frame[name]) == "number":
            columns[heading(name, name, "exact")] = frame[name]
        else:
            columns[heading(name, name, "text")] = [
                None if pd.isna(value) else label_of(value) for value in frame[name]
            ]
    return table_of_columns(title, columns)

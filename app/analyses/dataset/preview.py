"""A first look at a dataset: its first rows, and a profile of each column."""

from typing import Any

import pandas as pd

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.dataset.subject import Book
from app.data.columns import label_of, type_of
from app.data.roles import role_in_words
from app.result import Result, Table, heading, result_of, table_of_columns, table_of_rows

PREVIEW_ROWS = 20


def preview(book: Book, _: NoOptions) -> Result:
    """A profile of each column, and the first rows."""
    role_of = {column: role_in_words(role) for role, column in book.roles.assigned().items()}
    columns = [
        heading("name", "Column", "text"),
        heading("type", "Type", "text"),
        heading("role", "Role", "text"),
        heading("histogram", "Shape", "histogram"),
        heading("missing", "Missing", "count"),
        heading("distinct", "Distinct", "count"),
        heading("min", "Lowest", "exact"),
        heading("max", "Highest", "exact"),
        heading("mean", "Mean", "varied"),
        heading("sum", "Total", "money"),
    ]
    rows = [
        {**dict(each), "role": role_of.get(each.name), "histogram": " ".join(map(str, each.histogram))}
        for each in book.columns
    ]
    tables = {
        "columns": table_of_rows("Columns", columns, rows),
        "rows": frame_as_table("First rows", book.head(PREVIEW_ROWS)),
    }
    return result_of("", {}, tables)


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


PREVIEW = Analysis("preview", "Overview", NoOptions, preview, reads_rows=False)

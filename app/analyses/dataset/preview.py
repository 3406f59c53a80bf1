"""A first look at a dataset: its first rows, and a profile of each column."""

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.dataset.subject import Book
from app.data.preparation.rows_shown import frame_as_table
from app.data.roles import role_in_words
from app.result import Result, heading, result_of, table_of_rows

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


PREVIEW = Analysis("preview", "Overview", NoOptions, preview, reads_rows=False)

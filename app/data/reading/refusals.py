"""The refusals that formats share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from app.errors import InvalidInput
from app.settings import Limits

SAVE_AS_TABLE = "Upload a CSV, Excel, Parquet or SAS file with named columns and a row for each policy or claim."
LINES_THAT_ARE_NOT_ROWS = 1000
"""An allowance for titles and notes, where lines are counted before they are read."""


class Mendable(InvalidInput):
    """A refusal that other reading options might overcome."""

    def __init__(self, cause: str, remedy: str = SAVE_AS_TABLE, *, members: Sequence[str] = ()) -> None:
        super().__init__(cause, remedy, field="file")
        self.members = members
        self.sheets: Sequence[str] = ()


@contextmanager
def offering(*, members: Sequence[str] = (), sheets: Sequence[str] = ()) -> Iterator[None]:
    """Whatever is wrong with one member or sheet, another may do."""
    try:
        yield
    except InvalidInput as error:
        if not isinstance(error, Mendable) and len(members) < 2 and len(sheets) < 2:
            raise
        mendable = error if isinstance(error, Mendable) else Mendable(error.cause, error.remedy)
        mendable.members, mendable.sheets = mendable.members or members, mendable.sheets or sheets
        raise mendable from None


def refusal(cause: str, remedy: str = SAVE_AS_TABLE) -> InvalidInput:
    return InvalidInput(cause, remedy, field="file")


def check_size(limits: Limits, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    for found, most, unit, setting in (
        (size, limits.max_file_bytes, "bytes after decompression", "RATECRAFT_MAX_FILE_BYTES"),
        (rows, limits.max_rows, "rows", "RATECRAFT_MAX_ROWS"),
        (columns, limits.max_columns, "columns", "RATECRAFT_MAX_COLUMNS"),
    ):
        if found > most:
            raise refusal(
                f"The file is over the limit of {most:,} {unit}.", f"Upload a smaller extract, or raise {setting}."
            )

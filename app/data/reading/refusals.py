"""The refusals that formats share."""

from app.errors import InvalidInput
from app.settings import Limits

SAVE_AS_TABLE = "Upload a CSV or Parquet file with named columns and a row for each policy or claim."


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

"""What a reader can be told about a file, and what it reports having assumed."""

import io
from typing import Literal

from pydantic import Field, NonNegativeInt, field_validator

from app.data.columns import ColumnType
from app.frozen import Frozen

DecimalMark = Literal[".", ","]
DateOrder = Literal["day_first", "month_first", "year_first"]


class ReadOptions(Frozen):
    """Whatever is left out is worked out from the file."""

    member: str | None = None
    """The file to read in a zip archive."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    encoding: str | None = None
    """Such as utf-8, cp1252 or cp1250."""
    separator: str | None = None
    """The one character between fields."""
    decimal: DecimalMark | None = None
    """The decimal mark of every column."""
    header_line: NonNegativeInt | None = None
    """The line that names the columns, counting from 1; 0 if there is none."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/03."""
    keep_total_row: bool | None = None
    """True keeps a closing row that looks like a total."""
    types: dict[str, ColumnType] = Field(default_factory=dict)
    """Forced types. Names that the file lacks are ignored."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding="utf-8" if encoding is None else encoding)
        except LookupError:
            raise ValueError(f"'{encoding}' is not a known text encoding") from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _usable_separator(cls, separator: str | None) -> str | None:
        if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
            raise ValueError("The separator must be one ASCII character, and not a quote or a line break")
        return separator

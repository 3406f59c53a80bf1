"""A rate manual's file as rows, each of which can be refused by its number."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from app.data.columns import ColumnType, as_numbers, label_of, level_key
from app.data.reading.files import read_file
from app.data.reading.options import DecimalMark, ReadOptions
from app.data.reading.reading import Reading
from app.errors import InvalidInput, listed
from app.rating.manual import COLUMNS, GUARD, NUMBER_COLUMNS, SHEET
from app.result import Notice
from app.settings import Limits

_MOST_ROWS = 500_000
_ASIDES = ("notes", "remark", "remarks", "comment", "comments", "description")
_DOUBTS = {
    "ambiguous_numbers": (
        "The file does not show whether a mark such as that in 1,250 is decimal.",
        "Choose the decimal mark.",
    ),
    "ambiguous_dates": (
        "The file does not show whether the day or the month comes first.",
        "Write dates as 2024-01-31.",
    ),
}


@dataclass(frozen=True)
class ManualRow:
    number: int
    texts: dict[str, str]
    """The cells that are filled. A bound that is a date is here too."""
    numbers: dict[str, float]

    def __getitem__(self, name: str) -> str:
        return self.texts.get(name, "")

    @property
    def item(self) -> str:
        return _as_name(self["item"]) or ("note" if set(self.texts) == {"note"} and not self.numbers else "relativity")

    def refusal(self, cause: str, remedy: str = "Correct it and import the file again.") -> InvalidInput:
        # Empty rows are not counted, so the row is also quoted.
        cells = [self[name] for name in COLUMNS if self[name] and name != "note"]
        quoted = listed([*cells, *(label_of(self.numbers[name]) for name in self.numbers if not self[name])], 9)
        return InvalidInput(f"Row {self.number} ({quoted}): {cause}", remedy, field="file")


def read_manual(path: Path, decimal: DecimalMark | None, limits: Limits) -> tuple[list[ManualRow], list[Notice]]:
    limits = limits.model_copy(update={"max_rows": min(limits.max_rows, _MOST_ROWS)})
    options = ReadOptions(decimal=decimal, keep_total_row=True, types=_types(dict(zip(COLUMNS, COLUMNS, strict=True))))
    try:
        reading = read_file(path, options := options.replace(sheet=SHEET), limits)
    except InvalidInput:
        reading = read_file(path, options := options.replace(sheet=None), limits)
    names = _names(reading)
    if any(header != name for header, name in names.items()):
        reading = read_file(path, options := options.replace(types=_types(names)), limits)
    _refuse_guess(reading, "ambiguous_numbers")
    first = (reading.assumed.header_line or 1) + 1
    rows = [ManualRow(first + place, {}, {}) for place in range(len(reading.frame))]
    for header, name in names.items():
        for place, cell in enumerate(reading.frame[header].tolist()):
            if pd.notna(cell) and name in NUMBER_COLUMNS:
                rows[place].numbers[name] = cell
            elif pd.notna(cell):
                rows[place].texts[name] = GUARD.sub("", cell)
    for header, places in reading.unreadable.items():
        if (name := names.get(header, "")) not in NUMBER_COLUMNS:
            continue
        as_dates = read_file(path, options.replace(types=options.types | {header: "date"}), limits)
        _refuse_guess(as_dates, "ambiguous_dates")
        days = as_dates.frame[header]
        years = as_numbers(days)
        for place in places:
            if name == "value" or pd.isna(days[place]):
                raise rows[place].refusal(f"its '{name}' is not a number.")
            rows[place].texts[name], rows[place].numbers[name] = label_of(days[place]), float(years[place])
    # Cells that are not numbers have been refused or read as dates, and spellings are compared without case anyway.
    settled = ("other_sheets", "merged_levels", "unreadable_cells")
    return rows, [notice for notice in reading.notices if notice.code not in settled]


def _refuse_guess(reading: Reading, code: str) -> None:
    if any(notice.code == code for notice in reading.notices):
        raise InvalidInput(*_DOUBTS[code], field="file")


def _as_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", level_key(text))


def _types(names: dict[str, str]) -> dict[str, ColumnType]:
    return {header: "number" if name in NUMBER_COLUMNS else "text" for header, name in names.items()}


def _names(reading: Reading) -> dict[str, str]:
    """The manual's name for each of the file's headers. A misspelt one, if ignored, would change prices."""
    names = {header: _as_name(header) for header in reading.frame.columns if _as_name(header) not in _ASIDES}
    remedy = f"Start from the template. A manual's columns are: {', '.join(COLUMNS)}."
    if "value" not in names.values():
        raise InvalidInput("The file is not a rate manual: it has no column 'value'.", remedy, field="file")
    for place, (header, name) in enumerate(names.items()):
        if name not in COLUMNS or list(names.values()).index(name) < place:
            raise InvalidInput(f"The column '{header}' is repeated, or is not part of a manual.", remedy, field="file")
    return names

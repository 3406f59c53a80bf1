"""Finds the separator and the header from a file's first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from app.data.reading.numbers import MISSING_WORDS
from app.data.reading.options import ReadOptions
from app.data.reading.refusals import Mendable, refusal
from app.errors import counted
from app.result import Notice

HEAD_LINES = 200
# Ties go to the earlier: commas also turn up inside numbers and names.
_SEPARATORS = "\t;|,"
FIGURE = re.compile(r"[-+−($£€\s]*[.,]?\d[\d.,/'’\s:-]*([eE][-+]?\d+)?[)%$£€\s]*")
_YEAR = re.compile(r"(19|20)\d\d")
_DOCUMENTS = {
    r"(?i)<(!doctype|!--|\?xml|html|head|body|table|div|meta|svg)[\s>]": "a web page or XML",
    r'\{\s*["}]|\[\s*[\[{\]]|\[\s*["\d][^\]]*\]\s*$': "JSON",
    r"\{\\rtf": "a word-processor document",
}


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    @property
    def figures(self) -> set[int]:
        return {place for place, cell in enumerate(self.cells) if FIGURE.fullmatch(cell)}


@dataclass(frozen=True)
class Layout:
    separator: str
    header_line: int
    """From 1; 0 where there is no header."""
    names: list[str]
    lines_before_rows: int
    width: int
    """Fields in a row: more than there are names if rows end in a separator."""
    titles: list[str]
    padded: bool
    """Whether spaces stand between a separator and a quote."""


def layout_of(lines: list[str], options: ReadOptions) -> Layout:
    _refuse_documents("".join(lines).strip())
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t ]*', lines[0].rstrip("\r\n"), re.IGNORECASE)
    if declared:
        lines = ["\n", *lines[1:]]
    separator = options.separator or (declared[1] if declared and declared[1].isascii() else _likeliest(lines))
    records = _records(lines, separator)
    if not records:
        raise refusal("The file is empty.")
    place, has_header = header_of(records, options.header_line)
    header, titles = records[place], records[:place]
    body = records[place + has_header :]
    if options.header_line is None and options.separator is None:
        _refuse_prose(records[place:])
    names = header.cells if has_header else [""] * _usual_width(body)
    named = max((place + 1 for place, name in enumerate(names) if name), default=1)
    usual = _usual_width(body) if body else 0
    spare_are_empty = 2 * sum(any(each.cells[len(names) :]) for each in body) < len(body)
    return Layout(
        separator=separator,
        header_line=header.first_line if has_header else 0,
        names=names,
        lines_before_rows=header.last_line if has_header else header.first_line - 1,
        width=usual if usual >= named and spare_are_empty else len(names),
        titles=[each.text for each in titles],
        padded=separator == " " or any(re.search(re.escape(separator) + ' +"[^\r\n,;]', line) for line in lines),
    )


def header_of(records: Sequence[Record], header_line: int | None) -> tuple[int, bool]:
    """The record at which the table starts, and whether it names the columns."""
    place = header_place(records, header_line)
    return place, not looks_like_data(records[place:]) if header_line is None else header_line > 0


def header_notices(titles: list[str], header_line: int, options: ReadOptions) -> Iterator[Notice]:
    if titles and not options.header_line:
        yield Notice(
            code="title_rows",
            message=f"Left out {counted(len(titles), 'line')} above the table, starting "
            f"'{titles[0][:60]}'. If that is wrong, set the header line.",
        )
    if not header_line and options.header_line is None:
        yield Notice(
            code="no_header",
            message="The first line holds figures, so it is read as a row and the columns are numbered. "
            "If it names the columns, set the header line.",
        )


def header_place(records: Sequence[Record], header_line: int | None) -> int:
    """Which of the non-empty records is the header, or the first row if there is no header."""
    if header_line:
        for place, record in enumerate(records):
            if record.first_line == header_line:
                return place
        raise Mendable(f"There are no column names on line {header_line}.", "Choose another header line.")
    usual = Counter(each.filled for each in reversed(records)).most_common(1)[0][0]
    place = next(place for place, each in enumerate(records) if 2 * each.filled > usual)
    # A title can fill several cells. The header is then a fuller line of words, with figures beneath it.
    for later in range(place + 1, min(place + 20, len(records) - 1)):
        candidate, below = records[later], records[later + 1]
        if candidate.figures and candidate.filled >= usual:
            break
        wordy = not candidate.figures and MISSING_WORDS.isdisjoint(cell.lower() for cell in candidate.cells if cell)
        if wordy and below.figures and candidate.filled > max(each.filled for each in records[place:later]):
            return later
    return place


def looks_like_data(records: Sequence[Record]) -> bool:
    """Whether the first record has figures wherever the next has. Years can be the names of columns."""
    first = records[0]
    if len(records) < 2 or all(_YEAR.fullmatch(first.cells[place]) for place in first.figures):
        return False
    return all(place in first.figures or not any(first.cells[place : place + 1]) for place in records[1].figures)


def _likeliest(lines: list[str]) -> str:
    def merit(separator: str) -> tuple[bool, int]:
        records = _records(lines, separator)
        if not records or (width := _usual_width(records)) < 2:
            return False, 0
        agreeing = sum(len(each.cells) == width for each in records)
        place = header_place(records, None)
        has_header = not looks_like_data(records[place:])
        # One column of decimal commas: a name that has no comma, over figures that each have one.
        if separator == "," and width == 2 and place and not has_header and len(records[place].figures) == 2:
            return False, 0
        return has_header and 2 * agreeing > len(records), agreeing

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    if merits[best][1]:
        return best
    # Either there is one column, or most lines are broken and the first of them is to be named.
    first = next((line for line in lines if line.strip()), "")
    return max(_SEPARATORS, key=first.count)


def _records(lines: list[str], separator: str) -> list[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records, last_line = [], 0
    try:
        for cells in islice(reader, len(lines)):
            record = Record(last_line + 1, last_line := reader.line_num, [cell.strip() for cell in cells])
            if record.filled:
                records.append(record)
    except csv.Error:
        # An endless field. It is refused by its line when the rows are read.
        return records or [Record(1, 1, [lines[0][:1000]])]
    return records


def _usual_width(records: Sequence[Record]) -> int:
    widths = Counter(len(each.cells) for each in records)
    return max(widths, key=lambda width: (widths[width], width > 1))


def _refuse_documents(text: str) -> None:
    if not text:
        raise refusal("The file is empty.")
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text[:10_000])) > len(text[:10_000]) // 50:
        raise Mendable("The file is not text.", "Save it as a UTF-8 CSV file, or name its encoding.")
    for start, kind in _DOCUMENTS.items():
        if re.match(start, text):
            raise refusal(f"The file is {kind}, which cannot be read as a table.")


def _refuse_prose(records: Sequence[Record]) -> None:
    cells = [cell for each in records for cell in each.cells if cell]
    wordy = sum(len(cell.split()) for cell in cells) >= 3 * len(cells)
    wordy_names = sum(len(cell.split()) for cell in records[0].cells) >= 3 * records[0].filled
    regular = len({len(each.cells) for each in records}) == 1 and len(records[0].cells) > 1
    if wordy and (wordy_names or not regular) and not any(each.figures for each in records):
        raise Mendable(
            "The file holds lines of text, not a table.", "Upload another file, or name this one's separator."
        )

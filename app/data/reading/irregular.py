"""Reads delimited text line by line, so that a broken line can be refused by its number."""

import csv
import re
from collections.abc import Iterator
from itertools import batched, islice
from pathlib import Path

import pyarrow as pa

from app.data.reading.layout import Layout
from app.data.reading.refusals import Mendable, refusal
from app.data.reading.totals import is_total_label
from app.errors import InvalidInput, counted
from app.progress import report
from app.result import Notice

_LONGEST_LINE = 1 << 22
_BATCH_CELLS = 200_000
_MOST_FOOTNOTES = 10
_UNDECODED = re.compile("[\udc80-\udcff]")


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    number = 0
    try:
        # Bad bytes are let through the decoder, which works in blocks, so that their line is known.
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            while line := file.readline(_LONGEST_LINE):
                if not line.isascii() and _UNDECODED.search(line):
                    raise UnicodeError
                number += 1
                if len(line) == _LONGEST_LINE:
                    raise refusal(f"Line {number} is too long to be a row of a table.")
                # A byte-order mark, and the end-of-file mark of old exports.
                yield line.removeprefix("\ufeff").removesuffix("\x1a")
    except UnicodeError as error:
        raise Mendable(
            f"Line {number + 1} is not {encoding} text.", "Save the file as UTF-8, or name its encoding."
        ) from error


def ends_inside_quotes(line: str) -> bool:
    return line.count('"') % 2 == 1


def irregular_columns(path: Path, encoding: str, layout: Layout) -> tuple[list[pa.ChunkedArray], list[Notice]]:
    footnotes: list[str] = []
    rows = _rows(path, encoding, layout, footnotes)
    chunks: list[list[pa.Array]] = [[] for _ in range(layout.width)]
    for batch in batched(rows, max(1, _BATCH_CELLS // layout.width), strict=False):
        report(0.25, "Reading the file line by line")
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    notices = [Notice(code="footnote", message=f"Left out '{text[:60]}' below the table.") for text in footnotes]
    return [pa.chunked_array(column, pa.string()) for column in chunks], notices


def _rows(path: Path, encoding: str, layout: Layout, footnotes: list[str]) -> Iterator[list[str]]:
    named = len(layout.names)
    # A short line is a note or a total only if no row follows it.
    unless_last: InvalidInput | None = None
    for line, cells in _records(path, encoding, layout):
        if len(cells) == layout.width and not (layout.width > named and "".join(cells[named:]).strip()):
            if unless_last and "".join(cells).strip():
                raise unless_last
            yield cells
        elif filled := [cell.strip() for cell in cells if cell.strip()]:
            unless_last = unless_last or _wrong_width(line, cells, layout)
            if len(cells) < layout.width and is_total_label(filled[0]):
                if len(cells) == named:
                    yield cells + [""] * (layout.width - named)
                    continue
            elif len(cells) > 1 or " " not in filled[0] or len(footnotes) == _MOST_FOOTNOTES:
                raise unless_last
            footnotes.append(" ".join(filled))


def _records(path: Path, encoding: str, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for text in islice(text_lines(path, encoding), layout.lines_before_rows, None):
            raw.append(text)
            yield text

    line = layout.lines_before_rows + 1
    try:
        for cells in csv.reader(remembered(), delimiter=layout.separator, skipinitialspace=layout.padded):
            if len(raw) > 1 or ends_inside_quotes(raw[0]):
                list(csv.reader(raw, delimiter=layout.separator, skipinitialspace=layout.padded, strict=True))
                # Two stray quotes pair up, and hide whole rows between them.
                if (
                    len(raw) > 1
                    and layout.width > 1
                    and all(text.count(layout.separator) == layout.width - 1 for text in raw)
                ):
                    raise csv.Error
            yield line, cells
            line += len(raw)
            raw.clear()
    except csv.Error as error:
        raise Mendable(
            f"Line {line} opens a quote that is not closed, or has a cell that is too long.",
            "Correct that line and upload the file again.",
        ) from error


def _wrong_width(line: int, cells: list[str], layout: Layout) -> InvalidInput:
    expected = len(layout.names) if len(cells) == layout.width else layout.width
    hint = " A value that holds the separator needs quotes around it." if len(cells) > expected else ""
    return Mendable(
        f"Line {line} has {counted(len(cells), 'field')}, and the table has {expected:,}.",
        f"Correct that line and upload the file again.{hint}",
    )

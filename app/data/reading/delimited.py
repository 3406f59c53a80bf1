"""A CSV or TSV file as a grid: by Arrow where every line is regular, otherwise line by line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from app.data.reading.cells import CODED_CELLS, lowest_byte
from app.data.reading.encoding import encoding_of
from app.data.reading.grid import Grid
from app.data.reading.irregular import ends_inside_quotes, irregular_columns, text_lines
from app.data.reading.layout import HEAD_LINES, Layout, header_notices, layout_of
from app.data.reading.options import ReadOptions
from app.data.reading.refusals import LINES_THAT_ARE_NOT_ROWS, check_size
from app.settings import Limits
from app.threads import in_parallel

_HEAD_CHARACTERS = 1 << 21


def delimited_grid(path: Path, options: ReadOptions, limits: Limits) -> Grid:
    encoding = options.encoding or encoding_of(path)
    layout = layout_of(list(_head(path, encoding, options.header_line or 0)) or [""], options)
    check_size(limits, columns=min(layout.width, len(layout.names)))
    if path.stat().st_size > limits.max_rows * layout.width:
        _check_lines(path, limits)
    notices = list(header_notices(layout.titles, layout.header_line, options))
    columns = None if layout.padded else _regular_columns(path, encoding, layout)
    if columns is None:
        columns, footnotes = irregular_columns(path, encoding, layout)
        notices += footnotes
    used = options.replace(encoding=encoding, separator=layout.separator, header_line=layout.header_line)
    return Grid(layout.names[: layout.width], columns[: len(layout.names)], used, notices)


def _check_lines(path: Path, limits: Limits) -> None:
    """Counting lines is far quicker than parsing them. Rows are counted exactly afterwards."""
    lines = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            check_size(limits, rows=lines - LINES_THAT_ARE_NOT_ROWS)


def _head(path: Path, encoding: str, header_line: int) -> Iterator[str]:
    characters = 0
    for number, line in enumerate(text_lines(path, encoding), 1):
        yield line
        characters += len(line)
        if number >= header_line + HEAD_LINES or characters > _HEAD_CHARACTERS:
            return


def _regular_columns(path: Path, encoding: str, layout: Layout) -> list[pa.ChunkedArray] | None:
    """None if any line needs a closer look."""
    names = [str(place) for place in range(layout.width)]
    try:
        # Opened here, or Arrow would guess a compression from the file's name.
        with pa.OSFile(str(path)) as file:
            tail = file.read_at(1 << 16, max(0, file.size() - (1 << 16)))
            # Arrow accepts a file that was cut short inside quotes.
            if ends_inside_quotes(tail.rpartition(b"\n")[2].decode("latin-1")):
                return None

            def read(source: pa.NativeFile, types: dict[str, pa.DataType], reader: Any) -> Any:
                return reader(
                    source,
                    csv.ReadOptions(
                        column_names=names, skip_rows=layout.lines_before_rows, encoding=encoding, block_size=1 << 21
                    ),
                    csv.ParseOptions(delimiter=layout.separator),
                    csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()) | types, check_utf8=False),
                )

            with read(file.get_stream(0, min(file.size(), 1 << 23)), {}, csv.open_csv) as blocks:
                start = next(blocks, None)
            repeating = [
                name for name in names[: len(layout.names)] if start and len(start[name].unique()) < len(start) / 3
            ]
            table = read(file.get_stream(0, file.size()), dict.fromkeys(repeating, CODED_CELLS), csv.read_csv)
    except pa.ArrowInvalid, UnicodeError:
        return None
    columns: list[pa.ChunkedArray] = table.columns
    spare = columns[len(layout.names) :]
    if any(pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py() for column in spare):
        return None
    return columns if all(in_parallel(_is_sound, columns)) else None


def _is_sound(column: pa.ChunkedArray) -> bool:
    """Whether it is UTF-8 without line breaks: Arrow lets a stray quote swallow the lines that follow it."""
    for chunk in column.chunks:
        cells = getattr(chunk, "dictionary", chunk)
        if lowest_byte(cells) > ord("\r"):
            continue
        text = cells.buffers()[2].to_pybytes()
        if b"\n" in text or b"\r" in text:
            return False
        try:
            cells.validate(full=True)
        except pa.ArrowInvalid:
            return False
    return True

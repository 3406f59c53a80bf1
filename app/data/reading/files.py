"""Tells a file's format from its content, and reads it."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from app.admission import one_turn
from app.data.reading.archives import gunzip, is_workbook, unzip
from app.data.reading.delimited import delimited_grid
from app.data.reading.footprint import reserve_for_sheets, reserve_for_text
from app.data.reading.grid import Grid
from app.data.reading.options import ReadOptions
from app.data.reading.parquet import parquet_grid
from app.data.reading.reading import Reading
from app.data.reading.refusals import check_size, offering, refusal
from app.data.reading.sas import sas_grid
from app.data.reading.tidying import tidied
from app.data.reading.typing_stage import read_grid
from app.data.reading.workbooks import workbook_grid
from app.progress import report
from app.settings import Limits

_ZIP = rb"PK\x03\x04|PK\x05\x06"
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP": "an image",
    _ZIP: "an archive within an archive",
    rb"SQLite format 3\x00": "a database",
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar(\x00|  \x00)": "an archive",
}


@one_turn()
def read_file(path: Path, options: ReadOptions | None = None, limits: Limits | None = None) -> Reading:
    options, limits = options or ReadOptions(), limits or Limits()
    report(0, "Reading the file")
    members: list[str] = []
    with TemporaryDirectory(prefix="ratecraft-") as scratch:
        if _starts_with(path, _ZIP) and not is_workbook(path, limits):
            member, members = unzip(path, path := Path(scratch, "member"), options.member, limits)
            options = options.replace(member=member)
        if _starts_with(path, rb"\x1f\x8b"):
            path = gunzip(path, Path(scratch, "unpacked"), limits)
        with offering(members=members):
            grid = _grid_of(path, options, limits)
            sheets = grid.sheets
            with offering(sheets=sheets):
                grid = tidied(grid)
    check_size(limits, rows=len(grid.columns[0]))
    report(0.5, "Working out the columns' types")
    return replace(read_grid(grid), sheets=sheets, members=members)


def _grid_of(path: Path, options: ReadOptions, limits: Limits) -> Grid:
    check_size(limits, size=path.stat().st_size)
    if _starts_with(path, rb"PAR1[\x00-\x08\x0e-\x1f]"):
        return parquet_grid(path, options, limits)
    if _starts_with(path, rb"\x00{12}\xc2\xea\x81\x60"):
        reserve_for_sheets(path)
        return sas_grid(path, options, limits)
    if _starts_with(path, rb"\xd0\xcf\x11\xe0") or (_starts_with(path, _ZIP) and is_workbook(path, limits)):
        reserve_for_sheets(path, is_zipped=_starts_with(path, _ZIP))
        return workbook_grid(path, options, limits)
    for signature, kind in _OTHER_FORMATS.items():
        if _starts_with(path, signature):
            raise refusal(f"The file is {kind}, which cannot be read as a table.")
    reserve_for_text(path)
    return delimited_grid(path, options, limits)


def _starts_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return bool(re.match(signature, file.read(512), re.DOTALL))

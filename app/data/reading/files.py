"""Tells a file's format from its content, and reads it."""

import gzip
import re
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from app.data.reading.delimited import delimited_grid
from app.data.reading.grid import Grid
from app.data.reading.options import ReadOptions
from app.data.reading.parquet import parquet_grid
from app.data.reading.reading import Reading
from app.data.reading.refusals import check_size, refusal
from app.data.reading.tidying import tidied
from app.data.reading.typing_stage import read_grid
from app.progress import report
from app.settings import Limits

_USUAL_PACKING = 30
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP": "an image",
    rb"PK\x03\x04|PK\x05\x06": "a zip archive or an Office document",
    rb"\xd0\xcf\x11\xe0": "an Office document",
    rb"\x00{12}\xc2\xea\x81\x60": "a SAS data set",
    rb"SQLite format 3\x00": "a database",
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar(\x00|  \x00)": "an archive",
}


def read_file(path: Path, options: ReadOptions | None = None, limits: Limits | None = None) -> Reading:
    limits = limits or Limits()
    report(0, "Reading the file")
    with TemporaryDirectory(prefix="ratecraft-") as scratch:
        if _first_bytes(path).startswith(b"\x1f\x8b"):
            path = _gunzip(path, Path(scratch, "unpacked"), limits)
        grid = tidied(_grid_of(path, options or ReadOptions(), limits))
    check_size(limits, rows=len(grid.columns[0]))
    report(0.5, "Working out the columns' types")
    return read_grid(grid)


def _grid_of(path: Path, options: ReadOptions, limits: Limits) -> Grid:
    check_size(limits, size=path.stat().st_size)
    start = _first_bytes(path)
    if re.match(rb"PAR1[\x00-\x08\x0e-\x1f]", start):
        return parquet_grid(path, options, limits)
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise refusal(f"The file is {kind}, which cannot be read as a table.")
    return delimited_grid(path, options, limits)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _gunzip(source: Path, target: Path, limits: Limits) -> Path:
    try:
        with gzip.open(source) as packed, target.open("wb") as unpacked:
            trusted = _USUAL_PACKING * source.stat().st_size
            while block := packed.read(1 << 20):
                check_size(limits, size=packed.tell())
                if packed.tell() > trusted:
                    # Measured before more is written, so that a small file that unpacks hugely cannot fill the disk.
                    trusted = _unpacked_size(source, limits)
                unpacked.write(block)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise refusal("The gzip file is damaged or cut short.", "Compress it again and upload it.") from error
    return target


def _unpacked_size(source: Path, limits: Limits) -> int:
    with gzip.open(source) as packed:
        while packed.read(1 << 20):
            check_size(limits, size=packed.tell())
        return packed.tell()

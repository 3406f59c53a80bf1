"""The memory that reading a file will take, judged without reading it."""

from pathlib import Path
from zipfile import ZipFile

from app import admission, footprints

_SAMPLE = 1 << 20


def reserve_for_cells(size: float, cells: float) -> None:
    admission.reserve(footprints.of_file(size, cells), "Reading this file")


def reserve_for_text(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(_SAMPLE)
    size = path.stat().st_size
    reserve_for_cells(size, size * sum(map(start.count, b",;\t|\n")) / max(len(start), 1))


def reserve_for_sheets(path: Path, *, is_zipped: bool = False) -> None:
    """Workbooks and SAS files, whose readers make an object of each cell."""
    size = path.stat().st_size
    if is_zipped:
        with ZipFile(path) as archive:
            size = sum(each.file_size for each in archive.infolist())
    reserve_for_cells(size, size / 4)

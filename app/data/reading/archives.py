"""Unpacks a gzip or zip file, never past the limits."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from zipfile import BadZipFile, ZipFile

from app.data.reading.refusals import Mendable, check_size, refusal
from app.errors import listed
from app.settings import Limits

DATA_SUFFIXES = ("csv", "tsv", "txt", "dat", "gz", "zip", "parquet", "xls", "xlsx", "xlsm", "xlsb", "ods", "sas7bdat")
_USUAL_PACKING = 30
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def gunzip(source: Path, target: Path, limits: Limits) -> Path:
    with _refusing_damage("gzip"), gzip.open(source) as packed, target.open("wb") as unpacked:
        trusted = _USUAL_PACKING * source.stat().st_size
        while block := packed.read(1 << 20):
            check_size(limits, size=packed.tell())
            if packed.tell() > trusted:
                # Measured before more is written, so that a small file that unpacks hugely cannot fill the disk.
                trusted = _unpacked_size(source, limits)
            unpacked.write(block)
    return target


def is_workbook(path: Path, limits: Limits) -> bool:
    """Workbooks are zip files too."""
    with _refusing_damage("zip or Excel"), ZipFile(path) as archive:
        if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            if "[Content_Types].xml" in archive.namelist():
                raise refusal("The file is an Office document that is not a workbook.")
            return False
        check_size(limits, size=sum(each.file_size for each in archive.infolist()))
        return True


def unzip(source: Path, target: Path, member: str | None, limits: Limits) -> tuple[str, list[str]]:
    """Writes one data file to `target`. Returns its name, and the names of all that could be chosen."""
    with _refusing_damage("zip"), ZipFile(source) as archive:
        files = [each.filename for each in archive.infolist() if not each.is_dir() and not _is_litter(each.filename)]
        members = [name for name in files if _is_data(name)] or files
        if not members:
            raise refusal("The zip file is empty.")
        if member not in files and (member or len(members) > 1):
            cause = f"The zip file has no '{member}'." if member else f"The zip file holds {len(members):,} files."
            raise Mendable(cause, f"Choose the member to read: {listed(members, 20)}.", members=members)
        entry = archive.getinfo(member or members[0])
        if entry.flag_bits & 1:
            raise refusal("The zip file is protected by a password.", "Unpack it, and upload the file inside.")
        # The library never unpacks more than the size that is declared.
        check_size(limits, size=entry.file_size)
        with archive.open(entry) as packed, target.open("wb") as unpacked:
            copyfileobj(packed, unpacked, 1 << 20)
    return entry.filename, members


def _is_litter(name: str) -> bool:
    return PurePosixPath(name).name.startswith((".", "~$")) or name.startswith("__MACOSX/")


def _is_data(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return path.suffix[1:] in DATA_SUFFIXES and path.stem not in ("readme", "license", "licence")


def _unpacked_size(source: Path, limits: Limits) -> int:
    with gzip.open(source) as packed:
        while packed.read(1 << 20):
            check_size(limits, size=packed.tell())
        return packed.tell()


@contextmanager
def _refusing_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise refusal(
            "The zip file is packed by a method that cannot be read.",
            "Unpack it, and upload the file inside, or gzip it.",
        ) from error
    except (OSError, BadZipFile, EOFError, zlib.error, lzma.LZMAError, ZstdError, ValueError) as error:
        # gzip and bzip2 report damage as an OSError with no number. A full disk has one.
        if getattr(error, "errno", None):
            raise
        raise refusal(f"The {kind} file is damaged or cut short.", "Save it again and upload it.") from error

"""A dataset's folder: its table, and the file that it was read from."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from app.data.reading.options import ReadOptions
from app.errors import NotFound
from app.frozen import Frozen
from app.store import table_file

TABLE = "table.arrow"
UNSETTLED = "unsettled"
"""An empty file that marks a folder as being made or deleted. No other folder is ever swept away."""


class Upload(Frozen):
    """What is kept beside the original, so that it can be read again."""

    file_name: str
    given: ReadOptions = ReadOptions()
    """Only what the user set. What was worked out for one sheet or separator must not bind the next."""
    sheets: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    refusal: str | None = None


class DatasetFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = path / "original"
        self._upload = path / "upload.json"
        self._table = path / TABLE
        self.mark = path / UNSETTLED

    @contextmanager
    def removed_on_failure(self) -> Iterator[None]:
        """Nothing refers to a folder until the database does, so its files are never seen half written."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            self.mark.touch()
            yield
        except BaseException:
            self.remove()
            raise

    def write_original(self, source: BinaryIO) -> None:
        """It is safely on disk only after `saving_original`."""
        with self.original.open("wb") as target:
            shutil.copyfileobj(source, target, 1 << 20)

    @contextmanager
    def saving_original(self) -> Iterator[None]:
        """The wait for the disk passes while the file is being read."""
        with self.original.open("r+b") as file, _saving(file) as save:
            save()
            yield

    def write_upload(self, upload: Upload) -> None:
        with durable(self._upload) as target:
            target.write(upload.model_dump_json().encode())

    def read_upload(self) -> Upload:
        try:
            return Upload.model_validate_json(self._upload.read_bytes())
        except FileNotFoundError:
            raise NotFound("There is no uploaded file to read again.", "Upload the file.") from None

    def write_table(self, frame: pd.DataFrame) -> str:
        """Returns the SHA-256 of the file."""
        with self._table.open("wb") as target, _saving(target) as save_so_far:
            for _ in table_file.write_batches(target, frame):
                save_so_far()
            save_so_far()
            with self._table.open("rb") as written:
                return hashlib.file_digest(written, "sha256").hexdigest()

    def files(self) -> list[Path]:
        return sorted(file for file in self.path.iterdir() if file.name != UNSETTLED)

    def save(self) -> None:
        """Without this, a power cut could lose the names of files whose contents are on disk."""
        for path in (self.path, *self.path.parents[:2]):
            save_listing(path)

    def copy_from(self, other: DatasetFolder) -> None:
        for file in other.files():
            with file.open("rb") as source, durable(self.path / file.name) as target:
                shutil.copyfileobj(source, target, 1 << 20)

    def read_column(self, position: int) -> pd.Series[Any]:
        return table_file.read_column(self._table, position)

    def read_head(self, rows: int) -> pd.DataFrame:
        return table_file.read_head(self._table).head(rows)

    def remove(self) -> None:
        # The mark goes last, so that a removal cut short is swept up.
        with suppress(OSError):
            for file in self.files():
                file.unlink()
        shutil.rmtree(self.path, ignore_errors=True)


def save_listing(folder: Path) -> None:
    # Windows cannot open a folder.
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _saving(file: BinaryIO) -> Iterator[Callable[[], None]]:
    """Gives a way to start saving what has been written. The disk is waited for only at the end."""
    saves: list[Future[None]] = []

    def start_saving() -> None:
        file.flush()
        saves.append(waiter.submit(os.fsync, file.fileno()))

    with ThreadPoolExecutor(1) as waiter:
        yield start_saving
        for save in saves:
            save.result()

"""Stored datasets."""

import os
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter
from sqlalchemy import select

from app import memory
from app.data.dataset import Dataset
from app.data.preparation.catalogue import AnyStep
from app.data.preparation.history import History
from app.data.profile import ColumnProfile
from app.data.reading.options import ReadOptions
from app.data.roles import Roles
from app.frozen import Frozen
from app.result import Notice
from app.store.database import Sessions, require
from app.store.dataset_files import UNSETTLED, DatasetFolder
from app.store.schema import DatasetRow

_STEPS = TypeAdapter(list[AnyStep])
_SECONDS_TO_SETTLE = 24 * 3600


class PlanColumn(Frozen):
    """A column that holds a plan's loss cost, as that plan then was."""

    plan: str
    revision: int


class DatasetDetails(Frozen):
    """What never changes about a dataset."""

    columns: list[ColumnProfile]
    notices: list[Notice]
    file_name: str | None = None
    read_with: ReadOptions | None = None
    """What was assumed in reading the file."""
    split: str | None = None
    """The column that marks training, validation and test rows."""
    split_id: str | None = None
    """The id of the dataset in which the split was made. Those that share it share their test rows."""
    source: str | None = None
    """The id of the dataset that it was prepared from, which may since have been deleted."""
    steps: tuple[str, ...] = ()
    """Every step since the file was read, in words."""
    uncapped: dict[str, str] = Field(default_factory=dict)
    """For each column of capped amounts, the column that holds them whole."""
    plan_columns: dict[str, PlanColumn] = Field(default_factory=dict)


class DatasetRecord(DatasetDetails):
    id: str
    name: str
    created_at: datetime
    rows: int
    content_hash: str
    """SHA-256 of the stored table."""
    roles: Roles
    roles_confirmed: bool

    @property
    def awaits_hold_out(self) -> bool:
        """A few thousand rows cannot spare any, and a table of cells is not a sample of policies."""
        return self.rows >= 5000 and not (self.split or self.roles_confirmed)


class DatasetStore:
    def __init__(self, sessions: Sessions, root: Path) -> None:
        self._sessions = sessions
        self._root = root

    def folder(self, id: str) -> DatasetFolder:
        return DatasetFolder(self._root / id)

    def add(self, record: DatasetRecord, history: History | None = None) -> DatasetRecord:
        """Its folder must be complete."""
        details = record.model_dump(mode="json", include=set(DatasetDetails.model_fields))
        row = DatasetRow(
            **record.model_dump(include={"id", "name", "rows", "content_hash", "roles", "roles_confirmed"}),
            created_at=record.created_at,
            details=details,
            history=history.model_dump(mode="json") if history else {},
        )
        self.sweep()
        folder = self.folder(record.id)
        folder.save()
        with self._sessions.begin() as session:
            session.add(row)
        # An error from here would remove the files of a stored dataset. The sweep clears a mark that stays.
        with suppress(OSError):
            folder.mark.unlink()
        return record

    def get(self, id: str) -> DatasetRecord:
        with self._sessions() as session:
            return _record(require(session, DatasetRow, id, "dataset"))

    def all(self) -> list[DatasetRecord]:
        with self._sessions() as session:
            return [_record(row) for row in session.scalars(select(DatasetRow).order_by(DatasetRow.created_at.desc()))]

    def open(self, record: DatasetRecord) -> Dataset:
        folder, types = self.folder(record.id), {column.name: column.type for column in record.columns}
        position = {name: index for index, name in enumerate(types)}
        return Dataset(
            types, record.rows, lambda name: folder.read_column(position[name]), id=record.id, split=record.split
        )

    def history(self, id: str) -> History:
        def load() -> History:
            with self._sessions() as session:
                return History(**require(session, DatasetRow, id, "dataset").history)

        return memory.remember(id, "history", load)

    def draft(self, id: str) -> list[AnyStep]:
        with self._sessions() as session:
            return _STEPS.validate_python(require(session, DatasetRow, id, "dataset").draft)

    def update(self, id: str, **values: Any) -> DatasetRecord:
        with self._sessions.begin() as session:
            row = require(session, DatasetRow, id, "dataset")
            for name, value in values.items():
                setattr(row, name, value)
            return _record(row)

    def delete(self, id: str) -> None:
        """With its models."""
        with self._sessions.begin() as session:
            session.delete(require(session, DatasetRow, id, "dataset"))
            # Dated long ago, so that after a crash the next start finishes the job. A full disk must not stop it.
            with suppress(OSError):
                self.folder(id).mark.touch()
                os.utime(self.folder(id).mark, (0, 0))
        self.folder(id).remove()
        memory.forget(id)

    def sweep(self) -> None:
        """Removes what a crash left. A recent mark may be another process's upload, so it is left for a day."""
        for mark in list(self._root.glob(f"*/{UNSETTLED}")):
            with suppress(FileNotFoundError), self._sessions() as session:
                if mark.stat().st_mtime > time.time() - _SECONDS_TO_SETTLE:
                    continue
                if session.get(DatasetRow, mark.parent.name):
                    mark.unlink()
                else:
                    DatasetFolder(mark.parent).remove()


def _record(row: DatasetRow) -> DatasetRecord:
    return DatasetRecord(
        **row.details,
        id=row.id,
        name=row.name,
        created_at=row.created_at,
        rows=row.rows,
        content_hash=row.content_hash,
        roles=Roles(**row.roles),
        roles_confirmed=row.roles_confirmed,
    )

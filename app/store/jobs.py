"""Jobs that a client can ask about after the server has forgotten them."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout
from sqlalchemy import delete, update

from app.store.database import Sessions
from app.store.schema import JobRow, new_id, now

KEPT_DAYS = 7


@dataclass(frozen=True)
class JobRecord:
    outcome: str | None
    is_lost: bool
    """Its process ended before it did."""


class JobStore:
    """A process that runs jobs holds a file's lock, which the system frees however the process ends."""

    def __init__(self, sessions: Sessions, locks: Path) -> None:
        self._sessions, self._locks, self._runner = sessions, locks, new_id()
        self._alive, self._asking = self._lock_of(self._runner), Lock()

    def add(self, id: str) -> None:
        with self._asking:
            if not self._alive.is_locked:
                self._alive.acquire()
        with self._sessions.begin() as session:
            session.execute(delete(JobRow).where(JobRow.created_at < now() - timedelta(KEPT_DAYS)))
            session.add(JobRow(id=id, runner=self._runner))

    def end(self, id: str, outcome: str) -> None:
        with self._sessions.begin() as session:
            session.execute(update(JobRow).where(JobRow.id == id).values(outcome=outcome))

    def find(self, id: str) -> JobRecord | None:
        if (row := self._row(id)) is None:
            return None
        if row.outcome or self._is_alive(row.runner):
            return JobRecord(row.outcome, is_lost=False)
        # Read again: it may have ended just before its process did.
        outcome = (self._row(id) or row).outcome
        return JobRecord(outcome, is_lost=outcome is None)

    def close(self) -> None:
        if self._alive.is_locked:
            self._alive.release()
            Path(self._alive.lock_file).unlink(missing_ok=True)

    def _row(self, id: str) -> JobRow | None:
        with self._sessions() as session:
            return session.get(JobRow, id) if id.isascii() and id.isalnum() else None

    def _is_alive(self, runner: str) -> bool:
        lock = self._lock_of(runner)
        try:
            with self._asking, lock.acquire(blocking=False):
                pass
        except Timeout:
            return True
        Path(lock.lock_file).unlink(missing_ok=True)
        return False

    def _lock_of(self, runner: str) -> FileLock:
        return FileLock(self._locks / f"{runner}.lock", thread_local=False)

"""Stored trends."""

from datetime import datetime

from sqlalchemy import select

from app import memory
from app.frozen import Frozen
from app.store.database import Sessions, require
from app.store.schema import TrendRow, new_id
from app.trend.settings import Trend


class TrendRecord(Frozen):
    id: str
    name: str
    created_at: datetime
    trend: Trend


class TrendStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def add(self, trend: Trend, name: str) -> TrendRecord:
        id = new_id()
        with self._sessions.begin() as session:
            session.add(TrendRow(id=id, name=name, content=trend.model_dump(mode="json")))
        return self.get(id)

    def get(self, id: str) -> TrendRecord:
        with self._sessions() as session:
            return _record(require(session, TrendRow, id, "trend"))

    def all(self) -> list[TrendRecord]:
        with self._sessions() as session:
            return [_record(row) for row in session.scalars(select(TrendRow).order_by(TrendRow.created_at.desc()))]

    def replace(self, id: str, trend: Trend) -> TrendRecord:
        with self._sessions.begin() as session:
            require(session, TrendRow, id, "trend").content = trend.model_dump(mode="json")
        return self.get(id)

    def rename(self, id: str, name: str) -> TrendRecord:
        with self._sessions.begin() as session:
            require(session, TrendRow, id, "trend").name = name
        return self.get(id)

    def delete(self, id: str) -> None:
        with self._sessions.begin() as session:
            session.delete(require(session, TrendRow, id, "trend"))
        memory.forget(id)


def _record(row: TrendRow) -> TrendRecord:
    return TrendRecord(id=row.id, name=row.name, created_at=row.created_at, trend=Trend.model_validate(row.content))

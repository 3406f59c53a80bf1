"""Who did what. Changes are noticed as they reach the database and are recorded in the same transaction.

So no route or job has to remember to record, and work that fails or is cancelled leaves no entry.
"""

from contextvars import ContextVar
from datetime import datetime
from typing import Any

from sqlalchemy import event, inspect, select
from sqlalchemy.orm import ORMExecuteState, Session

from app.frozen import Frozen
from app.store.database import Sessions
from app.store.schema import (
    AccountRow,
    AuditRow,
    ChallengerRow,
    DatasetRow,
    ModelRow,
    OpeningRow,
    PlanRow,
    TokenRow,
    TrendRow,
)

actor: ContextVar[str] = ContextVar("actor", default="(command line)")

_KINDS: dict[type, str] = {
    DatasetRow: "dataset",
    ModelRow: "model",
    ChallengerRow: "challenger",
    PlanRow: "plan",
    TrendRow: "trend",
    AccountRow: "account",
    TokenRow: "token",
}


class AuditEntry(Frozen):
    id: int
    at: datetime
    who: str
    action: str
    kind: str
    subject_id: str
    subject: str
    """Its name at the time."""
    detail: str


class AuditStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        event.listen(sessions, "before_flush", _record_objects)
        event.listen(sessions, "do_orm_execute", _record_statement)

    def add(self, action: str, kind: str, subject_id: str, subject: str, detail: str = "", who: str = "") -> None:
        """For what changes nothing that is stored, such as an export."""
        with self._sessions.begin() as session:
            session.add(_entry(action, kind, subject_id, subject, detail, who))

    def latest(self, limit: int, before: int | None, **equal: str) -> list[AuditEntry]:
        query = select(AuditRow).filter_by(**equal).order_by(AuditRow.id.desc()).limit(limit)
        with self._sessions() as session:
            return [
                AuditEntry.model_validate(row, from_attributes=True)
                for row in session.scalars(query.where(AuditRow.id < before) if before else query)
            ]


def _record_objects(session: Session, *_: Any) -> None:
    for row in session.new:
        if type(row) in _KINDS:
            session.add(_about(row, _creation(row)))
        elif isinstance(row, OpeningRow):
            session.add(_entry("opened", "test rows", row.subject_id, row.subject))
    for row in session.dirty:
        if type(row) in _KINDS and (fields := [each.key for each in inspect(row).attrs if each.history.added]):
            session.add(_about(row, "changed", *fields))
    for row in session.deleted:
        if type(row) in _KINDS:
            session.add(_about(row, "deleted"))


def _record_statement(state: ORMExecuteState) -> None:
    """An UPDATE or DELETE by a condition, which loads no objects."""
    if not (state.is_update or state.is_delete) or not state.bind_mapper or state.bind_mapper.class_ not in _KINDS:
        return
    statement: Any = state.statement
    table = state.bind_mapper.class_
    fields = [name for name in statement.compile().params if name in table.__table__.c and name != "revision"]
    action = "deleted" if state.is_delete else "locked" if "locked_at" in fields else "changed"
    for row in state.session.scalars(select(table).where(statement.whereclause)).all():
        state.session.add(_about(row, action, *(fields if action == "changed" else [])))


def _creation(row: Any) -> str:
    if isinstance(row, DatasetRow) and row.details.get("file_name"):
        return "uploaded"
    return "fitted" if isinstance(row, ModelRow | ChallengerRow) else "created"


def _about(row: Any, action: str, *fields: str) -> AuditRow:
    """It names the fields that changed and never their values, which may be policy data or a secret."""
    # A new plan's version is still an expression for the database to work out.
    version = [f"version {row.version}"] if isinstance(getattr(row, "version", None), int) else []
    rights = [row.role] if isinstance(row, AccountRow) else [row.kind] if isinstance(row, TokenRow) else []
    return _entry(action, _KINDS[type(row)], row.id, row.name, ", ".join([*version, *rights, *fields]))


def _entry(action: str, kind: str, subject_id: str, subject: str, detail: str = "", who: str = "") -> AuditRow:
    who = who or actor.get()
    return AuditRow(who=who, action=action, kind=kind, subject_id=subject_id, subject=subject, detail=detail)

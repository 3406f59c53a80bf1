"""Stored rating plans. A plan changes in place until it is locked; its `revision` counts the changes."""

from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session, undefer

from app import memory
from app.errors import Conflict
from app.frozen import Frozen
from app.rating.plan import RatingPlan
from app.store.database import Sessions, missing, require, take_turn
from app.store.schema import PlanRow, new_id, now

_STATE = select(PlanRow.revision, PlanRow.name).where(PlanRow.id == bindparam("id"))


class PlanRecord(Frozen):
    id: str
    name: str
    created_at: datetime
    line: str
    """The id of the plan's first version."""
    version: int
    revision: int
    """Send it back with a change to be sure that nobody else has changed the plan since."""
    locked_at: datetime | None
    plan: RatingPlan

    @property
    def is_called_current(self) -> bool:
        return self.name.casefold().startswith("current")


class PlanStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def add(self, plan: RatingPlan, name: str, after: PlanRecord | None = None) -> PlanRecord:
        """A new plan, or the next version of `after`."""
        id = new_id()
        line = after.line if after else id
        last_version = select(func.coalesce(func.max(PlanRow.version), 0)).where(PlanRow.line == line).scalar_subquery()
        row = PlanRow(
            id=id, name=name, line=line, version=last_version + 1, revision=1, content=plan.model_dump(mode="json")
        )
        with self._sessions.begin() as session:
            take_turn(session.connection(), line)
            session.add(row)
        return self.get(id)

    def get(self, id: str) -> PlanRecord:
        """Every quote asks, so only what can change is read each time."""
        with self._sessions() as session:
            state = session.connection().execute(_STATE, {"id": id}).first()
            if record := state and self._known(session, id, *state):
                return record
        raise missing("plan", id)

    def all(self) -> list[PlanRecord]:
        with self._sessions() as session:
            states = session.execute(
                select(PlanRow.id, PlanRow.revision, PlanRow.name).order_by(PlanRow.created_at.desc())
            )
            records = [self._known(session, id, revision, name) for id, revision, name in states.all()]
        return [record for record in records if record]

    def _known(self, session: Session, id: str, revision: int, name: str) -> PlanRecord | None:
        """None if it has just been deleted."""

        def load() -> PlanRecord | None:
            row = session.get(PlanRow, id, options=[undefer(PlanRow.content)])
            return _record(row) if row else None

        return memory.remember(id, ("record", revision, name), load)

    def replace(self, record: PlanRecord, plan: RatingPlan) -> PlanRecord:
        return self._change(record, content=plan.model_dump(mode="json"))

    def lock(self, record: PlanRecord) -> PlanRecord:
        return self._change(record, locked_at=now())

    def rename(self, record: PlanRecord, name: str) -> PlanRecord:
        with self._sessions.begin() as session:
            session.execute(update(PlanRow).where(PlanRow.line == record.line).values(name=name))
        return self.get(record.id)

    def delete(self, id: str) -> None:
        with self._sessions.begin() as session:
            session.delete(require(session, PlanRow, id, "plan"))
        memory.forget(id)

    def _change(self, record: PlanRecord, **values: Any) -> PlanRecord:
        unchanged = (PlanRow.id == record.id) & (PlanRow.revision == record.revision)
        with self._sessions.begin() as session:
            statement = update(PlanRow).where(unchanged).values(revision=record.revision + 1, **values)
            if session.scalar(statement.returning(PlanRow.id)) is None:
                raise changed_meanwhile()
        return self.get(record.id)


def changed_meanwhile() -> Conflict:
    return Conflict("The plan has changed since you opened it.", "Reload it, and make your change again.")


def _record(row: PlanRow) -> PlanRecord:
    return PlanRecord(
        id=row.id,
        name=row.name,
        created_at=row.created_at,
        line=row.line,
        version=row.version,
        revision=row.revision,
        locked_at=row.locked_at,
        plan=RatingPlan.model_validate(row.content),
    )

"""Stored models. Each version is a model of its own, and versions share a line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import IntegrityError

from app import memory
from app.errors import Conflict
from app.frozen import Frozen
from app.glm.fitted import FitSummary, FittedModel
from app.glm.spec import ModelSpec
from app.result import Notice
from app.store.database import Sessions, require, take_turn
from app.store.schema import ModelRow, new_id

_OUTLINE = {"spec", "fit", "notices"}


class ModelRecord(Frozen):
    id: str
    name: str
    created_at: datetime
    line: str
    """The id of the model's first version."""
    version: int
    parent: str | None
    """The id of the version that this one was edited from."""
    undo_to: str | None
    """The id of the version that an undo brings back."""
    changes: list[str]
    """From the parent, in words."""
    note: str
    spec: ModelSpec
    fit: FitSummary
    notices: list[Notice]


@dataclass(frozen=True)
class Descent:
    """How a version came from another."""

    parent: ModelRecord
    changes: list[str]
    undo_to: str | None
    note: str = ""


class ModelStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def add(self, model: FittedModel, name: str, descent: Descent | None = None) -> ModelRecord:
        id = new_id()
        line = descent.parent.line if descent else id
        last_version = select(func.coalesce(func.max(ModelRow.version), 0)).where(ModelRow.line == line)
        row = ModelRow(
            id=id,
            name=name,
            dataset_id=model.spec.dataset,
            line=line,
            version=last_version.scalar_subquery() + 1,
            parent_id=descent and descent.parent.id,
            undo_to=descent and descent.undo_to,
            changes=descent.changes if descent else [],
            note=descent.note if descent else "",
            outline=model.model_dump(mode="json", include=_OUTLINE),
            estimates=model.model_dump(mode="json", exclude=_OUTLINE),
            covariance=model.covariance[np.tri(len(model.covariance), dtype=bool)].astype("<f8").tobytes(),
        )
        try:
            with self._sessions.begin() as session:
                take_turn(session.connection(), line)
                session.add(row)
                session.flush()
                record = _record(row)
        except IntegrityError:
            raise Conflict("The dataset or the model changed during the fit.", "Check it and fit again.") from None
        memory.remember(id, "fitted", lambda: model)
        return record

    def get(self, id: str) -> ModelRecord:
        with self._sessions() as session:
            return _record(require(session, ModelRow, id, "model"))

    def fitted(self, record: ModelRecord) -> FittedModel:
        return memory.remember(record.id, "fitted", lambda: self._load(record.id))

    def latest(self, dataset: str | None = None) -> list[ModelRecord]:
        """The last version of each model, newest first."""
        last = select(ModelRow.line, func.max(ModelRow.version).label("version")).group_by(ModelRow.line).subquery()
        query = select(ModelRow).join(last, (ModelRow.line == last.c.line) & (ModelRow.version == last.c.version))
        if dataset:
            query = query.where(ModelRow.dataset_id == dataset)
        with self._sessions() as session:
            return [_record(row) for row in session.scalars(query.order_by(ModelRow.created_at.desc()))]

    def names(self) -> Sequence[str]:
        with self._sessions() as session:
            return session.scalars(select(ModelRow.name).distinct()).all()

    def versions(self, record: ModelRecord) -> list[ModelRecord]:
        query = select(ModelRow).where(ModelRow.line == record.line).order_by(ModelRow.version.desc())
        with self._sessions() as session:
            return [_record(row) for row in session.scalars(query)]

    def last_version(self, record: ModelRecord) -> tuple[str, int]:
        """Its id and number."""
        query = (
            select(ModelRow.id, ModelRow.version).where(ModelRow.line == record.line).order_by(ModelRow.version.desc())
        )
        with self._sessions() as session:
            found = session.execute(query.limit(1)).first()
        return (found.id, found.version) if found else (record.id, record.version)

    def set_note(self, id: str, note: str) -> ModelRecord:
        with self._sessions.begin() as session:
            row = require(session, ModelRow, id, "model")
            row.note = note
            return _record(row)

    def rename(self, record: ModelRecord, name: str) -> None:
        with self._sessions.begin() as session:
            session.execute(update(ModelRow).where(ModelRow.line == record.line).values(name=name))

    def delete(self, record: ModelRecord) -> None:
        """Every version."""
        with self._sessions.begin() as session:
            deleted = session.scalars(delete(ModelRow).where(ModelRow.line == record.line).returning(ModelRow.id)).all()
        for id in deleted:
            memory.forget(id)

    def _load(self, id: str) -> FittedModel:
        with self._sessions() as session:
            row = require(session, ModelRow, id, "model")
            size = len(row.estimates["coefficients"]) if row.covariance else 0
            lower = np.zeros((size, size))
            lower[np.tri(size, dtype=bool)] = np.frombuffer(row.covariance, "<f8")
            covariance = lower + np.tril(lower, -1).T
            return FittedModel.model_validate({**row.outline, **row.estimates, "covariance": covariance})


def _record(row: ModelRow) -> ModelRecord:
    return ModelRecord(
        **{**row.outline, "spec": {**row.outline["spec"], "name": row.name}},
        id=row.id,
        name=row.name,
        created_at=row.created_at.replace(tzinfo=UTC),
        line=row.line,
        version=row.version,
        parent=row.parent_id,
        undo_to=row.undo_to,
        changes=row.changes,
        note=row.note,
    )

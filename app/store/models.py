"""Stored models. Each version is a model of its own, and versions share a line."""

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
from app.store.database import Sessions, require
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
    note: str
    spec: ModelSpec
    fit: FitSummary
    notices: list[Notice]


class ModelStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def add(self, model: FittedModel, name: str, parent: ModelRecord | None = None, note: str = "") -> ModelRecord:
        id = new_id()
        line = parent.line if parent else id
        last_version = select(func.coalesce(func.max(ModelRow.version), 0)).where(ModelRow.line == line)
        row = ModelRow(
            id=id,
            name=name,
            dataset_id=model.spec.dataset,
            line=line,
            version=last_version.scalar_subquery() + 1,
            parent_id=parent and parent.id,
            note=note,
            outline=model.model_dump(mode="json", include=_OUTLINE),
            estimates=model.model_dump(mode="json", exclude=_OUTLINE),
            covariance=model.covariance[np.tri(len(model.covariance), dtype=bool)].astype("<f8").tobytes(),
        )
        try:
            with self._sessions.begin() as session:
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
            size = len(row.estimates["coefficients"])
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
        note=row.note,
    )

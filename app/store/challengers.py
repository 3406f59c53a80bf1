"""Stored challengers, as JSON. Each outlives the model that it challenged, but not its dataset."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from app import memory
from app.challengers.challenger import Challenger
from app.challengers.options import ChallengerOptions
from app.errors import Conflict
from app.frozen import Frozen
from app.store.database import Sessions, require
from app.store.schema import ChallengerRow, new_id


class ChallengerRecord(Frozen):
    id: str
    name: str
    created_at: datetime
    dataset: str
    model: str
    """The id of the GLM that it was made from."""
    options: ChallengerOptions
    response: str
    columns: list[str]
    rows: int
    trees: int


class ChallengerStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def add(self, challenger: Challenger, name: str, model_id: str) -> ChallengerRecord:
        content, baseline = challenger.model_dump(mode="json"), challenger.baseline
        outline = {"model": model_id, "options": content["options"], "trees": challenger.trees}
        outline |= {"response": baseline.spec.response, "columns": challenger.columns, "rows": baseline.fit.rows}
        row = ChallengerRow(id=new_id(), name=name, dataset_id=baseline.spec.dataset, outline=outline, content=content)
        try:
            with self._sessions.begin() as session:
                session.add(row)
        except IntegrityError:
            raise Conflict("The dataset was deleted while the trees grew.") from None
        return _record(row)

    def get(self, id: str) -> ChallengerRecord:
        with self._sessions() as session:
            return _record(require(session, ChallengerRow, id, "challenger"))

    def fitted(self, record: ChallengerRecord) -> Challenger:
        def load() -> Challenger:
            with self._sessions() as session:
                return Challenger.model_validate(require(session, ChallengerRow, record.id, "challenger").content)

        return memory.remember(record.id, "fitted", load)

    def all(self, dataset: str | None = None) -> list[ChallengerRecord]:
        query = select(ChallengerRow).order_by(ChallengerRow.created_at.desc())
        with self._sessions() as session:
            rows = session.scalars(query.where(ChallengerRow.dataset_id == dataset) if dataset else query)
            return [_record(row) for row in rows]

    def delete(self, id: str) -> None:
        with self._sessions.begin() as session:
            session.delete(require(session, ChallengerRow, id, "challenger"))
        memory.forget(id)


def _record(row: ChallengerRow) -> ChallengerRecord:
    return ChallengerRecord(**row.outline, id=row.id, name=row.name, created_at=row.created_at, dataset=row.dataset_id)

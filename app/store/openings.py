"""The record of each look at a split's test rows. It outlives the model that looked."""

from datetime import datetime

from sqlalchemy import select

from app.frozen import Frozen
from app.store.database import Sessions
from app.store.schema import OpeningRow


class Opening(Frozen):
    opened_at: datetime
    subject_id: str
    """The model, plan or downloaded dataset for which they were opened."""
    subject: str
    """Its name at the time."""
    reason: str


class OpeningStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def add(self, split_id: str, subject_id: str, subject: str, reason: str) -> None:
        with self._sessions.begin() as session:
            session.add(OpeningRow(split_id=split_id, subject_id=subject_id, subject=subject, reason=reason))

    def of_split(self, split_id: str | None) -> list[Opening]:
        if split_id is None:
            return []
        query = select(OpeningRow).where(OpeningRow.split_id == split_id).order_by(OpeningRow.id)
        with self._sessions() as session:
            return [Opening.model_validate(row, from_attributes=True) for row in session.scalars(query)]

"""Comparing any models or versions."""

from collections.abc import Sequence

from app.analyses.comparison.overlay import columns_of
from app.analyses.comparison.side_by_side import side_by_side
from app.errors import InvalidInput
from app.result import Result
from app.services.models import open_model
from app.services.workspace import Workspace
from app.store.models import ModelRecord

MOST_COMPARED = 6


def compare_models(workspace: Workspace, ids: Sequence[str], column: str | None = None) -> Result:
    """The others are measured against the first. `column` is the one whose relativities are overlaid."""
    records = [workspace.models.get(id) for id in dict.fromkeys(ids)]
    if not 2 <= len(records) <= MOST_COMPARED:
        cause = f"A comparison takes from 2 to {MOST_COMPARED} different models or versions."
        raise InvalidInput(cause, f"Choose {'more' if len(records) < 2 else 'fewer'}.", field="model")
    labels = [label_of(record) for record in records]
    subjects = {
        label if labels.count(label) == 1 else f"{label} ({record.id})": open_model(workspace, record.id)
        for label, record in zip(labels, records, strict=True)
    }
    return side_by_side(subjects, column)


def columns_to_overlay(workspace: Workspace, records: Sequence[ModelRecord]) -> list[str]:
    return columns_of([workspace.models.fitted(record) for record in records])


def label_of(record: ModelRecord) -> str:
    return f"{record.name} v{record.version}"

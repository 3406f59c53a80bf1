"""Comparing any models, versions or challengers."""

from collections.abc import Sequence

from app.admission import one_turn, reserve
from app.analyses.comparison.common_dataset import on_common_dataset
from app.analyses.comparison.overlay import columns_of
from app.analyses.comparison.side_by_side import side_by_side
from app.analyses.model.subject import ModelOnData
from app.errors import InvalidInput
from app.result import Result
from app.services.analyses import footprint_of
from app.services.challengers import open_challenger
from app.services.models import open_model
from app.services.workspace import Workspace
from app.store.models import ModelRecord

MOST_COMPARED = 6


@one_turn()
def compare_models(workspace: Workspace, ids: Sequence[str], column: str | None = None) -> Result:
    """The others are measured against the first. `column` is the one whose relativities are overlaid."""
    opened = _open(workspace, ids)
    if not 2 <= len(opened) <= MOST_COMPARED:
        cause = f"A comparison takes from 2 to {MOST_COMPARED} different models or versions."
        raise InvalidInput(cause, f"Choose {'more' if len(opened) < 2 else 'fewer'}.", field="model")
    reserve(max(footprint_of(subject) for _, subject in opened), "This comparison")
    labels = [label for label, _ in opened]
    subjects = {label if labels.count(label) == 1 else f"{label} ({each.id})": each for label, each in opened}
    return side_by_side(on_common_dataset(subjects), column)


def columns_to_overlay(workspace: Workspace, ids: Sequence[str]) -> list[str]:
    return columns_of([subject.model for _, subject in _open(workspace, ids)])


def comparable(workspace: Workspace) -> dict[str, str]:
    """The label of every version and challenger, by its id."""
    versions = (version for latest in workspace.models.latest() for version in workspace.models.versions(latest))
    return {each.id: label_of(each) for each in versions} | {each.id: each.name for each in workspace.challengers.all()}


def label_of(record: ModelRecord) -> str:
    return f"{record.name} v{record.version}"


def _open(workspace: Workspace, ids: Sequence[str]) -> list[tuple[str, ModelOnData]]:
    names = {each.id: each.name for each in workspace.challengers.all()}
    return [
        (names[id], open_challenger(workspace, id))
        if id in names
        else (label_of(workspace.models.get(id)), open_model(workspace, id))
        for id in dict.fromkeys(ids)
    ]

"""Comparing any models, versions or challengers, and frequency × severity."""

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
from app.services.products import TIMES, open_product, products_among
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
    subjects = {
        label if labels.count(label) == 1 else f"{label} ({place})": each
        for place, (label, each) in enumerate(opened, 1)
    }
    return side_by_side(on_common_dataset(subjects), column)


def columns_to_overlay(workspace: Workspace, ids: Sequence[str]) -> list[str]:
    return columns_of([subject for _, subject in _open(workspace, ids)])


def comparable(workspace: Workspace, chosen: Sequence[str] = ()) -> dict[str, str]:
    """The label of every version, product of latest versions and challenger, and of any chosen product, by its id."""
    latest = workspace.models.latest()
    labels = {each.id: label_of(each) for model in latest for each in workspace.models.versions(model)}
    labels |= {id: label_of(*pair) for id, pair in products_among(workspace, latest).items()}
    labels |= {id: label_of(*map(workspace.models.get, id.split(TIMES, 1))) for id in chosen if TIMES in id}
    return labels | {each.id: each.name for each in workspace.challengers.all()}


def with_products(workspace: Workspace, ids: Sequence[str]) -> list[str]:
    """A frequency and a severity become their product, if the rest are models of what that predicts."""
    trees = {each.id: each.response for each in workspace.challengers.all()}
    records = [workspace.models.get(id) for id in ids if id not in trees and TIMES not in id]
    responses = trees | {record.id: record.spec.response for record in records}
    for product, (frequency, severity) in products_among(workspace, records).items():
        rest = [id for id in ids if id not in (frequency.id, severity.id)]
        is_severity = any(record.spec.exposure == severity.spec.exposure for record in records if record.id in rest)
        if {responses.get(id) for id in rest} == {severity.spec.response} and not is_severity:
            return [product, *rest]
    return list(ids)


def label_of(*records: ModelRecord) -> str:
    return " × ".join(f"{record.name} v{record.version}" for record in records)


def _open(workspace: Workspace, ids: Sequence[str]) -> list[tuple[str, ModelOnData]]:
    names = {each.id: each.name for each in workspace.challengers.all()}
    opened: dict[str, tuple[str, ModelOnData]] = {
        id: (names[id], open_challenger(workspace, id))
        if id in names
        else (label_of(workspace.models.get(id)), open_model(workspace, id))
        for id in ids
        if TIMES not in id
    }
    power = next((each.model.fit.power for _, each in opened.values() if each.model.fit.power), None)
    for id in (id for id in ids if TIMES in id):
        opened[id] = label_of(*map(workspace.models.get, id.split(TIMES, 1))), open_product(workspace, id, power)
    return [opened[id] for id in dict.fromkeys(ids)]

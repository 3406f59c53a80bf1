"""A model's versions. Every edit, undo and restore adds one, so nothing is ever lost."""

from app.analyses.model.headline import key_figures
from app.errors import InvalidInput
from app.glm.differences import differences
from app.glm.edits import Change, Edit
from app.glm.fit import fit_model
from app.glm.spec import ModelSpec
from app.result import Result
from app.services.models import open_model, rename_model, store_model
from app.services.workspace import Workspace
from app.store.models import Descent, ModelRecord


def edit_model(workspace: Workspace, id: str, edit: Edit) -> ModelRecord:
    record, subject = workspace.models.get(id), open_model(workspace, id)
    spec = edit.apply(subject.model, subject.observations)
    descent = Descent(record, differences(record.spec, spec), undo_to=id, note=edit.note)
    return store_model(workspace, fit_model(subject.dataset, spec, subject.model), record.name, descent)


def refit_model(workspace: Workspace, id: str, spec: ModelSpec) -> ModelRecord:
    """A whole new spec as the model's next version."""
    record = edit_model(workspace, id, Change(changes=dict(spec)))
    return rename_model(workspace, record.id, spec.name) if spec.name and spec.name != record.name else record


def undo(workspace: Workspace, id: str) -> ModelRecord:
    """Repeated, it walks back through the edits."""
    record = workspace.models.get(id)
    if record.undo_to is None:
        raise InvalidInput("There is no earlier version to go back to.")
    earlier = workspace.models.get(record.undo_to)
    return _bring_back(workspace, earlier, record, f"Back to version {earlier.version}", earlier.undo_to)


def restore(workspace: Workspace, id: str) -> ModelRecord:
    """Makes this version the latest again."""
    record, latest = workspace.models.get(id), list_versions(workspace, id)[0]
    return _bring_back(workspace, record, latest, f"Restored version {record.version}", latest.id)


def list_versions(workspace: Workspace, id: str) -> list[ModelRecord]:
    """Newest first."""
    return workspace.models.versions(workspace.models.get(id))


def set_note(workspace: Workspace, id: str, note: str) -> ModelRecord:
    return workspace.models.set_note(id, note)


def figures_of(workspace: Workspace, id: str) -> Result:
    parent, subject = workspace.models.get(id).parent, open_model(workspace, id)
    return subject.remember("figures", lambda: key_figures(subject, open_model(workspace, parent) if parent else None))


def _bring_back(
    workspace: Workspace, wanted: ModelRecord, current: ModelRecord, why: str, undo_to: str | None
) -> ModelRecord:
    descent = Descent(current, [why, *differences(current.spec, wanted.spec)], undo_to)
    return workspace.models.add(workspace.models.fitted(wanted), current.name, descent)

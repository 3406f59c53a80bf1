"""Fitting models, and looking after them."""

from app.analyses.model.subject import ModelOnData
from app.errors import InvalidInput, NotFound
from app.glm.edits import Change, Edit
from app.glm.families import FAMILIES
from app.glm.fit import fit_model
from app.glm.observations import Target
from app.glm.proposal import Candidate, Goal, Proposal, candidates, propose
from app.glm.spec import ModelSpec
from app.services.naming import unused_name
from app.services.scoring import Rater, rater_of
from app.services.workspace import Workspace
from app.store.models import ModelRecord


def propose_model(workspace: Workspace, dataset_id: str, goal: Goal) -> Proposal:
    record = workspace.datasets.get(dataset_id)
    proposal = propose(workspace.datasets.open(record), record.roles, goal)
    name = _unused_name(workspace, proposal.spec.name or "")
    return proposal.model_copy(update={"spec": proposal.spec.replace(dataset=dataset_id, name=name)})


def candidate_terms(
    workspace: Workspace, dataset_id: str, target: Target | None
) -> tuple[list[Candidate], dict[str, str]]:
    """The columns that could be terms, each with a treatment, and the reasons against the others."""
    record = workspace.datasets.get(dataset_id)
    return candidates(workspace.datasets.open(record), record.roles, target)


def create_model(workspace: Workspace, spec: ModelSpec) -> ModelRecord:
    try:
        dataset = workspace.datasets.open(workspace.datasets.get(spec.dataset))
    except NotFound as error:
        raise InvalidInput(error.cause, "Give the id of an uploaded dataset.", field="dataset") from None
    model = fit_model(dataset, spec)
    name = spec.name or _unused_name(workspace, f"{FAMILIES[spec.family].title} model of {spec.response}")
    return workspace.models.add(model, name)


def edit_model(workspace: Workspace, id: str, edit: Edit) -> ModelRecord:
    """Refits, as the model's next version."""
    record = workspace.models.get(id)
    subject = open_model(workspace, id)
    return workspace.models.add(fit_model(subject.dataset, edit.apply(subject.model)), record.name, parent=record)


def refit_model(workspace: Workspace, id: str, spec: ModelSpec) -> ModelRecord:
    """A whole new spec as the model's next version."""
    record = edit_model(workspace, id, Change(changes=dict(spec)))
    return rename_model(workspace, record.id, spec.name) if spec.name and spec.name != record.name else record


def get_model(workspace: Workspace, id: str) -> ModelRecord:
    return workspace.models.get(id)


def list_models(workspace: Workspace, dataset: str | None = None) -> list[ModelRecord]:
    return workspace.models.latest(dataset)


def open_model(workspace: Workspace, id: str) -> ModelOnData:
    record = workspace.models.get(id)
    dataset = workspace.datasets.open(workspace.datasets.get(record.spec.dataset))
    return ModelOnData(workspace.models.fitted(record), dataset, record.name, id)


def model_rater(workspace: Workspace, id: str) -> Rater:
    return rater_of(workspace.models.fitted(workspace.models.get(id)))


def rename_model(workspace: Workspace, id: str, name: str) -> ModelRecord:
    workspace.models.rename(workspace.models.get(id), name)
    return workspace.models.get(id)


def copy_model(workspace: Workspace, id: str) -> ModelRecord:
    record = workspace.models.get(id)
    return workspace.models.add(workspace.models.fitted(record), _unused_name(workspace, f"{record.name} (copy)"))


def delete_model(workspace: Workspace, id: str) -> None:
    """With all its versions."""
    workspace.models.delete(workspace.models.get(id))


def _unused_name(workspace: Workspace, wanted: str) -> str:
    return unused_name(wanted, (model.name for model in workspace.models.latest()))

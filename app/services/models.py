"""Fitting models, and looking after them."""

from app.analyses.model.subject import ModelOnData
from app.data.preparation.scoring import ScoringSteps
from app.errors import Conflict, InvalidInput, NotFound, listed
from app.glm.families import FAMILIES
from app.glm.fit import fit_model
from app.glm.fitted import FittedModel
from app.glm.observations import Target
from app.glm.proposal import Goal, Proposal, propose
from app.glm.spec import ModelSpec
from app.glm.treatments import Candidate, candidates
from app.services.datasets import steps_behind
from app.services.model_files import model_as_json
from app.services.naming import unused_name
from app.services.scoring import Rater, rater_of
from app.services.workspace import Workspace
from app.store.models import Descent, ModelRecord
from app.store.openings import Opening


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
    return store_model(workspace, model, name)


def get_model(workspace: Workspace, id: str) -> ModelRecord:
    return workspace.models.get(id)


def last_version(workspace: Workspace, id: str) -> tuple[str, int]:
    return workspace.models.last_version(workspace.models.get(id))


def list_models(workspace: Workspace, dataset: str | None = None) -> list[ModelRecord]:
    return workspace.models.latest(dataset)


def open_model(workspace: Workspace, id: str) -> ModelOnData:
    record = workspace.models.get(id)
    dataset = workspace.datasets.get(record.spec.dataset)
    test_is_open = any(opening.subject_id == id for opening in workspace.openings.of_split(dataset.split_id))
    return ModelOnData(
        workspace.models.fitted(record), workspace.datasets.open(dataset), record.name, id, test_is_open, dataset.roles
    )


def model_rater(workspace: Workspace, id: str) -> Rater:
    record = workspace.models.get(id)
    return rater_of(workspace.models.fitted(record), scoring_steps(workspace, record))


def scoring_steps(workspace: Workspace, record: ModelRecord) -> ScoringSteps:
    return steps_behind(workspace, record.spec.dataset, workspace.models.fitted(record).column_types)


def export_model(workspace: Workspace, id: str) -> str:
    record = workspace.models.get(id)
    return model_as_json(workspace.models.fitted(record), scoring_steps(workspace, record))


def open_test_rows(workspace: Workspace, id: str, reason: str) -> list[Opening]:
    """Lets this version be judged on the test rows, and records that."""
    record = workspace.models.get(id)
    split_id = workspace.datasets.get(record.spec.dataset).split_id
    if split_id is None or record.spec.fit_on == "all":
        raise InvalidInput("This model has no test rows.", "Fit it on the training rows of a dataset with a split.")
    workspace.openings.add(split_id, id, _label(record), reason)
    return workspace.openings.of_split(split_id)


def store_model(workspace: Workspace, model: FittedModel, name: str, descent: Descent | None = None) -> ModelRecord:
    record = workspace.models.add(model, name, descent)
    if model.spec.fit_on == "all" and (split_id := workspace.datasets.get(model.spec.dataset).split_id):
        workspace.openings.add(split_id, record.id, _label(record), "Fitted on all rows")
    return record


def _label(record: ModelRecord) -> str:
    return f"{record.name}, version {record.version}"


def rename_model(workspace: Workspace, id: str, name: str) -> ModelRecord:
    workspace.models.rename(workspace.models.get(id), name)
    return workspace.models.get(id)


def copy_model(workspace: Workspace, id: str) -> ModelRecord:
    record = workspace.models.get(id)
    return workspace.models.add(workspace.models.fitted(record), _unused_name(workspace, f"{record.name} (copy)"))


def dependents_of_model(workspace: Workspace, id: str) -> list[str]:
    ids = {version.id for version in workspace.models.versions(workspace.models.get(id))}
    plans = [each for each in workspace.plans.all() if ids & {source.model for source in each.plan.sources}]
    return [f"the plan '{plan.name}' would still quote, but its report would lose this model" for plan in plans]


def delete_model(workspace: Workspace, id: str, *, cascade: bool) -> None:
    """With all its versions."""
    if not cascade and (dependents := dependents_of_model(workspace, id)):
        raise Conflict(f"The model is in use: {listed(dependents, 20)}.", "Repeat the request with cascade=true.")
    workspace.models.delete(workspace.models.get(id))


def _unused_name(workspace: Workspace, wanted: str) -> str:
    return unused_name(wanted, workspace.models.names())

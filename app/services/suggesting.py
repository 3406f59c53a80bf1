"""Suggesting a whole model."""

from app import footprints, progress
from app.admission import one_turn, reserve
from app.errors import InvalidInput, NotFound
from app.frozen import Frozen
from app.glm.fit import fit_model
from app.glm.search.automatic import choose_terms
from app.glm.search.choices import VERDICTS, Choice
from app.glm.spec import ModelSpec
from app.services.models import create_model, store_model
from app.services.versions import list_versions
from app.services.workspace import Workspace
from app.store.models import Descent, ModelRecord


class SuggestedModel(Frozen):
    model: ModelRecord
    choices: list[Choice]
    """Also kept with the model, in words, as its `changes`."""


@one_turn()
def suggest_model(workspace: Workspace, spec: ModelSpec) -> SuggestedModel:
    """The spec's terms and penalty are ignored. Version 1 has no terms, and version 2 is the suggestion."""
    spec = spec.replace(terms=(), penalty=None)
    try:
        record = workspace.datasets.get(spec.dataset)
    except NotFound as error:
        raise InvalidInput(error.cause, "Give the id of an uploaded dataset.", field="dataset") from None
    dataset = workspace.datasets.open(record)
    reserve(footprints.of_analysis(dataset.rows, len(dataset.types)), "Suggesting a model")
    terms, choices = choose_terms(dataset, record.roles, spec)
    progress.report(0.9, "Fitting the chosen model")
    model = fit_model(dataset, spec.replace(terms=terms))
    flat = create_model(workspace, spec)
    descent = Descent(flat, [str(choice) for choice in choices], None, "Suggested")
    return SuggestedModel(model=store_model(workspace, model, flat.name, descent), choices=choices)


def suggested_version(workspace: Workspace, id: str) -> ModelRecord | None:
    """The version of this model that holds the reasons, if it began as a suggestion."""
    verbs = tuple(f"{verb} " for verb in VERDICTS.values())
    second = next((each for each in list_versions(workspace, id) if each.version == 2), None)
    return second if second and all(change.startswith(verbs) for change in second.changes) else None

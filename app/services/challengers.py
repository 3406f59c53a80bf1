"""Challenging a GLM with trees, and looking after the challengers."""

import numpy as np
import pandas as pd

from app import footprints, progress
from app.admission import one_turn, reserve
from app.analyses.challenger.subject import ChallengerOnData
from app.challengers.challenger import fit_challenger
from app.challengers.options import KIND_NAMES, ChallengerOptions
from app.errors import InvalidInput, NotFound
from app.services.datasets import steps_behind
from app.services.models import open_model
from app.services.naming import Name, unused_name
from app.services.scoring import Rater
from app.services.workspace import Workspace
from app.store.challengers import ChallengerRecord


class NewChallenger(ChallengerOptions):
    model: str
    """The id of the GLM whose response, rows and columns it takes."""
    name: Name | None = None


@one_turn()
def create_challenger(workspace: Workspace, wanted: NewChallenger) -> ChallengerRecord:
    try:
        glm = open_model(workspace, wanted.model)
    except NotFound as error:
        raise InvalidInput(error.cause, "Give the id of a fitted model.", field="model") from None
    options = ChallengerOptions(**wanted.model_dump(exclude={"model", "name"}))
    columns = glm.dataset.types if options.unused_columns else glm.model.needed_columns
    reserve(footprints.of_trees(glm.dataset.rows, len(columns)), "This challenger")
    challenger = fit_challenger(glm.model, glm.dataset, options, glm.unused_columns(), glm.roles.policy_id)
    progress.report(1, "Storing the trees")
    taken = (each.name for each in workspace.challengers.all())
    name = wanted.name or unused_name(f"{glm.name}: {KIND_NAMES[options.kind].lower()}", taken)
    return workspace.challengers.add(challenger, name, wanted.model)


def get_challenger(workspace: Workspace, id: str) -> ChallengerRecord:
    return workspace.challengers.get(id)


def list_challengers(workspace: Workspace, dataset: str | None = None) -> list[ChallengerRecord]:
    return workspace.challengers.all(dataset)


def delete_challenger(workspace: Workspace, id: str) -> None:
    workspace.challengers.delete(id)


def open_challenger(workspace: Workspace, id: str) -> ChallengerOnData:
    record = workspace.challengers.get(id)
    challenger, dataset = workspace.challengers.fitted(record), workspace.datasets.get(record.dataset)
    data = workspace.datasets.open(dataset)
    return ChallengerOnData(challenger.baseline, data, record.name, id, roles=dataset.roles, challenger=challenger)


@one_turn()
def scored_rows(workspace: Workspace, id: str) -> pd.DataFrame:
    """The training and validation rows that it rates, so that its figures can be checked elsewhere."""
    subject = open_challenger(workspace, id)
    reserve(footprints.of_trees(subject.dataset.rows, len(subject.challenger.columns)), "Rating these rows")
    frames = [
        pd.DataFrame({"row": judged.data.row_numbers(np.arange(judged.data.rows)), "part": part, **vars(judged.scored)})
        for part in subject.parts()
        for judged in [subject.judged(part)]
    ]
    return pd.concat(frames).sort_values("row", ignore_index=True)


def challenger_rater(workspace: Workspace, id: str) -> Rater:
    record = workspace.challengers.get(id)
    challenger = workspace.challengers.fitted(record)
    exposure = challenger.baseline.spec.exposure
    preparation = steps_behind(workspace, record.dataset, challenger.column_types)
    return Rater(challenger.column_types, challenger.needed_columns, exposure, challenger.predict, preparation)

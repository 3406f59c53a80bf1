"""Making zones part of a model."""

import numpy as np

from app.analyses.model.headline import headline_of
from app.analyses.model.zones.analysis import ZONES
from app.analyses.model.zones.study import ZoneOptions, relativities, study_of, zone_column
from app.data.preparation.group_levels import Group, GroupLevels
from app.data.preparation.keys import free_name
from app.errors import InvalidInput
from app.glm.fit import fit_model
from app.glm.terms.factor import FactorSpec
from app.result import show
from app.services.analyses import analyse
from app.services.datasets import list_datasets
from app.services.models import list_models, open_model, store_model
from app.services.naming import unused_name
from app.services.plan_books import have_same_rows
from app.services.preparation import Recipe, prepare, stage_after
from app.services.workspace import Workspace
from app.store.models import ModelRecord


def adopt_zones(workspace: Workspace, id: str, options: ZoneOptions) -> ModelRecord:
    """A new dataset with the zones and the same split, and a new model on it that has them as a term."""
    subject = open_model(workspace, id)
    result, study = analyse(subject, ZONES, options), study_of(subject, options)
    if study.chosen.count == 1:
        raise InvalidInput(result.conclusion, "Give the number of zones to form them regardless.", field="zones")
    column, labels = study.levels.column, np.array(study.levels.labels, dtype=object)
    source = workspace.datasets.get(subject.model.spec.dataset)
    # Another model's zones of the same rows may meet these in one plan.
    related = (each for each in list_datasets(workspace) if have_same_rows(each, source))
    taken = [column.name for each in related for column in each.columns] + [term.name for term in subject.model.terms]
    groups = [
        Group(name=name, levels=tuple(labels[study.chosen.zone_of_level == zone]))
        for zone, name in enumerate(study.names)
    ]
    step = GroupLevels(column=column, name=free_name(taken, zone_column(column)), groups=tuple(groups))

    # Estimated again on the rows that formed them, the zones would take back the noise that credibility removed.
    factors, base = (
        relativities(subject, study.chosen.effects),
        int(np.argmax(result.tables["zones"].values("exposure"))),
    )
    fixed = {name: float(factors[zone] / factors[base]) for zone, name in enumerate(study.names) if zone != base}
    spec = study.base.model.spec
    spec = spec.replace(terms=(*spec.terms, FactorSpec(column=step.name, base=study.names[base], fixed=fixed)))
    # Fitted before anything is stored, so that a refusal leaves no dataset behind.
    model = fit_model(stage_after(workspace, spec.dataset, [step]).data, spec)
    dataset = prepare(workspace, source.id, Recipe(steps=(step,), name=f"{source.name[:180]}, zoned"))
    name = unused_name(f"{subject.name[:170]} with zones", (each.name for each in list_models(workspace)))
    spec = model.spec.replace(dataset=dataset.id, name=name)
    record = store_model(workspace, model.model_copy(update={"spec": spec}), name)

    note = f"From {subject.name}. The zones of {column} are fixed at their credible relativities."
    before, after = headline_of(subject), headline_of(open_model(workspace, record.id))
    if before.validation_rows and before.validation_rows == after.validation_rows:
        deviances = (show(each.validation_deviance, "amount") for each in (before, after))
        note += f" Validation deviance: {' → '.join(deviances)}."
    return workspace.models.set_note(record.id, note)

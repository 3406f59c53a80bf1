"""Frequency × severity, to compare with models of pure premium. Its id is the two models' ids, joined by `*`."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from app.analyses.comparison.product import ProductOnData
from app.errors import InvalidInput
from app.glm.fit import fit_model
from app.glm.predict import predict
from app.glm.spec import ModelSpec
from app.services.models import open_model
from app.services.plan_books import have_same_rows, is_severity_of
from app.services.workspace import Workspace
from app.store.models import ModelRecord

TIMES = "*"
_USUAL_POWER = 1.5


def products_among(workspace: Workspace, records: Sequence[ModelRecord]) -> dict[str, tuple[ModelRecord, ModelRecord]]:
    """Each frequency with each severity of its claims, on the same rows."""
    datasets = {id: workspace.datasets.get(id) for id in {record.spec.dataset for record in records}}
    return {
        f"{first.id}{TIMES}{second.id}": (first, second)
        for first, second in permutations(records, 2)
        if is_severity_of(first.spec, second.spec)
        and have_same_rows(datasets[first.spec.dataset], datasets[second.spec.dataset])
    }


def rivals_of(workspace: Workspace, spec: ModelSpec) -> dict[str, tuple[ModelRecord, ModelRecord]]:
    """The products of the latest models that predict what this spec does, the newest first."""
    dataset = workspace.datasets.get(spec.dataset)
    return {
        id: (frequency, severity)
        for id, (frequency, severity) in products_among(workspace, workspace.models.latest()).items()
        if (severity.spec.response, frequency.spec.exposure) == (spec.response, spec.exposure)
        and have_same_rows(dataset, workspace.datasets.get(frequency.spec.dataset))
    }


def open_product(workspace: Workspace, id: str, power: float | None) -> ProductOnData:
    """`power` is that of the Tweedie deviance which judges it."""
    ids = id.split(TIMES, 1)
    if id not in products_among(workspace, [workspace.models.get(each) for each in ids]):
        cause = (
            "A product needs a frequency model, then a severity model of its claims, with log links and the same rows."
        )
        raise InvalidInput(cause, "Build a plan from them instead.", field="model")
    frequency, severity = factors = tuple(open_model(workspace, each) for each in ids)
    own, amounts = frequency.model.spec, severity.model.spec
    # Zones may have been added to either dataset.
    host = (
        severity
        if set(severity.dataset.types) >= {amounts.response, *(each.column for each in own.filter)}
        else frequency
    )
    spec = ModelSpec(
        dataset=host.model.spec.dataset,
        family="tweedie",
        power=power or _USUAL_POWER,
        response=amounts.response,
        exposure=own.exposure,
        weights=own.weights,
        filter=own.filter,
        fit_on="all" if "all" in (own.fit_on, amounts.fit_on) else "training",
    )
    baseline = host.dataset.remember(("baseline", spec), lambda: fit_model(host.dataset, spec))
    rate = np.prod([predict(each.model, each.dataset).rate for each in factors], axis=0)
    return ProductOnData(baseline, host.dataset, roles=host.roles, factors=factors, rate=rate)

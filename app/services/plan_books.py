"""Which models multiply into a rate, and the exposure and losses that a plan is set against."""

from collections.abc import Sequence

import numpy as np

from app.data.dataset import Dataset
from app.errors import InvalidInput, NotFound
from app.glm.families import FAMILIES
from app.glm.spec import ModelSpec
from app.rating.book import BookColumns
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.models import ModelRecord


def default_book(workspace: Workspace, dataset_id: str) -> BookColumns:
    """From the dataset's roles."""
    try:
        dataset = workspace.datasets.get(dataset_id)
    except NotFound as error:
        raise InvalidInput(error.cause, "Choose a dataset.", field="dataset") from None
    roles = dataset.roles
    losses = (dataset.uncapped.get(roles.claim_amount, roles.claim_amount),) if roles.claim_amount else ()
    return BookColumns(dataset=dataset_id, exposure=roles.exposure, losses=losses, claim_count=roles.claim_count)


def models_in_order(workspace: Workspace, ids: Sequence[str]) -> list[ModelRecord]:
    """The models in the order in which their units cancel: claims per year, then amount per claim."""
    try:
        records = [workspace.models.get(id) for id in ids]
    except NotFound as error:
        raise InvalidInput(error.cause, "Choose fitted models.", field="models") from None
    for record in records:
        if record.spec.link_name != "log":
            cause = f"'{record.name}' has the {record.spec.link_name} link, so it is not a product of relativities."
            raise InvalidInput(cause, "Refit it with the log link.", field="models")
    for field in ("response", "exposure"):
        columns = [(record.spec.dataset, getattr(record.spec, field)) for record in records]
        if len(set(columns)) < len(columns) and (field == "response" or all(column for _, column in columns)):
            raise InvalidInput(
                f"Two of the models have the same {field}, so their product is not a rate.",
                "Multiply a frequency by a severity. To add models up, give them as perils.",
                field="models",
            )
    responses = {record.spec.response for record in records}
    is_amount = [FAMILIES[record.spec.family].response_range == "positive" for record in records]
    return [
        record
        for _, record in sorted(
            zip(is_amount, records, strict=True), key=lambda pair: (_volume(pair[1].spec) in responses, pair[0])
        )
    ]


def book_of_models(dataset: DatasetRecord, data: Dataset, chains: Sequence[Sequence[ModelRecord]]) -> BookColumns:
    if len({(chain[0].spec.dataset, _volume(chain[0].spec)) for chain in chains}) > 1:
        cause = "The perils are not rates for the same exposure in the same dataset."
        raise InvalidInput(cause, "Each needs a frequency or pure premium model of the same policies.", field="perils")
    amounts = [
        _totals(chain[-1].spec, dataset, data) if chain[-1].spec.dataset == dataset.id else dataset.roles.claim_amount
        for chain in chains
    ]
    if len(set(amounts)) < len(amounts) and all(chain[-1].spec.dataset == dataset.id for chain in chains):
        filters = {(chain[-1].spec.response, chain[-1].spec.filter, chain[0].spec.response) for chain in chains}
        if len(filters) < len(chains):
            raise InvalidInput("Two perils model the same losses, which would be charged twice.", field="perils")
    # Some perils' losses alone would pass for the whole.
    losses = tuple(dict.fromkeys(dataset.uncapped.get(column, column) for column in amounts if column and all(amounts)))
    return BookColumns(
        dataset=dataset.id, exposure=_volume(chains[0][0].spec), losses=losses, claim_count=dataset.roles.claim_count
    )


def _volume(spec: ModelSpec) -> str | None:
    """Weights with no exposure are the volume behind a response that is already an average."""
    return spec.exposure or spec.weights


def _totals(spec: ModelSpec, dataset: DatasetRecord, data: Dataset) -> str | None:
    """The column with each row's total of the response. Averages do not add up to the book's losses."""
    if spec.exposure or not spec.weights:
        return spec.response
    totals = data.numbers(spec.response) * data.numbers(spec.weights)
    known = ~np.isnan(totals)
    for column in filter(None, (dataset.roles.claim_amount, dataset.roles.claim_count)):
        if np.isclose(np.nansum(data.numbers(column)[known]), totals[known].sum(), rtol=1e-3):
            return column
    return None

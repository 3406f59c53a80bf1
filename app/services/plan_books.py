"""Which models multiply into a rate, and the exposure and losses that a plan is set against."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from app.data.dataset import Dataset
from app.data.filters import Filter
from app.errors import InvalidInput, NotFound
from app.glm.families import FAMILIES
from app.glm.spec import ModelSpec
from app.glm.treatments import unfit_columns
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


def book_like(workspace: Workspace, dataset_id: str, own: BookColumns | None) -> BookColumns:
    """A plan's own columns where the dataset has them, so that a theft plan meets theft losses; else its roles."""
    by_roles = default_book(workspace, dataset_id)
    if own is None:
        return by_roles
    if own.dataset == dataset_id:
        return own.replace(segment=())
    numbers = {column.name for column in workspace.datasets.get(dataset_id).columns if column.type == "number"}
    kept: dict[str, object] = {
        name: column for name in ("exposure", "claim_count") if (column := getattr(own, name)) in numbers
    }
    if own.losses and numbers >= set(own.losses):
        kept["losses"] = own.losses
    elif own.counts_claims:
        kept["losses"] = tuple(filter(None, [by_roles.claim_count]))
    return by_roles.replace(**kept, counts_claims=own.counts_claims)


def have_same_rows(first: DatasetRecord, second: DatasetRecord) -> bool:
    """As a dataset and its zoned copy have."""
    are_related = first.split_id or ({first.id, first.source} & {second.id, second.source}) - {None}
    return bool(are_related) and (first.split_id, first.rows) == (second.split_id, second.rows)


def is_severity_of(frequency: ModelSpec, severity: ModelSpec) -> bool:
    return severity.exposure == frequency.response and frequency.link_name == severity.link_name == "log"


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
    for first, second in combinations((record.spec for record in records), 2):
        # With no exposure a policy and a claim are both one row, and only the family tells them apart.
        is_same_unit = _volume(first) == _volume(second) and (_volume(first) or _is_amount(first) == _is_amount(second))
        if first.response == second.response or is_same_unit:
            field = "response" if first.response == second.response else "exposure"
            raise InvalidInput(
                f"Two of the models have the same {field}, so their product is not a rate.",
                "Multiply a frequency by a severity. To add models up, give them as perils.",
                field="models",
            )
    responses = {record.spec.response for record in records}
    return sorted(records, key=lambda record: (_volume(record.spec) in responses, _is_amount(record.spec)))


def book_of_models(
    datasets: Mapping[str, DatasetRecord], data: Dataset, chains: Sequence[Sequence[ModelRecord]]
) -> BookColumns:
    """`data` is that of the first model, and `datasets` has every model's."""
    first = chains[0][0].spec
    dataset = datasets[first.dataset]
    for spec in (chain[0].spec for chain in chains):
        if _volume(spec) != _volume(first) or not have_same_rows(dataset, datasets[spec.dataset]):
            cause = "The perils are not rates for the same exposure in the same dataset."
            remedy = "Each needs a frequency or pure premium model of the same policies."
            raise InvalidInput(cause, remedy, field="perils")
    losses = [_losses(chain, dataset, datasets[chain[-1].spec.dataset], data) for chain in chains]
    modelled = {
        (column or chain[-1].spec.response, chain[-1].spec.filter, (len(chain) > 1 and chain[0].spec.filter) or ())
        for column, chain in zip(losses, chains, strict=True)
    }
    if len(modelled) < len(chains):
        raise InvalidInput("Two perils model the same losses, which would be charged twice.", field="perils")
    counts = [_counts_claims(chain[-1].spec, dataset) for chain in chains]
    # Some perils' losses alone would pass for the whole, and counts do not add to amounts.
    is_whole = all(losses) and len(set(counts)) == 1
    own_count = _totals(first, dataset, data) if len(chains) == 1 and _counts_claims(first, dataset) else None
    segments = {segment_of(chain, dataset, data) for chain in chains}
    return BookColumns(
        dataset=dataset.id,
        exposure=_volume(first),
        losses=tuple(dict.fromkeys(filter(None, losses))) * is_whole,
        claim_count=own_count or dataset.roles.claim_count,
        segment=segments.pop() if len(segments) == 1 else (),
        counts_claims=all(counts),
    )


def segment_of(chain: Sequence[ModelRecord], dataset: DatasetRecord, data: Dataset) -> tuple[Filter, ...]:
    """The first model's conditions on what is known of a policy. Those on its claims leave it in the book."""
    conditions = chain[0].spec.filter
    outcomes = {column for each in chain for column in (each.spec.response, each.spec.exposure, each.spec.weights)}
    outcomes |= set(unfit_columns(data, dataset.roles) if conditions else ())
    return tuple(sorted((each for each in conditions if each.column in set(data.types) - outcomes), key=str))


def _losses(chain: Sequence[ModelRecord], book: DatasetRecord, own: DatasetRecord, data: Dataset) -> str | None:
    """The book's column of what these models predict, before any cap. `own` is the last model's dataset."""
    last = chain[-1].spec
    whole = own.uncapped.get(last.response, last.response)
    if have_same_rows(book, own) and whole in data.types:
        column = _totals(last.replace(response=whole), book, data)
    else:
        # The dataset's claim amount goes with its claim count, and not with that of one peril.
        is_all_claims = book.roles.claim_count in (None, _totals(chain[0].spec, book, data))
        column = book.roles.claim_amount if is_all_claims else None
    return column and book.uncapped.get(column, column)


def _counts_claims(spec: ModelSpec, dataset: DatasetRecord) -> bool:
    """Poisson also fits amounts, so the family alone does not say."""
    amounts = (dataset.roles.claim_amount, *dataset.uncapped, *dataset.uncapped.values())
    is_for_counts = spec.family in ("poisson", "negative_binomial") and spec.response not in amounts
    return is_for_counts or spec.response == dataset.roles.claim_count


def _is_amount(spec: ModelSpec) -> bool:
    return FAMILIES[spec.family].response_range == "positive"


def _volume(spec: ModelSpec) -> str | None:
    """Weights with no exposure are the volume behind a response that is already an average."""
    return spec.exposure or spec.weights


def _totals(spec: ModelSpec, dataset: DatasetRecord, data: Dataset) -> str | None:
    """The column with each row's total of the response. Averages do not add up to the book's losses."""
    if not {spec.response, spec.weights} <= {*data.types, None}:
        return None
    if spec.exposure or not spec.weights:
        return spec.response
    totals = data.numbers(spec.response) * data.numbers(spec.weights)
    known = ~np.isnan(totals)
    for column in filter(None, (dataset.roles.claim_amount, dataset.roles.claim_count)):
        if np.isclose(np.nansum(data.numbers(column)[known]), totals[known].sum(), rtol=1e-3):
            return column
    return None

"""Models of datasets that differ only by added columns, such as zones, moved onto one so that they compare."""

from collections.abc import Mapping
from dataclasses import replace

from app.analyses.challenger.subject import ChallengerOnData
from app.analyses.model.subject import ModelOnData
from app.data.dataset import Dataset


def on_common_dataset(subjects: Mapping[str, ModelOnData]) -> dict[str, ModelOnData]:
    """Onto the dataset that serves the most of them, the first among them. The rest stay where they are."""
    hosts = {each.model.spec.dataset: each.dataset for each in subjects.values()}
    served = {id: [_serves(host, each) for each in subjects.values()] for id, host in hosts.items()}
    id = max(served, key=lambda id: (served[id][0], sum(served[id])))
    return {
        name: replace(each, dataset=hosts[id], model=each.model.model_copy(update={"spec": spec})) if moves else each
        for (name, each), moves in zip(subjects.items(), served[id], strict=True)
        for spec in [each.model.spec.replace(dataset=id)]
    }


def _serves(host: Dataset, subject: ModelOnData) -> bool:
    """Whether it has the split and every column that the model reads, value for value: the fit would be the same."""
    own, spec = subject.dataset, subject.model.spec
    if host is own or (host.id and host.id == own.id):
        return True
    read = [own.split, spec.response, spec.exposure, spec.weights, *(each.column for each in spec.filter)]
    read += subject.model.needed_columns
    if isinstance(subject, ChallengerOnData):
        read += subject.challenger.columns
    return (host.rows, host.split) == (own.rows, own.split) and all(
        host.types.get(column) == own.types[column] and host.series(column).equals(own.series(column))
        for column in filter(None, read)
    )

"""A column of yes and no as the response of a binomial model."""

import numpy as np

from app.data.columns import Floats, level_key
from app.data.dataset import Dataset
from app.errors import InvalidInput, listed, unknown_name

_YES = {"yes", "y", "true", "t", "1", "oui", "ja", "si", "sí", "sì"}
_NO = {"no", "n", "false", "f", "0", "non", "nein", "nee", "nej"}


def event_levels(dataset: Dataset, column: str, event: str | None) -> list[str]:
    coded = dataset.coded(column)
    labels = coded.labels()[:-1]
    if event is not None:
        if not (found := [label for label in labels if level_key(label) == level_key(event)]):
            raise unknown_name(f"'{column}' level", event, labels, "event")
        return found
    # A prepared dataset still lists the levels of rows that it left out.
    labels = [labels[code] for code in np.flatnonzero(np.bincount(coded.codes)[: len(labels)])]
    if not set(map(level_key, labels)) <= _YES | _NO:
        cause = f"'{column}' holds {listed(labels)}, so it is not plain which is the event."
        raise InvalidInput(cause, "Name the level that is the event.", field="event")
    return [label for label in labels if level_key(label) in _YES]


def events_in(dataset: Dataset, column: str, event: str | None) -> Floats:
    coded, levels = dataset.coded(column), set(event_levels(dataset, column, event))
    return np.array([*(label in levels for label in coded.labels()[:-1]), np.nan])[coded.codes]

"""A bounded sample of rows, for judgements that must be quick on any size of file."""

import numpy as np

from app.data.dataset import Dataset

MOST_ROWS = 100_000


def sample_of(dataset: Dataset) -> Dataset:
    """The same rows each time, in their order. Random, since every nth row can fall in step with a sorted file."""
    if dataset.rows <= MOST_ROWS:
        return dataset
    return dataset.subset(np.sort(np.random.default_rng(0).choice(dataset.rows, MOST_ROWS, replace=False)))

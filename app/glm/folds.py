"""Rows dealt into folds, with each policy's rows kept together."""

import numpy as np

from app.data.columns import Positions
from app.data.dataset import Dataset
from app.errors import InvalidInput, counted


def clusters_of(data: Dataset, column: str | None) -> Positions:
    """A number from 0 up for each of the column's values. A row with no value stands alone."""
    if column is None:
        return np.arange(data.rows)
    coded = data.coded(column)
    is_missing = coded.codes == coded.size - 1
    is_present = np.bincount(coded.codes, minlength=coded.size)[:-1] > 0
    clusters = np.append(is_present.cumsum() - 1, 0)[coded.codes]
    clusters[is_missing] = is_present.sum() + np.arange(is_missing.sum())
    return np.asarray(clusters, dtype=np.intp)


def deal_folds(data: Dataset, folds: int, policy_id: str | None) -> Positions:
    """Each row's fold, from 0. The same rows always get the same folds, so that models can be compared on them."""
    clusters = clusters_of(data, policy_id)
    if (count := int(clusters.max()) + 1) < folds:
        held = counted(count, f"different {policy_id} value" if policy_id else "row")
        raise InvalidInput(f"{held} cannot fill {folds} folds.", "Use fewer folds.", field="folds")
    return (np.random.default_rng(0).permutation(count) % folds)[clusters]

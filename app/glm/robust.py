"""Sandwich covariances, which hold even if the family's variance is wrong or a policy's rows are correlated."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
lazy from scipy import linalg, sparse

from app import progress
from app.data.columns import Floats, Positions
from app.data.dataset import Dataset
from app.glm.design import Block
from app.glm.evaluation import Evaluation
from app.glm.row_scores import row_scores
from app.glm.terms.term import Term

_ROWS_AT_ONCE = 100_000


def robust_covariance(fit: Evaluation) -> Floats:
    """R's `vcovHC(type = "HC0")`."""
    return _sandwich(fit, fit.glm.design.gram(row_scores(fit) ** 2))


def clustered_covariance(fit: Evaluation, data: Dataset, terms: Sequence[Term], clusters: Positions) -> Floats:
    """R's `vcovCL(type = "HC0")`. `clusters` numbers the rows' clusters from 0, with no gaps."""
    scores, count = row_scores(fit), int(clusters.max()) + 1
    blocks = [[Block(sparse.eye_array(1))], *(term.blocks(data) for term in terms)]
    order = np.argsort(clusters, kind="stable")
    starts = np.append(0, np.bincount(clusters).cumsum())
    edges = np.unique([*clusters[order[::_ROWS_AT_ONCE]], count])
    meat = np.zeros((fit.glm.design.width,) * 2)
    for first, last in progress.tracked(list(pairwise(edges)), "Adding up each cluster's scores"):
        rows, bounds = order[starts[first] : starts[last]], starts[first : last + 1] - starts[first]
        by_term = [sum(_cluster_totals(block, scores, rows, bounds) for block in each) for each in blocks]
        totals = sparse.hstack(by_term, format="csr")
        meat += (totals.T @ totals).toarray()
    return _sandwich(fit, meat * count / (count - 1))


def _cluster_totals(block: Block, scores: Floats, rows: Positions, bounds: Positions) -> Any:
    values = scores[rows] if block.multiplier is None else scores[rows] * (block.multiplier[rows] - block.centre)
    cells = np.zeros(len(rows), dtype=np.intp)
    if block.codes is not None and block.cell_of_code is not None:
        cells = block.cell_of_code[block.codes[rows]]
    by_cell = sparse.csr_array((values, cells, bounds), shape=(len(bounds) - 1, block.cells))
    return by_cell @ sparse.csr_array(block.table)


def _sandwich(fit: Evaluation, meat: Floats) -> Floats:
    free, factor = np.ix_(fit.glm.free, fit.glm.free), fit.factor(observed=False)
    covariance = np.zeros_like(meat)
    covariance[free] = linalg.cho_solve(factor, linalg.cho_solve(factor, meat[free]).T)
    # Rounding can leave a variance of zero, as of a level with one row, just below it.
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 0))
    return covariance

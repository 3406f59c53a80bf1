"""Rows with no claims that several terms together, or a slope, can price at zero at no cost to any other row."""

import numpy as np
lazy from scipy import linalg, optimize, sparse

from app.data.columns import Flags, Floats
from app.glm.aliasing import independent_columns
lazy from app.glm.coded_glm import CodedGLM

# Columns are on a scale near 1, so a smaller movement is rounding.
_STILL = 1e-8


def separated_rows(glm: CodedGLM, mean: Floats | None) -> Flags | None:
    """Found from the design, since a solver that follows such rows towards zero can break down on the way.

    Under the logit, rows that are all events can likewise be priced at one. Nearly every row is then at one limit
    or the other, so only those that the solver's `mean` has taken close to it are looked at.
    """
    limits, in_fit = glm.distribution.limits, glm.weight > 0
    at_limit = in_fit & np.isin(glm.endog, limits)
    if glm.distribution.name == "binomial":
        at_limit &= False if mean is None else np.abs(mean - glm.endog) < 1e-6
    if not at_limit.any():
        return None
    directions = _unfelt_directions(glm.design.gram((in_fit & ~at_limit).astype(np.float64)), glm.free)
    rows = np.flatnonzero(at_limit)
    towards_limit = np.where(glm.endog[rows] > 0, -1, 1)
    if not len(directions):
        return None
    moves = sparse.vstack(
        [_without_rounding(glm.design.times(each)[rows] * towards_limit) for each in directions]
    ).T.tocsr()
    moved = np.flatnonzero(np.diff(moves.indptr))
    if not len(moved):
        return None
    patterns, pattern_of_row = np.unique(moves[moved].toarray(), axis=0, return_inverse=True)
    separated = np.zeros_like(in_fit)
    separated[rows[moved]] = _can_fall(patterns)[pattern_of_row]
    return separated if separated.any() else None


def _unfelt_directions(gram: Floats, free: Flags) -> Floats:
    """One row for each way in which the free coefficients can change without moving the rows behind `gram`."""
    independent = independent_columns(gram, free)
    loose = np.flatnonzero(free & ~independent)
    directions = np.zeros((len(loose), len(gram)))
    directions[np.arange(len(loose)), loose] = 1
    if independent.any():
        factor = linalg.cho_factor(gram[np.ix_(independent, independent)])
        directions[:, independent] = -linalg.cho_solve(factor, gram[independent][:, loose]).T
    return np.asarray(directions / np.abs(directions).max(axis=1, keepdims=True))


def _without_rounding(moves: Floats) -> sparse.csr_array:
    return sparse.csr_array(np.where(np.abs(moves) > _STILL, moves, 0.0)[np.newaxis])


def _can_fall(moves: Floats) -> Flags:
    """The rows that some mix of the columns lowers while it raises none. Each row scores its fall, up to 1."""
    rows, columns = moves.shape
    scaled = moves / np.abs(moves).max(axis=1, keepdims=True)
    best = optimize.linprog(
        np.append(np.zeros(columns), -np.ones(rows)),
        A_ub=sparse.hstack([sparse.csr_array(scaled), sparse.eye_array(rows)]),
        b_ub=np.zeros(rows),
        bounds=[(None, None)] * columns + [(0, 1)] * rows,
    )
    return np.asarray(best.x[columns:] > 0.5) if best.success else np.zeros(rows, dtype=bool)

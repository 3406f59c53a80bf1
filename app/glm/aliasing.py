"""Which columns of the design repeat earlier ones."""

from typing import Any

import numpy as np
lazy from scipy import linalg

from app.data.columns import Flags, Floats

# The share of a column that earlier ones must leave unexplained. One row in 50 million leaves 2e-8.
_TOLERANCE = 1e-10
_PANEL = 128


def independent_columns(gram: Floats, candidates: Flags) -> Flags:
    """Cholesky's method in the columns' own order, passing over each that has nothing left, so the later gives way."""
    places = np.flatnonzero(candidates & (gram.diagonal() > 0))
    scale = np.sqrt(gram.diagonal()[places])
    factor = gram.take(places, 0).take(places, 1) / scale / scale[:, np.newaxis]
    independent = np.zeros(len(gram), dtype=bool)
    for first in range(0, len(places), _PANEL):
        last = min(first + _PANEL, len(places))
        panel = factor[first:, first:last] - factor[first:, :first] @ factor[first:last, :first].T
        lower, kept = _factorise(panel[: last - first])
        independent[places[first:last][kept]] = True
        factor[first:, first:last] = 0
        if kept.any():
            solved = linalg.solve_triangular(
                lower[np.ix_(kept, kept)], panel[:, kept].T, lower=True, check_finite=False
            )
            factor[first:, first + np.flatnonzero(kept)] = solved.T
    return independent


def is_clearly_independent(factor: Any) -> bool:
    """From the Cholesky factor of any weighted X'WX. A no is not final: only `independent_columns` can tell."""
    if factor is None:
        return False
    lower = factor[0]
    return bool((lower.diagonal() ** 2 / np.einsum("ij,ij->i", lower, lower)).min() > 1e-7)


def _factorise(square: Floats) -> tuple[Floats, Flags]:
    lower, failed = linalg.lapack.dpotrf(square, lower=True)
    if not failed and lower.diagonal().min() ** 2 > _TOLERANCE:
        return lower, np.ones(len(square), dtype=bool)
    lower = np.zeros_like(square)
    for column in range(len(square)):
        rest = square[column:, column] - lower[column:, :column] @ lower[column, :column]
        if rest[0] > _TOLERANCE:
            lower[column:, column] = rest / np.sqrt(rest[0])
    return lower, lower.diagonal() > 0


def repeated_columns(gram: Floats, independent: Flags, aliased: Flags) -> Flags:
    """For each aliased column, a row that marks the independent columns which together make it."""
    factor = linalg.cho_factor(gram[np.ix_(independent, independent)], check_finite=False)
    makers = np.zeros((int(aliased.sum()), len(gram)), dtype=bool)
    makers[:, independent] = np.abs(linalg.cho_solve(factor, gram[np.ix_(independent, aliased)])).T > 1e-6
    return makers

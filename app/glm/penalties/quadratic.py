"""The penalised step: the minimum of a quadratic plus lasso and ridge terms, with some signs ruled out."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import linalg

from app.data.columns import Flags, Floats
from app.glm.newton import cholesky
lazy from app.glm.penalties import descent

_MOST_ROUNDS = 500


@dataclass(frozen=True)
class Costs:
    """For each parameter x: `up` × x if it is positive, `down` × |x| if negative, and `ridge` × x² ÷ 2."""

    up: Floats
    down: Floats
    """Either may be infinite, which rules that sign out."""
    ridge: Floats

    def slopes(self, x: Floats) -> Floats:
        return np.where(x > 0, self.up, np.where(x < 0, -self.down, 0.0))

    def of(self, x: Floats) -> float:
        return float(self.slopes(x) @ x + self.ridge @ x**2 / 2)

    def is_active(self, x: Floats) -> Flags:
        return np.asarray((x != 0) | ((self.up == 0) & (self.down == 0)))


@dataclass(frozen=True)
class Curvature:
    """A Hessian whose last block is diagonal, as one factor's is. That factor can then have any number of levels."""

    dense: Floats
    border: Floats
    """A row for each of the last block's parameters."""
    diagonal: Floats

    def times(self, x: Floats) -> Floats:
        first, last = np.split(x, [len(self.dense)])
        return np.append(self.dense @ first + last @ self.border, self.border @ first + self.diagonal * last)

    def solve(self, active: Flags, ridge: Floats, right: Floats) -> Floats | None:
        """For the active parameters, the others held. None if they cannot be told apart."""
        if (reduced := self._reduced(active, ridge)) is None:
            return None
        factor, scaled, diagonal = reduced
        first, last = np.split(right[active], [scaled.shape[1]])
        solved = linalg.cho_solve(factor, first - last @ scaled, check_finite=False)
        step = np.zeros(len(right))
        step[active] = np.append(solved, last / diagonal - scaled @ solved)
        return step

    def degrees_of_freedom(self, active: Flags, ridge: Floats) -> Floats:
        """Each parameter's share of the trace of the hat matrix: 1 if it is free, less if it is shrunk."""
        shares = active.astype(np.float64)
        if ridge.any() and (reduced := self._reduced(active, ridge)):
            factor, scaled, diagonal = reduced
            inverse = linalg.cho_solve(factor, np.eye(scaled.shape[1]))
            shares[active] -= ridge[active] * np.append(
                inverse.diagonal(), 1 / diagonal + np.sum(scaled @ inverse * scaled, 1)
            )
        return shares

    def _reduced(self, active: Flags, ridge: Floats) -> tuple[object, Floats, Floats] | None:
        size = len(self.dense)
        first, last = np.flatnonzero(active[:size]), np.flatnonzero(active[size:])
        border, diagonal = self.border.take(last, 0).take(first, 1), self.diagonal[last] + ridge[size:][last]
        scaled = border / diagonal[:, np.newaxis]
        dense = self.dense[first][:, first]
        # The nudge lets aliased columns share a step. It does not move the point at which the steps end.
        factor = cholesky(dense - border.T @ scaled + np.diag(ridge[first] + 1e-11 * dense.diagonal()))
        return None if factor is None else (factor, scaled, diagonal)


def penalised_minimum(curvature: Curvature, costs: Costs, start: Floats, score: Floats, tolerance: float) -> Floats:
    """Coordinate descent finds which parameters are zero, and an exact solve of the others ends its slow crawl."""
    x, slope = start.copy(), score.copy()
    for _ in range(_MOST_ROUNDS):
        before = np.sign(x)
        descent.sweep(
            curvature.dense, curvature.border, curvature.diagonal, costs.up, costs.down, costs.ridge, x, slope
        )
        is_settled = np.array_equal(np.sign(x), before)
        pull = slope - costs.ridge * x - costs.slopes(x)
        if (step := curvature.solve(costs.is_active(x), costs.ridge, pull)) is None:
            continue
        crossing = (x * (x + step) < 0) & (costs.up + costs.down > 0)
        moved = np.where(crossing, 0.0, x + step)
        if crossing.any() and _gain(curvature, costs, x, moved, slope) <= 0:
            shares = np.where(crossing, -x / np.where(crossing, step, 1), np.inf)
            moved = np.where(shares == shares.min(), 0.0, x + shares.min() * step)
        slope -= curvature.times(moved - x)
        x = moved
        if is_settled and not crossing.any() and step @ pull <= tolerance:
            break
    return x


def _gain(curvature: Curvature, costs: Costs, x: Floats, moved: Floats, slope: Floats) -> float:
    step = moved - x
    return float(step @ slope - step @ curvature.times(step) / 2 + costs.of(x) - costs.of(moved))

"""Newton's method with step halving. It either converges or raises.

The Hessian costs several times what the score does, so one is kept, with BFGS corrections, while it still
shrinks the score quickly.
"""

from typing import Any, Protocol

import numpy as np
lazy from scipy import linalg

from app.data.columns import Floats
from app.errors import FitFailed

MOST_ITERATIONS = 200
MOST_HALVINGS = 40
# A step must cut the squared distance to the optimum to this share, or the Hessian is worked out again.
_QUICK_ENOUGH = 0.02
_REMEDY = "Look for extreme values in the response, offsets and numeric terms, or group thin levels."


class Point(Protocol):
    """What the rows say about one set of parameters."""

    params: Floats
    score: Floats
    dispersion: float
    magnitude: float
    """Pearson's sum with the response in place of the residual: the scale of rounding errors."""
    is_convex: bool

    @property
    def deviance(self) -> float: ...

    def factor(self, *, observed: bool) -> Any:
        """The Cholesky factor of the information, or None if that is not positive definite."""

    def moved(self, step: Floats) -> Point: ...

    def release(self) -> None:
        """Frees what it holds for each row, though a caller may still refer to it."""


class _Curvature:
    """A Hessian from some earlier point, and the steps and changes of score seen since."""

    def __init__(self, factor: Any) -> None:
        if factor is None:
            raise FitFailed("The fit failed: the data cannot tell its terms apart.", _REMEDY)
        self._factor = factor
        self._history: list[tuple[Floats, Floats]] = []

    @staticmethod
    def at(point: Point) -> _Curvature:
        return _Curvature(point.factor(observed=True) or point.factor(observed=False))

    def learn(self, before: Point, after: Point) -> None:
        moved, change = after.params - before.params, before.score - after.score
        if moved @ change > 0:
            self._history.append((moved, change))

    def step(self, score: Floats) -> Floats:
        shares = []
        for moved, change in reversed(self._history):
            shares.append(moved @ score / (moved @ change))
            score = score - shares[-1] * change
        step: Floats = linalg.cho_solve(self._factor, score, check_finite=False)
        for (moved, change), share in zip(self._history, reversed(shares), strict=True):
            step += moved * (share - change @ step / (moved @ change))
        return step


def minimise(here: Point, tolerance: float, factor: Any = None) -> tuple[Point, Floats, int]:
    """The last point, the step still to take from it, and the number of iterations.

    `tolerance` is a squared distance to the optimum, in standard errors. `factor` is a nearby model's Hessian.
    """
    if not _is_finite(here):
        raise FitFailed("The fit cannot start: its first rates are not finite.", _REMEDY)
    curvature = _Curvature(factor) if factor else _Curvature.at(here)
    dispersion, previous = np.inf, np.inf
    for iteration in range(MOST_ITERATIONS):
        dispersion = min(dispersion, here.dispersion)
        close_enough = tolerance * dispersion + 1e-24 * here.magnitude
        step = curvature.step(here.score)
        if step @ here.score > max(close_enough, _QUICK_ENOUGH * previous):
            curvature = _Curvature.at(here)
            step = curvature.step(here.score)
        previous = float(step @ here.score)
        if previous <= close_enough and _is_settled(here, step):
            return here, step, iteration
        there = _downhill(here, step, curvature)
        curvature.learn(here, there)
        here.release()
        here = there
    raise FitFailed(f"The fit did not converge in {MOST_ITERATIONS} iterations.", _REMEDY)


def _is_settled(here: Point, step: Floats) -> bool:
    """One claim on a row priced near zero can inflate Pearson's dispersion until any distance looks small."""
    return bool(np.abs(step).max() < 1e-4 or step @ here.score <= 1e-10 * here.deviance)


def _downhill(here: Point, step: Floats, curvature: _Curvature) -> Point:
    for halvings in range(MOST_HALVINGS):
        there = here.moved(step / 2**halvings)
        if not _is_finite(there):
            continue
        # A convex deviance has one stationary point, so a much smaller score is progress, and needs no more passes.
        with np.errstate(all="ignore"):
            if here.is_convex and curvature.step(there.score) @ there.score < step @ here.score / 4:
                return there
        rounding = 1e-12 * abs(here.deviance) + 1e-14 * min(here.magnitude, 1e6 * (abs(here.deviance) + 1))
        if there.deviance <= here.deviance + rounding:
            return there
    raise FitFailed("The fit did not converge: no step lowers the deviance.", _REMEDY)


def _is_finite(point: Point) -> bool:
    return bool(np.isfinite(point.score).all() and np.isfinite(point.dispersion))


def cholesky(matrix: Floats) -> Any:
    """The factor for `cho_solve`, or None if the matrix is not positive definite."""
    lower, failed = linalg.lapack.dpotrf(matrix.T, lower=True)
    return None if failed or not np.isfinite(lower.diagonal()).all() else (lower, True)

"""A model at every strength of its penalty, each judged on rows that it was not fitted on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.cluster import spread
from app.data.columns import Floats, Positions
from app.glm.estimation import design_of
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.penalties.fitting import PenalisedFit
from app.glm.terms.term import Term
from app.glm.working import working_rows
from app.progress import tracked

# Along a path, a hundredth of a standard error is close enough.
_LOOSENESS_TIMES_ROWS = 1e11
_SMALLEST_SHARE = 1e-4


@dataclass(frozen=True)
class Path:
    alpha: float
    lambdas: Floats
    """Largest first."""
    coefficients: Floats
    """On all the rows: one row for each lambda."""
    nonzero: Positions
    training: Floats
    """Deviance per unit of weight, averaged over the folds, as is the next."""
    held_out: Floats
    error: Floats
    """The standard error of each lambda's excess over the best lambda's held-out deviance, fold by fold."""

    @property
    def best(self) -> int:
        return int(np.argmin(self.held_out))

    @property
    def within_one_error(self) -> int:
        """The strongest penalty that is as good as the best, give or take one standard error."""
        is_worse = (self.held_out - self.error > self.held_out[self.best])[: self.best]
        return int(np.flatnonzero(is_worse)[-1]) + 1 if is_worse.any() else 0


def cross_validated_path(
    observations: Observations,
    distribution: Distribution,
    terms: Sequence[Term],
    fold_of_row: Positions,
    alpha: float,
    lambdas: int | Sequence[float] = 50,
) -> Path:
    """`lambdas` is how many, evenly spaced in their logarithm from the one that keeps nothing, or the values."""
    whole, folds = PenalisedFit(observations, distribution, terms, has_penalty=True), int(fold_of_row.max()) + 1
    largest = whole.largest_lambda(alpha)
    if whole.spreads:
        whole.solve_with_spreads(alpha, largest)
    # With few claims for each parameter, the weakest penalties are slow to fit and never the best.
    is_thin = len(whole.coefficients) > np.count_nonzero(observations.actual) / 10
    smallest = largest * _SMALLEST_SHARE * (10 if is_thin else 1) * (max(alpha, 1e-2) if alpha < 0.1 else 1)
    strengths = np.geomspace(largest, smallest, lambdas) if isinstance(lambdas, int) else np.sort(lambdas)[::-1]
    looseness = _LOOSENESS_TIMES_ROWS / min(observations.rows, 1e7)

    spreads, doing = whole.spreads, "Following the path of penalties"

    def follow(fit: PenalisedFit) -> Iterator[PenalisedFit]:
        for strength in tracked(strengths.tolist(), doing):
            fit.solve(alpha, strength, looseness=looseness)
            yield fit

    def without_fold(rows: Observations, fold: int) -> list[tuple[float, float]]:
        others, own = rows.where(fold_of_row != fold), rows.where(fold_of_row == fold)
        fit, judge = PenalisedFit(others, distribution, terms, has_penalty=True), _Judge(own, distribution, terms)
        fit.spreads = spreads
        return [(fit.deviance / others.weight.sum(), judge(fit.priced)) for _ in follow(fit)]

    found = [(fit.coefficients, fit.nonzero) for fit in follow(whole)]
    columns = [column for term in terms for column in term.columns]
    by_fold = spread(without_fold, observations, range(folds), f"{doing} in folds", lambda rows: rows.detached(columns))
    training, held_out = np.moveaxis(np.array(by_fold), 2, 0)
    mean = held_out.mean(axis=0)
    error = (held_out - held_out[:, [np.argmin(mean)]]).std(axis=0, ddof=1) / np.sqrt(folds)
    coefficients, nonzero = map(np.array, zip(*found, strict=True))
    return Path(alpha, strengths, coefficients, nonzero, training.mean(axis=0), mean, error)


class _Judge:
    """The deviance per unit of weight of any coefficients on some rows."""

    def __init__(self, observations: Observations, distribution: Distribution, terms: Sequence[Term]) -> None:
        self._design, self._rows = design_of(observations.data, terms), working_rows(observations, distribution)
        self._family, self._total = distribution.build(), observations.weight.sum()

    def __call__(self, coefficients: Floats) -> float:
        rows, family, predictor = self._rows, self._family, self._design.times(coefficients)
        if rows.offset is not None:
            predictor += rows.offset
        deviance = self._design.sum_over_chunks(
            lambda at: family.deviance(rows.response[at], family.link.inverse(predictor[at]), rows.weight[at])
        )
        return float(np.nan_to_num(deviance / self._total, nan=np.inf))

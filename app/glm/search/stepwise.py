"""Whole terms added or dropped one at a time, for as long as that improves a criterion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import log
from typing import Literal

from app.cluster import spread
from app.data.columns import Positions
from app.errors import FitFailed, InvalidInput
from app.glm.cross_validation import cross_validate, refitter
from app.glm.fit import fit_observations
from app.glm.fitted import FittedModel
from app.glm.likelihood import criteria
from app.glm.observations import Observations
from app.glm.spec import MOST_TERMS
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.term import ColumnTermSpec

Direction = Literal["both", "forward", "backward"]
Criterion = Callable[[FittedModel, Observations], float]
# Smaller changes are rounding, as between two terms that say the same.
_TIE = 1e-7


@dataclass(frozen=True)
class Step:
    move: Literal["start", "add", "drop"]
    term: str
    model: FittedModel
    value: float


@dataclass(frozen=True)
class Trail:
    steps: list[Step]
    declined: list[Step]
    """The moves open at the end, best first."""
    unfitted: list[str]
    """Terms with or without which the last model cannot be fitted."""


def information_criterion(start: FittedModel, name: Literal["aic", "bic"]) -> Criterion:
    """A family with no likelihood has its deviance scaled by the starting model's dispersion."""

    def value(model: FittedModel, observations: Observations) -> float:
        fit = model.fit
        if found := criteria(observations, start.distribution, fit.deviance, fit.parameters):
            return found.aic if name == "aic" else found.bic
        return fit.deviance / (start.fit.dispersion or 1) + fit.parameters * (2 if name == "aic" else log(fit.rows))

    return value


def held_out_deviance(fold_of_row: Positions) -> Criterion:
    def value(model: FittedModel, observations: Observations) -> float:
        return sum(fold.deviance * fold.exposure for fold in cross_validate(observations, fold_of_row, refitter(model)))

    return value


def stepwise(
    start: FittedModel,
    observations: Observations,
    candidates: Sequence[AnyTermSpec],
    direction: Direction,
    criterion: Criterion,
) -> Trail:
    """The power or alpha is held at the starting model's."""
    spec = start.spec.replace(power=start.fit.power, alpha=start.fit.alpha)
    scope = sorted([*spec.terms, *candidates], key=lambda term: bool(term.builds_on))
    steps = [Step("start", "", start, criterion(start, observations))]
    columns = [*start.column_types, *(term.column for term in candidates if isinstance(term, ColumnTermSpec))]

    def attempt(earlier: FittedModel, present: set[str], rows: Observations, name: str) -> Step | None:
        terms = [term for term in scope if term.title in present ^ {name}]
        try:
            model = fit_observations(rows, spec.replace(terms=terms), earlier)
            return Step("drop" if name in present else "add", name, model, criterion(model, rows))
        except FitFailed, InvalidInput:
            return None

    while True:
        last, doing = steps[-1], f"Step {len(steps)}: trying each term"
        present = {term.title for term in last.model.spec.terms}
        moves, work = list(_moves(scope, present, direction)), partial(attempt, last.model, present)
        tried = [step for step in spread(work, observations, moves, doing, lambda rows: rows.detached(columns)) if step]
        tried.sort(key=lambda step: step.value)
        # As in R, a term that holds no parameter of its own goes first.
        idle = [
            step for step in tried if step.move == "drop" and step.model.fit.parameters == last.model.fit.parameters
        ]
        better = [step for step in tried if step.value < last.value - _TIE * (1 + abs(last.value) / 100)]
        if not (taken := [step for step in idle if step.value <= last.value + _TIE] + better):
            return Trail(steps, tried, [name for name in moves if name not in {step.term for step in tried}])
        steps.append(taken[0])


def _moves(scope: Sequence[AnyTermSpec], present: set[str], direction: Direction) -> Iterator[str]:
    needed = {name for term in scope if term.title in present for name in term.builds_on}
    for term in scope:
        if term.title in present:
            if direction != "forward" and not term.control and term.title not in needed:
                yield term.title
        elif direction != "backward" and present.issuperset(term.builds_on) and len(present) < MOST_TERMS:
            yield term.title

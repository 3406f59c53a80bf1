"""Columns and interactions that a model lacks, ranked by what each would add."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from app import progress
from app.errors import FitFailed
from app.glm.screening import Gain, Screen
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.interaction import InteractionSpec
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import MOST_PARAMETERS, Term
from app.glm.treatments import candidate
from app.stats.totals import Grouping

MOST_SCREENED_PARAMETERS = 1_000
_LEADERS, _MOST_REFITS = 4, 6
_MOST_REFITTED_PARAMETERS = 400
_SIGNIFICANCE = 0.05


@dataclass
class Suggestion:
    spec: AnyTermSpec
    term: Term | None
    """None for a column with too many levels to offer."""
    screened: Gain
    caution: str = ""
    exact: Gain | None = None

    @property
    def gain(self) -> Gain:
        return self.exact or self.screened

    def is_real(self, among: int) -> bool:
        """It pays for its parameters, would seldom be the luckiest of so many, and does not rest on thin cells."""
        is_significant = self.gain.p_value * among < _SIGNIFICANCE and self.screened.p_value < _SIGNIFICANCE
        return self.gain.net > 0 and is_significant


def suggest_columns(screen: Screen, columns: Sequence[str]) -> list[Suggestion]:
    model, observations, found = screen.model, screen.observations, []
    others = [term.name for term in model.terms] if model.fit.parameters <= MOST_SCREENED_PARAMETERS else []
    for column in progress.tracked(columns, "Screening columns"):
        offer = candidate(observations, column)
        spec = offer.term
        if any(term.name == column for term in model.terms):
            spec = spec.model_copy(update={"name": f"{column} (column)"})
        levels = np.count_nonzero(observations.totals_by_code(column)[0])
        if spec.kind == "factor" and levels > MOST_SCREENED_PARAMETERS:
            coded = observations.data.coded(column)
            cells = Grouping(coded.codes, np.arange(coded.size), [""] * coded.size)
            found.append(Suggestion(spec, None, screen.score_of_cells(cells), offer.reason))
        else:
            term = spec.learn(observations, {})
            found.append(Suggestion(spec, term, screen.score(term, others), offer.reason))
    return _ranked(screen, found)


def suggest_interactions(screen: Screen) -> tuple[list[Suggestion], list[str]]:
    """Also the pairs that were passed over, as two curves or as too large."""
    specs = screen.model.spec.terms
    mains = {term.name: term for term, spec in zip(screen.model.terms, specs, strict=True) if not spec.builds_on}
    present = [set(spec.builds_on) for spec in specs]
    pairs = [
        (first, second)
        for first, second in combinations(mains.values(), 2)
        if {first.name, second.name} not in present and first.columns != second.columns
    ]
    found, passed_over = [], []
    for first, second in progress.tracked(pairs, "Screening pairs of terms"):
        spec = InteractionSpec(of=(first.name, second.name))
        has_levels = isinstance(first, LevelTerm) or isinstance(second, LevelTerm)
        if has_levels and first.width * second.width <= MOST_SCREENED_PARAMETERS:
            term = spec.learn(screen.observations, mains)
            found.append(Suggestion(spec, term, screen.score(term, spec.of)))
        else:
            passed_over.append(spec.title)
    return _ranked(screen, found), passed_over


def _ranked(screen: Screen, found: list[Suggestion]) -> list[Suggestion]:
    """Best first. A refit can move a leader down, and the one that takes its place is then refitted too."""

    def rank(each: Suggestion) -> tuple[bool, bool, float]:
        return not each.is_real(len(found)), not each.gain.df, -each.gain.net

    most = min(_MOST_REFITTED_PARAMETERS, MOST_PARAMETERS - screen.model.fit.parameters)
    waiting = {each.spec.title for each in found if 0 < each.screened.df <= most}
    for _ in progress.tracked(range(_MOST_REFITS), "Refitting with the leaders"):
        leader = next((each for each in sorted(found, key=rank)[:_LEADERS] if each.spec.title in waiting), None)
        if leader is None:
            break
        waiting.remove(leader.spec.title)
        # One that cannot be fitted keeps its estimate, and is shown as one.
        with suppress(FitFailed):
            leader.exact = screen.refit(leader.term) if leader.term else None
    return sorted(found, key=rank)

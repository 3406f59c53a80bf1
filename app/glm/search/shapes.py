"""The simplest treatment of a column that its evidence supports: groups of levels, round cuts or a curve."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

import numpy as np

from app.data.columns import MISSING, Floats
from app.errors import listed
from app.glm.observations import Observations
from app.glm.search.evidence import Evidence
from app.glm.terms.bands import BandsSpec, default_cuts
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.factor import FactorSpec
from app.glm.terms.levels import LevelTerm
from app.glm.terms.linear import LinearSpec
from app.glm.terms.piecewise import PiecewiseSpec
from app.stats.binning import round_cuts

LEAST_CLAIMS = 10
_LEAST_CLAIMS_IN_PIECE = 30
# In deviance over the dispersion. A cut or a bend is the best of many places, so it pays more than AIC's 2.
_CHARGE_FOR_PLACE, _CHARGE_FOR_GROUP = 6.0, 2.0
_MOST_NAMED = 3
_FEW_VALUES, _MOST_PLACES, _FINE_CELLS = 8, 16, 64


def claims_of(observations: Observations, is_count: bool) -> Floats:
    """What makes a cell credible: each row's claims, or one for a row with any amount."""
    return observations.response if is_count else (observations.actual != 0).astype(np.float64)


class Levels:
    """A factor. Numbers, and labels that count up as Zone 1 to Zone 6 do, are grouped only with their neighbours."""

    def __init__(self, observations: Observations, column: str, claims: Floats) -> None:
        self.cells: LevelTerm = FactorSpec(column=column).learn(observations, {})
        weights = np.array(self.cells.weights)
        seen = self.cells.grouping(observations.data).total(claims)
        is_thin = np.maximum(seen, seen.sum() * weights / weights.sum()) < LEAST_CLAIMS
        self._ranked = _ranked_levels(self.cells.levels, is_text=observations.data.types[column] == "text")
        base = self.cells.base
        hosts = [level for level in range(len(weights)) if level == base or not is_thin[level]]
        ranked_hosts = [level for level in hosts if level < self._ranked] or [base]

        # A thin level joins its neighbour, or else the largest, whatever its own rate, which is mostly luck.
        def host_of(level: int) -> int:
            if level >= self._ranked:
                return base if is_thin[level] else level
            return min(ranked_hosts, key=lambda host: (abs(host - level), -weights[host]))

        homes = np.array([host_of(level) for level in range(len(weights))])
        self._groups = [np.flatnonzero(homes == host).tolist() for host in hosts]

    def fixed_bases(self) -> list[Floats]:
        """Shapes settled before any rate was seen, whose tests are therefore fair."""
        return [self._basis(self._groups)]

    def best(self, evidence: Evidence) -> AnyTermSpec:
        groups = self._groups
        while len(groups) > 2:
            merged = [
                [*(group for group in groups if group not in pair), sorted(pair[0] + pair[1])]
                for pair in self._pairs(groups)
            ]
            gains = [evidence.gain(self._basis(each))[0] for each in merged]
            if evidence.gain(self._basis(groups))[0] - max(gains) > _CHARGE_FOR_GROUP:
                break
            groups = merged[int(np.argmax(gains))]
        return self._factor(groups)

    def without_thin_levels(self) -> FactorSpec:
        """A column that is thin throughout is left as it is."""
        return self._factor(self._groups if len(self._groups) > 1 else [])

    def _factor(self, groups: list[list[int]]) -> FactorSpec:
        labels = self.cells.levels
        members = {
            self._name(group): tuple(labels[level] for level in group) for group in sorted(groups) if len(group) > 1
        }
        return FactorSpec(column=self.cells.column, groups=members)

    def _name(self, group: list[int]) -> str:
        """A name too short for every member gives their range, or else the largest."""
        labels = self.cells.levels
        if len(group) > _MOST_NAMED and group[-1] < self._ranked:
            return f"{labels[group[0]]} to {labels[group[-1]]}"
        order = group if len(group) <= _MOST_NAMED else sorted(group, key=lambda level: -self.cells.weights[level])
        return listed([labels[level] for level in order], _MOST_NAMED)

    def _pairs(self, groups: list[list[int]]) -> list[tuple[list[int], list[int]]]:
        """Those that may be merged."""
        neighbours = list(pairwise(sorted(groups)))
        return [pair for pair in combinations(sorted(groups), 2) if pair in neighbours or pair[1][0] >= self._ranked]

    def _basis(self, groups: Sequence[list[int]]) -> Floats:
        basis = np.zeros((self.cells.width, len(groups)))
        for place, group in enumerate(groups):
            basis[group, place] = 1
        return basis


def _ranked_levels(labels: Sequence[str], *, is_text: bool) -> int:
    """How many levels, from the first, have an order: all but the missing, or none. Text must count up to have one."""
    known = [label for label in labels if label != MISSING]
    parts = [found.groups() for label in known if (found := re.fullmatch(r"(\D*)(\d{1,4})(\D*)", label))]
    starts = {(before, int(number) - place, after) for place, (before, number, after) in enumerate(parts)}
    return len(known) if (list(labels[: len(parts)]) == known and len(starts) == 1) or not is_text else 0


class Numbers:
    """A number, seen through narrow cells."""

    def __init__(self, observations: Observations, column: str, claims: Floats) -> None:
        numbers, (weight, _) = observations.data.coded(column).numbers(), observations.totals_by_code(column)
        seen = np.flatnonzero(weight[:-1])
        values, volume = numbers[seen], weight[seen]
        self._is_few = len(values) <= _FEW_VALUES
        self._quarters = round_cuts(values, volume, 4)
        self.steps = round_cuts(values, volume, 6)
        """Where an interaction may divide it in two."""
        places = {*round_cuts(values, volume, _MOST_PLACES), *default_cuts(observations, column), *self._quarters}
        self._places: list[float] = values[1:].tolist() if len(values) <= _MOST_PLACES else sorted(places)
        fine = values[1:].tolist() if len(values) <= 2 * _FINE_CELLS else round_cuts(values, volume, _FINE_CELLS)
        cuts = tuple(sorted({*fine, *self._places}))
        self.cells: LevelTerm = BandsSpec(column=column, cuts=cuts).learn(observations, {})
        grouping, known = self.cells.grouping(observations.data), len(cuts) + 1
        self._lows = np.array([-np.inf, *cuts])
        self._claims = grouping.total(claims)[:known]
        cell = np.searchsorted(cuts, values, side="right")

        def means(of: Floats) -> Floats:
            totals = np.bincount(cell, volume, known)
            return np.asarray(np.bincount(cell, volume * of, known) / np.where(totals > 0, totals, 1))

        self._means = means(values - values[0]) + values[0]
        # Of all rows, since a refit on all of them would refuse a logarithm of zero.
        self._logs = means(np.log(values)) if numbers[0] > 0 and not self._is_few else None

    def fixed_bases(self) -> list[Floats]:
        """Shapes settled before any rate was seen, whose tests are therefore fair."""
        return [self._bent([]), self._banded(self._places) if self._is_few else self._bent(self._quarters)]

    def best(self, evidence: Evidence) -> AnyTermSpec:
        column = self.cells.column
        knots, bent = self._search(evidence, self._bent)
        cuts, banded = self._search(evidence, self._banded)
        curve = PiecewiseSpec(column=column, knots=tuple(knots)) if knots else LinearSpec(column=column)
        offers: list[tuple[float, AnyTermSpec]] = [(bent - 2, curve)]
        if cuts:
            # Risk seldom jumps, and a jump in price needs defending, so steps must win clearly.
            offers.append((banded - _CHARGE_FOR_PLACE * (not self._is_few), BandsSpec(column=column, cuts=tuple(cuts))))
        if self._logs is not None:
            offers.append((evidence.gain(self._basis([self._logs]))[0] - 2, LinearSpec(column=column, transform="log")))
        return max(offers, key=lambda offer: offer[0])[1]

    def _search(self, evidence: Evidence, basis: Callable[[list[float]], Floats]) -> tuple[list[float], float]:
        """Adds, drops or moves one place at a time while that pays. Also gives the gain, net of the charges."""
        # Among a few values there is little to pick from.
        charge = _CHARGE_FOR_GROUP if self._is_few else _CHARGE_FOR_PLACE

        def net(places: list[float]) -> float:
            return evidence.gain(basis(places))[0] - charge * len(places)

        chosen: list[float] = []
        while True:
            fewer = [[place for place in chosen if place != gone] for gone in chosen]
            more = [sorted([*kept, new]) for kept in (chosen, *fewer) for new in self._places if new not in chosen]
            best = max([chosen, *fewer, *filter(self._is_credible, more)], key=net)
            if net(best) <= net(chosen) + 1e-6:
                return chosen, net(chosen)
            chosen = best

    def _is_credible(self, places: list[float]) -> bool:
        piece = np.searchsorted(places, self._lows, side="right")
        return bool(np.bincount(piece, self._claims).min() >= _LEAST_CLAIMS_IN_PIECE)

    def _bent(self, knots: list[float]) -> Floats:
        return self._basis([self._means - self._means[0], *(np.maximum(self._means - knot, 0) for knot in knots)])

    def _banded(self, cuts: list[float]) -> Floats:
        return self._basis([(self._lows >= cut).astype(np.float64) for cut in cuts])

    def _basis(self, columns: list[Floats]) -> Floats:
        """With a last column for missing values, which is empty if there are none."""
        known = len(self._lows)
        basis = np.zeros((self.cells.width, len(columns) + 1))
        basis[:known, :-1] = np.reshape(columns, (len(columns), known)).T
        basis[known:, -1] = 1
        return basis

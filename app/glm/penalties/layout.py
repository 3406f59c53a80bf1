"""Which parameters a penalty acts on: the coefficients themselves, or the steps between neighbouring levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy import linalg

from app.data.columns import MISSING, Flags, Floats, Positions
from app.errors import InvalidInput
from app.glm.observations import Observations
from app.glm.penalties.quadratic import Costs
from app.glm.terms.curve import Curve
from app.glm.terms.levels import LevelTerm
from app.glm.terms.term import Term, spans_of
from app.stats.totals import moments

# From this many levels, a factor is quicker as the Hessian's diagonal block than as part of its dense one.
_WORTH_A_BLOCK = 200


def is_stepped(term: Term) -> bool:
    return isinstance(term, LevelTerm) and (term.fused or term.monotone is not None)


def is_shrunk(term: Term, has_penalty: bool) -> bool:
    """Controls are not, since a penalty there would push their effect into the rated terms."""
    return getattr(term, "credibility", None) is not None or (has_penalty and not term.control)


def widest_block(terms: Sequence[Term], has_penalty: bool) -> Term | None:
    """The one factor that is not bound by the limit on parameters."""
    able = [
        term for term in terms if isinstance(term, LevelTerm) and is_shrunk(term, has_penalty) and not is_stepped(term)
    ]
    widest = max(able, key=lambda term: term.width, default=None)
    return widest if widest and widest.width >= _WORTH_A_BLOCK else None


@dataclass(frozen=True)
class Layout:
    """The free coefficients, the diagonal block's last, and how parameters make them."""

    places: Positions
    """Each parameter's coefficient."""
    dense: int
    """How many come before the diagonal block."""
    steps: Floats | None
    """The dense block's coefficients are this times its parameters. None if they are the same."""
    weight: Floats
    """Each parameter's share of the elastic net: zero for none."""
    can_rise: Flags
    can_fall: Flags
    term_of: Positions
    """The place of each parameter's term; -1 for the intercept."""

    def coefficients(self, parameters: Floats) -> Floats:
        return (
            parameters
            if self.steps is None
            else np.append(self.steps @ parameters[: self.dense], parameters[self.dense :])
        )

    def parameters(self, coefficients: Floats) -> Floats:
        """The nearest that keep to the signs allowed."""
        found = coefficients.copy()
        if self.steps is not None:
            found[: self.dense] = linalg.solve(self.steps, coefficients[: self.dense])
        return np.where(np.where(found > 0, self.can_rise, self.can_fall) & (np.abs(found) > 1e-14), found, 0.0)

    def score(self, of_coefficients: Floats) -> Floats:
        return (
            of_coefficients
            if self.steps is None
            else np.append(of_coefficients[: self.dense] @ self.steps, of_coefficients[self.dense :])
        )

    def costs(self, lasso: float, ridge: float, ridge_of_term: Mapping[int, float]) -> Costs:
        slope, bend = lasso * self.weight, ridge * self.weight**2
        for term, own in ridge_of_term.items():
            bend[self.term_of == term] = own
        return Costs(np.where(self.can_rise, slope, np.inf), np.where(self.can_fall, slope, np.inf), bend)


def layout_of(
    observations: Observations,
    terms: Sequence[Term],
    free: Flags,
    has_penalty: bool,
    ranks: Mapping[str, Floats] | None,
) -> Layout:
    """`ranks` puts each fused factor's levels in order. Without it, they are shrunk like any others."""
    width, block = len(free), widest_block(terms, has_penalty)
    weight, term_of, in_block = np.zeros(width), np.full(width, -1), np.zeros(width, dtype=bool)
    can_rise, can_fall, chains = np.ones(width, dtype=bool), np.ones(width, dtype=bool), []
    for index, (term, span) in enumerate(zip(terms, spans_of(terms), strict=True)):
        term_of[span], in_block[span] = index, term is block
        if is_shrunk(term, has_penalty) and getattr(term, "credibility", None) is None:
            weight[span] = _scales(observations, term)
        if isinstance(term, LevelTerm) and is_stepped(term) and (order := _order(term, ranks)) is not None:
            middle = order.index(term.base)
            for side, sign in ((order[middle + 1 :], 1), (order[:middle][::-1], -1)):
                chains.append(span.start + np.array(side, dtype=np.intp))
                if ranks and not (term.is_ordered or term.monotone):
                    weight[chains[-1]] *= _adaptive(ranks[term.name], [term.base, *side])
                if term.monotone:
                    (can_fall if (term.monotone == "increasing") == (sign > 0) else can_rise)[chains[-1]] = False
    places = np.append(np.flatnonzero(free & ~in_block), np.flatnonzero(free & in_block))
    dense = int((free & ~in_block).sum())
    steps = np.eye(dense) if chains else None
    for chain in chains:
        assert steps is not None
        at = np.searchsorted(places[:dense], chain)
        steps[np.ix_(at, at)] = np.tri(len(at))
    return Layout(places, dense, steps, weight[places], can_rise[places], can_fall[places], term_of[places])


def _order(term: LevelTerm, ranks: Mapping[str, Floats] | None) -> list[int] | None:
    if not (term.is_ordered or term.monotone):
        return None if ranks is None else np.argsort(ranks[term.name], kind="stable").tolist()
    if term.levels[term.base] == MISSING:
        raise InvalidInput(f"The base of '{term.name}' is {MISSING}, which has no neighbours.", "Choose another base.")
    return [level for level, label in enumerate(term.levels) if label != MISSING]


def _adaptive(effects: Floats, chain: list[int]) -> Floats:
    """Small steps cost most. At equal costs, every staircase from lowest to highest would cost the same."""
    usual = np.ptp(effects) / max(len(effects) - 1, 1) + 1e-12
    return np.asarray(usual / np.clip(np.abs(np.diff(effects[chain])), usual / 100, usual * 10))


def _scales(observations: Observations, term: Term) -> Floats:
    """Numbers are penalised at unit variance. Levels are not, so that thin ones shrink most."""
    scales = np.ones(term.width)
    if isinstance(term, Curve):
        for index, block in enumerate(term.dense_blocks(observations.data)[: term.degrees]):
            assert block.multiplier is not None
            factor = block.table.sum()  # Its one entry.
            scales[index] = factor * moments(block.multiplier, observations.weight)[-1] or 1
    return scales

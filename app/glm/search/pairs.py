"""Small interactions that a model lacks, each judged from one cross-tabulation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from app import progress
from app.data.columns import Floats, label_of
from app.errors import counted
from app.glm.search.evidence import Judge
from app.glm.search.growing import GrowingModel
from app.glm.search.shapes import LEAST_CLAIMS
from app.glm.terms.bands import BandsSpec
from app.glm.terms.factor import FactorSpec
from app.glm.terms.interaction import InteractionSpec
from app.glm.terms.levels import LevelTerm
from app.result import p_in_words

_MOST_INTERACTIONS, _MOST_PARAMETERS = 3, 12
_FALSE_INTERACTION = 0.01
Side = BandsSpec | FactorSpec


@dataclass(frozen=True)
class Pair:
    sides: tuple[Side, Side]
    p_value: float

    @property
    def spec(self) -> InteractionSpec:
        return InteractionSpec(of=(self.sides[0].title, self.sides[1].title))


def add_interactions(model: GrowingModel, steps: Mapping[str, Sequence[float]]) -> dict[str, str]:
    """Gives the reason for each term added."""
    reasons: dict[str, str] = {}
    for _ in range(_MOST_INTERACTIONS):
        pairs = _screen_pairs(model.judge, steps, model.claims)
        if not pairs or pairs[0].p_value * len(pairs) > _FALSE_INTERACTION:
            break
        spec, new = pairs[0].spec, [side for side in pairs[0].sides if side not in model.terms]
        terms = [*model.terms, *new]
        if len({term.title for term in (*terms, spec)}) <= len(terms):
            break
        without, larger = model.fit(terms), model.fit([*terms, spec])
        if not (without and larger) or (p_value := model.p_value(without, larger)) * len(pairs) > _FALSE_INTERACTION:
            break
        reasons |= {side.title: f"The step on which {spec.title} rests." for side in new}
        reasons[spec.title] = (
            f"The effect of one depends on the other ({p_in_words(p_value)}), by more "
            f"than the luckiest of {counted(len(pairs), 'interaction')} tried would show."
        )
        model.take(larger)
    return reasons


def _screen_pairs(judge: Judge, steps: Mapping[str, Sequence[float]], claims: Floats) -> list[Pair]:
    """Best first. A curve takes part through one of its `steps`: a curve for each level would mostly fit noise."""
    observations, specs = judge.observations, judge.model.spec.terms
    sides: dict[str, list[Side]] = {
        spec.column: [spec] for spec in specs if isinstance(spec, Side) and not spec.control
    }
    for column in steps.keys() & {spec.title for spec in specs} - sides.keys():
        named = {f"{column} from {label_of(cut)}": cut for cut in steps[column]}
        sides[column] = [BandsSpec(column=column, name=name, cuts=(cut,)) for name, cut in named.items()]
    learned = {side.title: side.learn(observations, {}) for each in sides.values() for side in each}
    present = [set(spec.builds_on) for spec in specs]

    def pairs_of(first: str, second: str) -> Iterator[Pair]:
        for one, other in product(sides[first], sides[second]):
            if {one.title, other.title} not in present:
                spec = InteractionSpec(of=(one.title, other.title))
                if (p_value := _test(judge, spec, learned, claims)) is not None:
                    yield Pair((one, other), p_value)

    columns = list(combinations(sorted(sides), 2))
    found = [pair for each in progress.tracked(columns, "Screening interactions") for pair in pairs_of(*each)]
    return sorted(found, key=lambda pair: pair.p_value)


def _test(judge: Judge, spec: InteractionSpec, learned: Mapping[str, LevelTerm], claims: Floats) -> float | None:
    """How far the table's cells are from the sum of a row and a column. None if it is too large or too thin."""
    df = (learned[spec.of[0]].width - 1) * (learned[spec.of[1]].width - 1)
    if not 0 < df <= _MOST_PARAMETERS:
        return None
    term = spec.learn(judge.observations, learned)
    found = term.cells(judge.observations.data)
    assert found
    weight, score = judge.crossed(found[0])
    if found[0].total(claims).min() < LEAST_CLAIMS or weight.min() <= 0:
        return None
    down, across = np.divmod(np.arange(term.width), term.other.width)
    root = np.sqrt(weight)
    margins = np.hstack([np.eye(term.by.width)[down], np.eye(term.other.width)[across, 1:]]) * root[:, np.newaxis]
    left = score / root - margins @ np.linalg.lstsq(margins, score / root)[0]
    return judge.p_value(float(left @ left), df)

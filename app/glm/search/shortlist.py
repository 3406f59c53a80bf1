"""Which of many columns earn a place in a first model, from one fit of them all."""

import numpy as np

from app.data.columns import Flags, Floats
from app.errors import counted
from app.glm.aliasing import independent_columns
from app.glm.at_estimates import at_estimates
from app.glm.fit import fit_observations
from app.glm.observations import Observations
from app.glm.search.evidence import Judge
from app.glm.spec import ModelSpec

_ALIASED = 1e-8


def reasons_to_leave_out(observations: Observations, spec: ModelSpec) -> dict[str, str]:
    """Forward selection by AIC, on the quadratic that the deviance has around the full model, with no refits."""
    model = fit_observations(observations, spec)
    fit = at_estimates(model, observations)
    gram = fit.glm.design.gram(fit.working_weight)
    score = gram @ np.where(np.equal(model.statuses, "estimated"), model.fitted_coefficients, 0)
    left = _Unexplained(gram, score)
    charge, spans = 2 * Judge(model, observations).dispersion, {term.name: span for term, span in model.spans()}
    chosen = [term.name for term in model.terms if term.control]
    for span in (slice(0, 1), *(spans[name] for name in chosen)):
        left.take(span)
    while gains := {name: left.gain(span) for name, span in spans.items() if name not in chosen}:
        net = {name: fall - charge * df for name, (fall, df) in gains.items()}
        if net[best := max(net, key=net.__getitem__)] <= 0:
            break
        chosen.append(best)
        left.take(spans[best])
    sizes = {name: df for name, (_, df) in gains.items()}

    def rank(names: list[str]) -> int:
        is_in: Flags = np.zeros(len(gram), dtype=bool)
        is_in[np.r_[0, *(spans[name] for name in names)]] = True
        return int(independent_columns(gram, is_in).sum())

    # A later column can hold all of an earlier one, as a second driver's age says whether there is one.
    whole = rank(chosen)
    for term in model.terms:
        others = [name for name in chosen if name != term.name]
        if term.name in chosen and not term.control and rank(others) == whole:
            chosen, sizes[term.name] = others, 0
    return {
        name: f"Given the chosen terms, it does not pay for its {counted(df, 'parameter')}."
        if df
        else "The chosen terms already hold it."
        for name, df in sizes.items()
    }


class _Unexplained:
    """The information and score of each coefficient, allowing for those taken so far."""

    def __init__(self, gram: Floats, score: Floats) -> None:
        scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        self._gram, self._score = gram / np.outer(scale, scale), score / scale

    def gain(self, span: slice) -> tuple[float, int]:
        steps = self._score[span] @ self._directions(span)
        return float(steps @ steps), len(steps)

    def take(self, span: slice) -> None:
        directions = self._directions(span)
        overlap = self._gram[:, span] @ directions
        self._score -= overlap @ (self._score[span] @ directions)
        self._gram -= overlap @ overlap.T

    def _directions(self, span: slice) -> Floats:
        sizes, directions = np.linalg.eigh(self._gram[span, span])
        return np.asarray(directions[:, sizes > _ALIASED] / np.sqrt(sizes[sizes > _ALIASED]))

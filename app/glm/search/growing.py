"""The model that a search has reached, and refits of it with other terms."""

from collections.abc import Sequence

from app.errors import FitFailed
from app.glm.fit import fit_observations
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.glm.search.evidence import Judge
from app.glm.search.shapes import claims_of
from app.glm.spec import ModelSpec
from app.glm.terms.catalogue import AnyTermSpec

_COUNT_FAMILIES = ("poisson", "quasi_poisson", "negative_binomial")


class GrowingModel:
    def __init__(self, observations: Observations, target: ModelSpec) -> None:
        flat = fit_observations(observations, target.replace(terms=(), penalty=None))
        self.observations = observations
        self.claims = claims_of(observations, target.family in _COUNT_FAMILIES)
        self.judge = Judge(flat, observations)
        # The power or alpha is held, so that all deviances share a scale.
        self._spec = flat.spec.replace(power=flat.fit.power, alpha=flat.fit.alpha)

    @property
    def terms(self) -> list[AnyTermSpec]:
        return list(self.judge.model.spec.terms)

    def fit(self, terms: Sequence[AnyTermSpec]) -> FittedModel | None:
        terms = sorted(terms, key=lambda term: bool(term.builds_on))
        try:
            return fit_observations(self.observations, self._spec.replace(terms=terms), self.judge.model)
        except FitFailed:
            return None

    def take(self, model: FittedModel) -> None:
        self.judge = Judge(model, self.observations)

    def p_value(self, smaller: FittedModel, larger: FittedModel) -> float:
        fall = (smaller.fit.deviance - larger.fit.deviance) / self.judge.dispersion
        return self.judge.p_value(fall, larger.fit.parameters - smaller.fit.parameters)

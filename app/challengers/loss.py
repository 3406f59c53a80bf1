"""The deviance that trees minimise, and how their leaves turn a starting rate into a price."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from app.data.columns import Floats
from app.glm.families import FAMILIES, Distribution, FamilyName
from app.glm.fitted import FittedModel

# These have the same mean as a family whose deviance needs no further parameter.
_STAND_INS: dict[FamilyName, FamilyName] = {
    "quasi_poisson": "poisson",
    "negative_binomial": "poisson",
    "lognormal": "gamma",
    "inverse_gaussian": "gamma",
}


def distribution_for(model: FittedModel) -> Distribution:
    name = _STAND_INS.get(model.spec.family, model.spec.family)
    return Distribution(name, FAMILIES[name].links[0], model.fit.power)


@dataclass(frozen=True)
class Loss:
    distribution: Distribution
    unit: float = 1.0
    """What a leaf of 1 adds to the linear predictor. Under squared error it frees the leaves from the currency."""

    @cached_property
    def _family(self) -> Any:
        return self.distribution.build()

    def deviance(self, observed: Floats, rate: Floats, weight: Floats) -> float:
        return float(self._family.deviance(observed, rate, weight)) if len(rate) else 0.0

    def score_and_information(self, observed: Floats, rate: Floats, weight: Floats) -> tuple[Floats, Floats]:
        slope = self._slope(rate)
        scaled = weight * (self.unit if self.distribution.is_canonical else slope / self._family.variance(rate))
        return scaled * (observed - rate), scaled * slope

    def boosted(self, start: Floats, leaves: Floats) -> Floats:
        """Boosted leaves add up on the link scale."""
        return np.asarray(self.distribution.rate_of(self.distribution.predictor_of(start) + self.unit * leaves))

    def averaged(self, start: Floats, leaves: Floats | float) -> Floats:
        """A leaf of score ÷ information, taken on the scale of the rate, gives exactly its rows' own average."""
        return start + self._slope(start) * leaves

    def _slope(self, rate: Floats) -> Floats:
        return np.asarray(self.unit / self._family.link.deriv(rate))

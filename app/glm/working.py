"""The rows as the family sees them. That is as rates, except for two families."""

from dataclasses import dataclass

import numpy as np

from app.data.columns import Floats
from app.glm.families import Distribution
from app.glm.observations import Observations


@dataclass(frozen=True)
class WorkingRows:
    response: Floats
    weight: Floats
    offset: Floats | None


def working_rows(observations: Observations, distribution: Distribution) -> WorkingRows:
    if distribution.name == "lognormal":
        return WorkingRows(np.log(observations.rate), observations.weight, observations.offset)
    if distribution.name != "negative_binomial":
        return WorkingRows(observations.rate, observations.weight, observations.offset)

    def as_counts() -> WorkingRows:
        # Its variance is not proportional to a power of the mean, so exposure cannot be a weight.
        exposure = observations.exposure
        offset = np.log(exposure) + (0 if observations.offset is None else observations.offset)
        return WorkingRows(observations.response, observations.weight / exposure, offset)

    return observations.data.remember(("counts", observations.key), as_counts)


def working_mean(
    observations: Observations, distribution: Distribution, rate: Floats, retransformation: float | None
) -> Floats:
    """Predicted rates on the scale of `working_rows`."""
    if distribution.name == "lognormal":
        return np.log(rate / (retransformation or 1))
    return rate * observations.exposure if distribution.name == "negative_binomial" else rate

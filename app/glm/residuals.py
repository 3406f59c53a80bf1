"""Each fitted row's residuals, leverage and influence, defined as in R."""

from functools import cached_property
from typing import Literal

import numpy as np

from app.data.columns import Floats
from app.errors import InvalidInput
from app.glm.at_estimates import at_estimates
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.glm.quantile_residuals import quantile_residuals

ResidualKind = Literal["quantile", "deviance", "pearson", "standardised"]


class RowDiagnostics:
    """NaN marks a row that the model fits exactly whatever its response, where the value has no meaning."""

    def __init__(self, model: FittedModel, observations: Observations) -> None:
        if not model.fit.dispersion:
            raise InvalidInput("The model fits every row exactly, so it has no residuals.", "Drop a term.")
        self._model, self._observations = model, observations
        self._fit = at_estimates(model, observations)
        self._weight = np.where(self._fit.glm.weight > 0, self._fit.glm.weight, np.nan)

    def residuals(self, kind: ResidualKind, seed: int = 1) -> Floats | None:
        """None for quantile residuals of counts that are not whole numbers."""
        if kind == "quantile":
            found = quantile_residuals(self._model, self._observations, self._fit, seed)
            return None if found is None else np.where(np.isnan(self._weight), np.nan, found)
        return {"deviance": self.deviance, "pearson": self.pearson, "standardised": self.standardised}[kind]()

    def pearson(self) -> Floats:
        glm, mean = self._fit.glm, self._fit.mean
        return np.asarray((glm.endog - mean) * np.sqrt(self._weight / glm.family.variance(mean)))

    def deviance(self) -> Floats:
        glm = self._fit.glm
        return np.asarray(glm.family.resid_dev(glm.endog, self._fit.mean, self._weight))

    def standardised(self) -> Floats:
        return np.asarray(self.deviance() / np.sqrt(self._model.fit.dispersion * self._freedom()))

    def cooks_distance(self) -> Floats:
        fit = self._model.fit
        return (self.pearson() / self._freedom()) ** 2 * self.leverage / (fit.dispersion * fit.parameters)

    @cached_property
    def leverage(self) -> Floats:
        variance = self._fit.glm.design.quadratic_forms(self._model.covariance)
        return np.clip(self._fit.working_weight * variance / self._model.fit.dispersion, 0, 1)

    def _freedom(self) -> Floats:
        return np.where(self.leverage < 1 - 1e-6, 1 - self.leverage, np.nan)

"""Each row's pull on the fit."""

import numpy as np

from app.data.columns import Floats
from app.glm.evaluation import Evaluation


def row_scores(fit: Evaluation) -> Floats:
    """The slope of each row's log-likelihood in its linear predictor, at a dispersion of 1."""
    return np.asarray(fit.working_weight * (fit.glm.endog - fit.mean) * fit.glm.family.link.deriv(fit.mean))

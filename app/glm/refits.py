"""Inference from a model that was refitted with further terms, and is not kept."""

import numpy as np

from app.glm.estimation import Estimate
from app.glm.fitted import FittedModel
from app.glm.nested import deviance_test


def refitted_dispersion(model: FittedModel, found: Estimate) -> float:
    if model.distribution.family.fixed_dispersion:
        return 1.0
    df_residual = model.fit.rows - found.parameters
    return found.optimum.evaluation.pearson / df_residual if df_residual > 0 else np.nan


def refitted_test(fall: float, df: int, model: FittedModel, found: Estimate) -> float:
    """The p-value of a fall in deviance, where `found` is the larger fit."""
    changes = {"dispersion": refitted_dispersion(model, found), "df_residual": model.fit.rows - found.parameters}
    return deviance_test(fall, df, model.model_copy(update={"fit": model.fit.model_copy(update=changes)}))

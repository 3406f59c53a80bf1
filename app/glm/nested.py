"""Refits of a model with fewer or further terms, which are not kept, and the test between two nested fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from app.glm.estimation import Estimate, estimate
from app.glm.fit import start_from
from app.glm.fitted import FittedModel
from app.glm.observations import Observations


@dataclass(frozen=True)
class Submodel:
    deviance: float
    parameters: int


def refit_with(model: FittedModel, observations: Observations, kept: Sequence[int]) -> Submodel:
    if len(kept) == len(model.terms):
        return Submodel(model.fit.deviance, model.fit.parameters)
    if not kept:
        return Submodel(model.fit.null_deviance, 1)
    terms = [model.terms[index] for index in kept]
    found = estimate(
        observations, model.distribution, terms, start_from(model, observations, terms), for_deviance_only=True
    )
    return Submodel(found.optimum.deviance, found.parameters)


def deviance_test(deviance_change: float, df: int, full: FittedModel) -> float:
    """The p-value: chi-square where the dispersion is fixed, else F with the full model's Pearson dispersion."""
    if df < 1 or not full.fit.dispersion:
        return np.nan
    change = max(deviance_change, 0.0)
    if full.distribution.family.fixed_dispersion:
        return float(special.chdtrc(df, change))
    return float(special.fdtrc(df, full.fit.df_residual, change / df / full.fit.dispersion))


def refitted_dispersion(model: FittedModel, found: Estimate) -> float:
    if model.distribution.family.fixed_dispersion:
        return 1.0
    df_residual = model.fit.rows - found.parameters
    return found.optimum.evaluation.pearson / df_residual if df_residual > 0 else np.nan


def refitted_test(fall: float, df: int, model: FittedModel, found: Estimate) -> float:
    """The p-value of a fall in deviance, where `found` is the larger fit."""
    changes = {"dispersion": refitted_dispersion(model, found), "df_residual": model.fit.rows - found.parameters}
    return deviance_test(fall, df, model.model_copy(update={"fit": model.fit.model_copy(update=changes)}))

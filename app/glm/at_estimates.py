"""A fitted model's own view of its rows, for diagnostics."""

import numpy as np

from app.data.columns import Floats
from app.glm.estimation import design_of, estimate
from app.glm.evaluation import Evaluation
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.glm.working import working_mean, working_rows
lazy from app.glm import coded_glm


def at_estimates(model: FittedModel, observations: Observations) -> Evaluation:
    """On the family's own scale, for the rows that it was fitted on.

    Rows of a level with no claims, which the fit predicts exactly in the limit, have a `glm.weight` of zero.
    """
    coefficients = model.fitted_coefficients
    if "no_claims" in model.statuses and not model.spec.is_penalised:
        return estimate(observations, model.distribution, model.terms, coefficients).optimum.evaluation
    rows, free = working_rows(observations, model.distribution), np.equal(model.statuses, "estimated")
    design = design_of(observations.data, model.terms)
    glm = coded_glm.CodedGLM(rows.response, design, model.distribution, rows.weight, rows.offset, coefficients, free)
    return Evaluation(glm, coefficients[free])


def deviance_of_rates(model: FittedModel, observations: Observations, rate: Floats) -> float:
    """The deviance of predictions for any rows, under the model's family."""
    rows = working_rows(observations, model.distribution)
    mean = working_mean(observations, model.distribution, rate, model.fit.retransformation)
    return float(model.distribution.build().deviance(rows.response, mean, rows.weight))

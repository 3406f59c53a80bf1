"""Rates for any rows."""

import numpy as np

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.glm.estimation import design_of, estimate
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.stats.prediction import Prediction, Remark


def predict(model: FittedModel, data: Dataset) -> Prediction:
    predictor = design_of(data, model.terms).times(np.array(model.coefficients))
    remarks = [remark for term in model.terms for remark in term.remarks(data)]
    for offset in model.spec.offsets:
        values = offset.on_link_scale(data)
        message = f"The offset '{offset.column}' is missing{' or not positive' * (offset.scale == 'multiplier')}."
        remarks.append(Remark(np.flatnonzero(~np.isfinite(values)), message, is_error=True))
        predictor += values
    with np.errstate(over="ignore", divide="ignore"):
        rate = model.distribution.build().link.inverse(predictor)
    remarks.append(Remark(np.flatnonzero(~np.isfinite(rate)), "The rate is not a finite number.", is_error=True))
    return Prediction(rate, []).with_remarks(remarks)


def fitted_means(model: FittedModel, observations: Observations) -> Floats:
    """The fit's own rates for its rows. Unlike prices, they are zero where a level has no claims."""
    if "no_claims" not in model.statuses:
        return predict(model, observations.data).rate
    found = estimate(observations, model.distribution, model.terms, np.array(model.coefficients))
    mean = found.optimum.evaluation.mean
    return mean if found.in_limit is None else np.where(found.in_limit, observations.rate, mean)

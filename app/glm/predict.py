"""Rates for any rows."""

import numpy as np

from app.data.dataset import Dataset
from app.glm.estimation import design_of
from app.glm.fitted import FittedModel
from app.stats.prediction import Prediction, Remark


def predict(model: FittedModel, data: Dataset) -> Prediction:
    predictor = design_of(data, model.terms).times(np.array(model.coefficients))
    remarks = [remark for term in model.terms for remark in term.remarks(data)]
    for offset in model.spec.offsets:
        values = offset.on_link_scale(data)
        message = f"The offset '{offset.column}' is missing{' or not positive' * (offset.scale == 'multiplier')}."
        remarks.append(Remark(np.flatnonzero(~np.isfinite(values)), message, is_error=True))
        predictor += values
    rate = model.distribution.rate_of(predictor)
    impossible = np.flatnonzero(~model.distribution.is_possible(rate))
    remarks.append(Remark(impossible, "The model gives this row a rate outside its family's range.", is_error=True))
    return Prediction(rate, []).with_remarks(remarks)

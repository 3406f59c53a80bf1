"""Rates for any rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.glm.estimation import design_of
from app.glm.fitted import FittedModel
from app.glm.terms.term import Remark


@dataclass(frozen=True)
class Prediction:
    rate: Floats
    """Per unit of exposure, offsets included. NaN where a row cannot be rated."""
    remarks: list[Remark]

    def with_remarks(self, remarks: Iterable[Remark]) -> "Prediction":
        """These come first, and their errors take the rate away."""
        added = [remark for remark in remarks if len(remark.rows)]
        rate = self.rate.copy() if added else self.rate
        for remark in added:
            if remark.is_error:
                rate[remark.rows] = np.nan
        return Prediction(rate, added + self.remarks)

    def messages(self, *, errors: bool) -> dict[int, str]:
        """By row: its first error, or all its notes if it was rated."""
        by_row: dict[int, str] = {}
        for remark in self.remarks:
            texts = [remark.messages] * len(remark.rows) if isinstance(remark.messages, str) else remark.messages
            for row, text in zip(remark.rows.tolist(), texts, strict=True):
                if errors and remark.is_error:
                    by_row.setdefault(row, text)
                elif not errors and not np.isnan(self.rate[row]) and text not in by_row.get(row, ""):
                    by_row[row] = f"{by_row.get(row, '')} {text}".strip()
        return by_row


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

"""A frequency times a severity, standing as one model of pure premium."""

from dataclasses import dataclass, field, replace

import numpy as np

from app.analyses.model.subject import Judged, ModelOnData
from app.data.columns import Floats
from app.data.dataset import Part
from app.errors import InvalidInput, counted
from app.result import notices_of


@dataclass(frozen=True)
class ProductOnData(ModelOnData):
    """Its `model` has no terms, and only says which rows and which deviance judge it."""

    factors: tuple[ModelOnData, ...] = field(kw_only=True)
    rate: Floats = field(kw_only=True)
    """For every row of the dataset."""

    def judged(self, part: Part | None = None) -> Judged:
        base = super().judged(part)
        rate = self.rate[base.data.row_numbers(np.arange(base.data.rows)) - 1]
        rated = ~np.isnan(rate)
        if not rated.any():
            raise InvalidInput(f"The two models can rate none of {base.label}.", "Look for a term such as year.")
        message = not rated.all() and f"Left out: {counted(int((~rated).sum()), 'row')} that a model cannot rate."
        notices = base.notices + notices_of({"unrated_rows": message})
        return Judged(base.observations.where(rated), replace(base.scored, rate=rate).where(rated), base.label, notices)


def glms_of(subject: ModelOnData) -> tuple[ModelOnData, ...]:
    return subject.factors if isinstance(subject, ProductOnData) else (subject,)

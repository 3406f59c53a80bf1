"""A frequency times a severity, standing as one model of pure premium."""

from dataclasses import dataclass, field

import numpy as np

from app.analyses.challenger.subject import at_rates
from app.analyses.model.subject import Judged, ModelOnData
from app.data.columns import Floats
from app.data.dataset import Part


@dataclass(frozen=True)
class ProductOnData(ModelOnData):
    """Its `model` has no terms, and only says which rows and which deviance judge it."""

    factors: tuple[ModelOnData, ...] = field(kw_only=True)
    rate: Floats = field(kw_only=True)
    """For every row of the dataset."""

    def judged(self, part: Part | None = None) -> Judged:
        base = super().judged(part)
        return at_rates(base, self.rate[base.data.row_numbers(np.arange(base.data.rows)) - 1], "the product")


def glms_of(subject: ModelOnData) -> tuple[ModelOnData, ...]:
    return subject.factors if isinstance(subject, ProductOnData) else (subject,)

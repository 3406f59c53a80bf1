"""A straight line in a number, or in its logarithm."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
lazy from scipy import sparse

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.glm.design import Block
from app.glm.observations import Observations
from app.glm.terms.curve import Curve, CurveSpec
from app.glm.terms.term import Term


class Linear(Curve):
    kind: Literal["linear"] = "linear"
    spread: float

    def basis(self, positions: Floats) -> Floats:
        return (positions - self.position_of(np.array([self.base])))[np.newaxis] / self.spread

    def dense_blocks(self, data: Dataset) -> list[Block]:
        """The dataset's own column, with no copy, unless some value is missing or must be held within the range."""
        if not self.transform and data.types[self.column] == "number":
            numbers = data.numbers(self.column)
            low, high = data.remember(
                ("range", self.column), lambda: (numbers.min(initial=np.inf), numbers.max(initial=-np.inf))
            )
            if self.low <= low <= high <= self.high:
                slope = sparse.eye_array(1, self.width, format="coo") / self.spread
                return [Block(slope, multiplier=numbers, centre=self.base)]
        return super().dense_blocks(data)

    def per_unit(self) -> dict[str, Floats]:
        return {f"per unit of {self.unit}": np.eye(self.width)[0] / self.spread}


class LinearSpec(CurveSpec):
    menu_name = "Straight line"
    kind: Literal["linear"] = "linear"

    def describe(self) -> str:
        return f"straight line{self.in_log}"

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Linear:
        shared = self.shared_fields(observations)
        return Linear(**shared, spread=self.summary(observations, in_log=bool(self.transform))[-1])

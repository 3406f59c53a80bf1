"""A straight line in a number, or in its logarithm."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from app.data.columns import Floats
from app.errors import InvalidInput, counted, listed
from app.glm.observations import Observations
from app.glm.terms.curve import Curve, CurveSpec, mean_and_spread
from app.glm.terms.term import Term


class Linear(Curve):
    kind: Literal["linear"] = "linear"
    transform: Literal["log"] | None
    spread: float

    def basis(self, numbers: Floats) -> Floats:
        distance = np.log(numbers / self.base) if self.transform else numbers - self.base
        return distance[np.newaxis] / self.spread

    def per_unit(self) -> dict[str, Floats]:
        unit = f"log({self.column})" if self.transform else self.column
        return {f"per unit of {unit}": np.eye(self.width)[0] / self.spread}


class LinearSpec(CurveSpec):
    kind: Literal["linear"] = "linear"
    transform: Literal["log"] | None = None

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Linear:
        shared = self.shared_fields(observations)
        if self.transform and shared["low"] <= 0:
            rows = observations.data.row_numbers(np.flatnonzero(observations.data.numbers(self.column) <= 0))
            raise InvalidInput(
                f"'{self.column}' is zero or negative on {counted(len(rows), 'row')} (row {listed(rows[:5])}), "
                "where it has no logarithm.",
                "Use it without the logarithm, or leave those rows out with a filter.",
                suggested_filter={"column": self.column, "op": ">", "value": 0},
            )
        numbers, weight = self.known_values(observations)
        _, spread = mean_and_spread(np.log(numbers) if self.transform else numbers, weight)
        return Linear(**shared, transform=self.transform, spread=spread)

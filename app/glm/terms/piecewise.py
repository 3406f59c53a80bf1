"""Straight lines that meet at knots."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Literal

import numpy as np

from app.data.columns import Floats, label_of
from app.glm.observations import Observations
from app.glm.terms.curve import Curve, CurveSpec, Knots, in_words
from app.glm.terms.term import Term


class Piecewise(Curve):
    kind: Literal["piecewise"] = "piecewise"
    knots: list[float]
    """Strictly inside the range."""

    def basis(self, positions: Floats) -> Floats:
        """Each function climbs from 0 to 1 along one piece."""
        return np.array([np.clip((positions - start) / (end - start or 1), 0, 1) for start, end in self._pieces()])

    def per_unit(self) -> dict[str, Floats]:
        ends = pairwise(label_of(round(end, 6)) for end in (self.low, *self.knots, self.high))
        return {
            f"per unit of {self.unit}, {first} to {last}": np.eye(self.width)[index] / (end - start or 1)
            for index, ((first, last), (start, end)) in enumerate(zip(ends, self._pieces(), strict=True))
        }

    def _pieces(self) -> list[tuple[float, float]]:
        return list(pairwise(self.position_of(np.array([self.low, *self.knots, self.high]))))


class PiecewiseSpec(CurveSpec):
    menu_name = "Piecewise line"
    kind: Literal["piecewise"] = "piecewise"
    knots: Knots | None = None
    """Where the line bends. Unless given, round thirds of exposure."""

    def describe(self) -> str:
        return f"piecewise line{self.in_log}" + (f" bending at {in_words(self.knots)}" if self.knots else "")

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Piecewise:
        shared = self.shared_fields(observations)
        knots = self.round_knots(observations, 3) if self.knots is None else self.knots
        return Piecewise(**shared, knots=[knot for knot in knots if shared["low"] < knot < shared["high"]])

"""A natural cubic spline: smooth between its knots, and straight beyond the outer ones."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field
lazy from scipy.interpolate import CubicSpline

from app.data.columns import Floats
from app.errors import InvalidInput
from app.glm.observations import Observations
from app.glm.terms.curve import Curve, CurveSpec, Knots, in_words
from app.glm.terms.term import Term

# Rates move fastest among young drivers, new cars and small sums, where there is little exposure.
_TOWARD_LOW_END = 2 / 3


class Spline(Curve):
    kind: Literal["spline"] = "spline"
    knots: list[float]

    def basis(self, positions: Floats) -> Floats:
        """Each function is 1 at one knot and 0 at the others. The first knot's is left to the intercept."""
        knots = self.position_of(np.array(self.knots))
        spline = CubicSpline(knots, np.eye(len(knots))[1:], axis=1, bc_type="natural")
        inside = np.clip(positions, knots[0], knots[-1])
        values: Floats = np.ascontiguousarray(spline(inside))
        beyond = np.flatnonzero(positions != inside)
        values[:, beyond] += spline(inside[beyond], 1) * (positions - inside)[beyond]
        return values


class SplineSpec(CurveSpec):
    menu_name = "Spline"
    kind: Literal["spline"] = "spline"
    knots: Knots | None = Field(default=None)
    """Both ends included. Unless given, the ends of the range and round knots, closest at its low end."""

    def describe(self) -> str:
        return f"spline{self.in_log}" + (f" with knots at {in_words(self.knots)}" if self.knots else "")

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Spline:
        shared = self.shared_fields(observations)
        knots = self.knots or sorted({shared["low"], *self._inner_knots(observations), shared["high"]})
        if len(knots) < 2 or (self.transform and knots[0] <= 0):
            cause = f"The spline of '{self.column}' needs at least two {'positive ' * bool(self.transform)}knots."
            raise InvalidInput(cause, "Give both ends of the range, and any knots between.")
        return Spline(**shared, knots=list(knots))

    def _inner_knots(self, observations: Observations) -> list[float]:
        """A thin book gets fewer: six pieces take about 400 claims."""
        pieces = int(np.clip(round(np.sqrt(np.count_nonzero(observations.actual)) / 3.5), 3, 6))
        return self.round_knots(observations, pieces, _TOWARD_LOW_END)

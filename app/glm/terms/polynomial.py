"""A polynomial in a number."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from app.data.columns import Floats
from app.errors import InvalidInput
from app.glm.observations import Observations
from app.glm.terms.curve import Curve, CurveSpec
from app.glm.terms.term import Term


class Polynomial(Curve):
    """Its basis is orthonormal on the fitted rows: plain powers of a skewed number are nearly aliased."""

    kind: Literal["polynomial"] = "polynomial"
    centres: list[float]
    norms: list[float]
    """With `centres`, the three-term recurrence from each degree to the next."""

    def basis(self, positions: Floats) -> Floats:
        rows = [np.zeros_like(positions), np.ones_like(positions)]
        for centre, previous_norm, norm in zip(self.centres, [0.0, *self.norms], self.norms, strict=False):
            rows.append(((positions - centre) * rows[-1] - previous_norm * rows[-2]) / norm)
        return np.array(rows[2:])


class PolynomialSpec(CurveSpec):
    menu_name = "Polynomial"
    kind: Literal["polynomial"] = "polynomial"
    degree: int = Field(default=2, ge=1, le=8)

    def describe(self) -> str:
        return f"polynomial of degree {self.degree}{self.in_log}"

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Polynomial:
        shared = self.shared_fields(observations)
        positions, weight = self.known_positions(observations)
        share = weight / weight.sum()
        centres: list[float] = []
        norms = [0.0]
        before, last = np.zeros_like(positions), np.ones_like(positions)
        for degree in range(1, self.degree + 1):
            centres.append(float(share @ (positions * last**2)))
            rest = (positions - centres[-1]) * last - norms[-1] * before
            norms.append(float(np.sqrt(share @ rest**2)))
            if norms[-1] <= 1e-7 * norms[1] + 1e-13 * abs(centres[0]):
                raise InvalidInput(
                    f"'{self.column}' has too few distinct values for a polynomial of degree {degree}.",
                    "Lower the degree, or use it as a factor.",
                )
            before, last = last, rest / norms[-1]
        return Polynomial(**shared, centres=centres, norms=norms[1:])

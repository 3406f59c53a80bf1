"""Every kind of term on one column: as the user specifies it, and as it is stored once learned."""

from typing import Annotated

from pydantic import Field

from app.glm.terms.bands import Bands, BandsSpec
from app.glm.terms.factor import Factor, FactorSpec
from app.glm.terms.linear import Linear, LinearSpec
from app.glm.terms.piecewise import Piecewise, PiecewiseSpec
from app.glm.terms.polynomial import Polynomial, PolynomialSpec
from app.glm.terms.spline import Spline, SplineSpec

MainEffectSpecs = FactorSpec | BandsSpec | LinearSpec | PolynomialSpec | SplineSpec | PiecewiseSpec
MainEffects = Factor | Bands | Linear | Polynomial | Spline | Piecewise
MainEffect = Annotated[MainEffects, Field(discriminator="kind")]

"""Every kind of term: as the user specifies it, and as it is stored once learned."""

from typing import Annotated

from pydantic import Field

from app.glm.terms.bands import Bands, BandsSpec
from app.glm.terms.factor import Factor, FactorSpec
from app.glm.terms.linear import Linear, LinearSpec

AnyTermSpec = Annotated[FactorSpec | BandsSpec | LinearSpec, Field(discriminator="kind")]
AnyTerm = Annotated[Factor | Bands | Linear, Field(discriminator="kind")]

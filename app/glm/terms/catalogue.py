"""Every kind of term. Those on one column are listed in `main_effects`."""

from typing import Annotated

from pydantic import Field

from app.glm.terms.interaction import Interaction, InteractionSpec
from app.glm.terms.main_effects import MainEffects, MainEffectSpecs

AnyTermSpec = Annotated[MainEffectSpecs | InteractionSpec, Field(discriminator="kind")]
AnyTerm = Annotated[MainEffects | Interaction, Field(discriminator="kind")]

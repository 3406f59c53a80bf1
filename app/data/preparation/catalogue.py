"""Every kind of step, in the order of the menu. Each has its form in templates/steps/, named after its kind."""

from typing import Annotated, get_args

from pydantic import Field

from app.data.preparation.age import Age
from app.data.preparation.components import Components
from app.data.preparation.derive import Derive
from app.data.preparation.exposure import Exposure
from app.data.preparation.filter_rows import FilterRows
from app.data.preparation.group_levels import GroupLevels
from app.data.preparation.join_claims import JoinClaims
from app.data.preparation.large_losses import CapLargeLosses
from app.data.preparation.lookup import Lookup
from app.data.preparation.split import Split
from app.data.preparation.step import Step
from app.data.preparation.trend import TrendAndDevelop

AnyStep = Annotated[
    JoinClaims
    | Exposure
    | Age
    | FilterRows
    | Derive
    | Lookup
    | GroupLevels
    | CapLargeLosses
    | TrendAndDevelop
    | Split
    | Components,
    Field(discriminator="kind"),
]
STEP_KINDS: dict[str, type[Step]] = {step.model_fields["kind"].default: step for step in get_args(get_args(AnyStep)[0])}

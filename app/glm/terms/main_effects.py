"""Every kind of term on one column: as the user specifies it, and as it is stored once learned."""

from typing import TYPE_CHECKING, Annotated, Union, get_args, get_type_hints

from pydantic import Field

from app.glm.terms.bands import BandsSpec
from app.glm.terms.curve import Curve
from app.glm.terms.factor import FactorSpec
from app.glm.terms.levels import LevelTerm
from app.glm.terms.linear import LinearSpec
from app.glm.terms.piecewise import PiecewiseSpec
from app.glm.terms.polynomial import PolynomialSpec
from app.glm.terms.spline import SplineSpec

MainEffectSpecs = FactorSpec | BandsSpec | SplineSpec | PiecewiseSpec | PolynomialSpec | LinearSpec

TERM_KINDS: dict[str, str] = {spec.model_fields["kind"].default: spec.menu_name for spec in get_args(MainEffectSpecs)}
_LEARNED = [get_type_hints(spec.learn)["return"] for spec in get_args(MainEffectSpecs)]
if TYPE_CHECKING:
    MainEffects = LevelTerm | Curve
else:
    MainEffects = Union[*_LEARNED]
MainEffect = Annotated[MainEffects, Field(discriminator="kind")]

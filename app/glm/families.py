"""The families and links on offer. Their formulas all come from statsmodels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from statsmodels.genmod import families
from statsmodels.genmod.families import links

from app.data.columns import Floats

FamilyName = Literal["poisson", "quasi_poisson", "gamma", "tweedie"]
LinkName = Literal["log"]
ResponseRange = Literal["positive", "non_negative"]


class _Log(links.Log):  # type: ignore[misc]
    def _clean(self, mean: Floats) -> Floats:
        # statsmodels clips means at 2e-16, which bends the derivatives of a level that is heading for zero.
        return mean


LINKS: dict[LinkName, Callable[[], Any]] = {"log": _Log}


@dataclass(frozen=True)
class Family:
    title: str
    build: Callable[[Any, float | None], Any]
    """A new statsmodels family, from a link and the Tweedie power."""
    response_range: ResponseRange
    links: tuple[LinkName, ...] = ("log",)
    """The first is the default."""
    canonical_link: LinkName | None = None
    fixed_dispersion: bool = False
    has_likelihood: bool = True


FAMILIES: dict[FamilyName, Family] = {
    "poisson": Family(
        "Poisson", lambda link, _: families.Poisson(link), "non_negative", canonical_link="log", fixed_dispersion=True
    ),
    "quasi_poisson": Family(
        "Quasi-Poisson",
        lambda link, _: families.Poisson(link),
        "non_negative",
        canonical_link="log",
        has_likelihood=False,
    ),
    "gamma": Family("Gamma", lambda link, _: families.Gamma(link), "positive"),
    "tweedie": Family("Tweedie", lambda link, power: families.Tweedie(link, power), "non_negative"),
}


@dataclass(frozen=True)
class Distribution:
    """A family with its link and its power settled."""

    name: FamilyName
    link: LinkName
    shape: float | None = None
    """The Tweedie power."""

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def is_canonical(self) -> bool:
        return self.link == self.family.canonical_link

    @property
    def is_convex(self) -> bool:
        """Whether the deviance is convex in the coefficients, whatever the data."""
        return self.is_canonical or self.link == "log"

    def build(self) -> Any:
        return self.family.build(LINKS[self.link](), self.shape)

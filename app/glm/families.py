"""The families and links on offer. Their formulas all come from statsmodels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from statsmodels.genmod import families
from statsmodels.genmod.families import links

from app.data.columns import Floats

FamilyName = Literal[
    "poisson",
    "quasi_poisson",
    "negative_binomial",
    "gamma",
    "inverse_gaussian",
    "lognormal",
    "tweedie",
    "binomial",
    "gaussian",
]
LinkName = Literal["log", "identity", "logit", "reciprocal"]
ResponseRange = Literal["positive", "non_negative", "proportion", "any"]


class _Log(links.Log):  # type: ignore[misc]
    def _clean(self, mean: Floats) -> Floats:
        # statsmodels clips means at 2e-16, which bends the derivatives of a level that is heading for zero.
        return mean


LINKS: dict[LinkName, Callable[[], Any]] = {
    "log": _Log,
    "identity": links.Identity,
    "logit": links.Logit,
    "reciprocal": links.InversePower,
}
EFFECT_NAMES: dict[LinkName, str] = {
    "log": "Relativity",
    "logit": "Odds ratio",
    "identity": "Effect",
    "reciprocal": "Effect",
}


@dataclass(frozen=True)
class Family:
    title: str
    build: Callable[[Any, float | None], Any]
    """A new statsmodels family, from a link and the Tweedie power or the negative binomial alpha."""
    response_range: ResponseRange
    links: tuple[LinkName, ...]
    """The first is the default."""
    convex_links: tuple[LinkName, ...]
    """Those under which the deviance is convex in the coefficients, whatever the data."""
    canonical_link: LinkName | None = None
    fixed_dispersion: bool = False
    has_likelihood: bool = True


def _poisson(link: Any, _: float | None) -> Any:
    return families.Poisson(link)


def _negative_binomial(link: Any, alpha: float | None) -> Any:
    return families.NegativeBinomial(link, alpha) if alpha else families.Poisson(link)


_LOG: tuple[LinkName, ...] = ("log",)
_FOR_COUNTS: tuple[LinkName, ...] = ("log", "identity")
_FOR_AMOUNTS: tuple[LinkName, ...] = ("log", "identity", "reciprocal")
FAMILIES: dict[FamilyName, Family] = {
    "poisson": Family("Poisson", _poisson, "non_negative", _FOR_COUNTS, _FOR_COUNTS, "log", fixed_dispersion=True),
    "quasi_poisson": Family(
        "Quasi-Poisson", _poisson, "non_negative", _FOR_COUNTS, _FOR_COUNTS, "log", has_likelihood=False
    ),
    "negative_binomial": Family(
        "Negative binomial", _negative_binomial, "non_negative", _LOG, _LOG, fixed_dispersion=True
    ),
    "gamma": Family(
        "Gamma", lambda link, _: families.Gamma(link), "positive", _FOR_AMOUNTS, ("log", "reciprocal"), "reciprocal"
    ),
    "inverse_gaussian": Family(
        "Inverse Gaussian", lambda link, _: families.InverseGaussian(link), "positive", _FOR_AMOUNTS, ("reciprocal",)
    ),
    # Least squares on the logarithm, so its fit has the identity link and its prices the log link.
    "lognormal": Family("Lognormal", lambda *_: families.Gaussian(links.Identity()), "positive", _LOG, _LOG, "log"),
    "tweedie": Family("Tweedie", lambda link, power: families.Tweedie(link, power), "non_negative", _LOG, _LOG),
    "binomial": Family(
        "Binomial",
        lambda link, _: families.Binomial(link),
        "proportion",
        ("logit", "log", "identity"),
        ("logit", "log", "identity"),
        "logit",
        fixed_dispersion=True,
    ),
    "gaussian": Family(
        "Gaussian",
        lambda link, _: families.Gaussian(link),
        "any",
        ("identity", "log", "reciprocal"),
        ("identity",),
        "identity",
    ),
}


@dataclass(frozen=True)
class Distribution:
    """A family with its link and its shape settled."""

    name: FamilyName
    link: LinkName
    shape: float | None = None
    """The Tweedie power, or the negative binomial alpha."""
    is_shape_estimated: bool = False

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def is_canonical(self) -> bool:
        return self.link == self.family.canonical_link

    @property
    def is_convex(self) -> bool:
        return self.link in self.family.convex_links

    @property
    def is_multiplicative(self) -> bool:
        """Whether effects are reported as the exponentials of the coefficients."""
        return self.link in ("log", "logit")

    @property
    def is_least_squares(self) -> bool:
        return self.name == "lognormal" or (self.name, self.link) == ("gaussian", "identity")

    @property
    def limits(self) -> tuple[float, ...]:
        """Responses that the mean reaches only as a coefficient runs off to infinity."""
        if not self.is_multiplicative or self.family.response_range not in ("non_negative", "proportion"):
            return ()
        return (0.0, 1.0) if self.link == "logit" else (0.0,)

    @property
    def link_can_stray(self) -> bool:
        """Whether some coefficients give a mean that the family does not allow."""
        return not self.is_multiplicative or (self.name, self.link) == ("binomial", "log")

    def is_possible(self, rate: Floats) -> Any:
        """For each rate, whether it can be this family's mean."""
        if self.family.response_range == "any":
            return np.isfinite(rate)
        return (rate > 0) & (rate < (1 if self.link_can_stray and self.name == "binomial" else np.inf))

    def rate_of(self, predictor: Any) -> Any:
        with np.errstate(over="ignore", divide="ignore"):
            return LINKS[self.link]().inverse(predictor)

    def predictor_of(self, rate: Any) -> Any:
        with np.errstate(invalid="ignore", divide="ignore"):
            return LINKS[self.link]()(rate)

    def build(self) -> Any:
        """A new object each time, since `Binomial` keeps state."""
        return self.family.build(LINKS[self.link](), self.shape)

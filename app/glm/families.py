"""The families and links on offer. Their formulas all come from statsmodels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from app.data.columns import Floats
lazy from app.glm import coded_glm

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
    return coded_glm.families.Poisson(link)


def _negative_binomial(link: Any, alpha: float | None) -> Any:
    return coded_glm.families.NegativeBinomial(link, alpha) if alpha else coded_glm.families.Poisson(link)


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
        "Gamma",
        lambda link, _: coded_glm.families.Gamma(link),
        "positive",
        _FOR_AMOUNTS,
        ("log", "reciprocal"),
        "reciprocal",
    ),
    "inverse_gaussian": Family(
        "Inverse Gaussian",
        lambda link, _: coded_glm.families.InverseGaussian(link),
        "positive",
        _FOR_AMOUNTS,
        ("reciprocal",),
    ),
    # Least squares on the logarithm, so its fit has the identity link and its prices the log link.
    "lognormal": Family("Lognormal", lambda *_: coded_glm.families.Gaussian(), "positive", _LOG, _LOG, "log"),
    "tweedie": Family(
        "Tweedie", lambda link, power: coded_glm.families.Tweedie(link, power), "non_negative", _LOG, _LOG
    ),
    "binomial": Family(
        "Binomial",
        lambda link, _: coded_glm.families.Binomial(link),
        "proportion",
        ("logit", "log", "identity"),
        ("logit", "log", "identity"),
        "logit",
        fixed_dispersion=True,
    ),
    "gaussian": Family(
        "Gaussian",
        lambda link, _: coded_glm.families.Gaussian(link),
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
    def edges(self) -> tuple[float, ...]:
        """Responses that a row can have and a mean cannot."""
        return {"non_negative": (0.0,), "proportion": (0.0, 1.0)}.get(self.family.response_range, ())

    @property
    def limits(self) -> tuple[float, ...]:
        """The edges that the mean reaches only as a coefficient runs off to infinity."""
        return {"log": self.edges[:1], "logit": self.edges}.get(self.link, ())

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
            return coded_glm.LINKS[self.link]().inverse(predictor)

    def predictor_of(self, rate: Any) -> Any:
        with np.errstate(invalid="ignore", divide="ignore"):
            return coded_glm.LINKS[self.link]()(rate)

    def build(self) -> Any:
        """A new object each time, since `Binomial` keeps state."""
        return self.family.build(coded_glm.LINKS[self.link](), self.shape)

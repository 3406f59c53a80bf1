"""Dunn and Smyth's randomised quantile residuals, which are standard normal under the right model of any family."""

from collections.abc import Callable

import numpy as np
lazy from scipy import special

from app.data.columns import Floats
from app.glm.evaluation import Evaluation
from app.glm.fitted import FittedModel
from app.glm.likelihood import log_likelihood
from app.glm.observations import Observations

# Beyond this, a probability cannot be told from 1.
LARGEST_RESIDUAL = 8.0

_Tails = tuple[Floats, Floats]


def quantile_residuals(model: FittedModel, observations: Observations, fit: Evaluation, seed: int) -> Floats | None:
    response, mean, family = fit.glm.endog, fit.mean, model.spec.family
    dispersion = model.fit.dispersion / observations.weight
    if family in ("gaussian", "lognormal"):
        return np.asarray((response - mean) / np.sqrt(dispersion))
    if family == "gamma":
        above = special.gammaincc(1 / dispersion, response / mean / dispersion)
    elif family == "inverse_gaussian":
        above = fit.glm.family.get_distribution(mean, dispersion).sf(response)
    elif tails := (_tweedie_tails if family == "tweedie" else _count_tails)(model, observations, fit):
        above = tails[0] + np.random.default_rng(seed).random(len(mean)) * (tails[1] - tails[0])
    else:
        return None
    return np.asarray(np.clip(-special.ndtri(np.clip(above, 0, 1)), -LARGEST_RESIDUAL, LARGEST_RESIDUAL))


def likeliest_dispersion(model: FittedModel, observations: Observations) -> float:
    """At its best dispersion φ, the log-likelihood falls by 1 ÷ 2φ for each unit of deviance."""
    step = 1e-4 * model.fit.deviance
    less, more = (log_likelihood(observations, model.distribution, model.fit.deviance + by) for by in (-step, step))
    return step / (less - more)


def _count_tails(model: FittedModel, observations: Observations, fit: Evaluation) -> _Tails | None:
    """The chances of more than each row's count, and of at least as many."""
    mean, family = fit.mean, model.spec.family
    if family == "negative_binomial":
        return _tails(observations.response, _more_than(mean, (model.fit.alpha or 0) * mean))
    # Prior weights may be the volume behind an average, or only a row's importance.
    for count, volume in ((observations.actual, observations.weight), (observations.response, observations.exposure)):
        if family != "binomial":
            # Quasi-Poisson has no distribution. A negative binomial with its mean and variance stands in.
            excess = np.full_like(mean, max(model.fit.dispersion - 1, 0))
            tails = _tails(count, _more_than(mean * volume, excess))
        else:
            tails = _tails(count, _more_events_than(volume, mean)) if _is_whole(volume) else None
        if tails:
            return tails
    return None


_Tail = Callable[[Floats, np.ndarray[tuple[int], np.dtype[np.intp]] | slice], Floats]


def _more_than(mean: Floats, excess: Floats) -> _Tail:
    """For counts whose variance is mean × (1 + excess)."""
    if not excess.any():
        return lambda count, at: special.gammainc(count + 1, mean[at])
    return lambda count, at: special.betainc(count + 1, mean[at] / excess[at], excess[at] / (1 + excess[at]))


def _more_events_than(trials: Floats, chance: Floats) -> _Tail:
    return lambda count, at: special.bdtrc(count, trials[at].round().astype(np.intp), chance[at])


def _is_whole(values: Floats) -> bool:
    return bool(np.abs(values - values.round()).max() < 1e-3)


def _tails(count: Floats, more_than: _Tail) -> _Tails | None:
    if not _is_whole(count):
        return None
    count, at_least = count.round(), np.ones_like(count)
    some = np.flatnonzero(count)
    at_least[some] = more_than(count[some] - 1, some)
    return more_than(count, slice(None)), at_least


def _tweedie_tails(model: FittedModel, observations: Observations, fit: Evaluation) -> _Tails:
    """A Poisson number of Gamma claims. Pearson's dispersion would misjudge the share of rows with none."""
    power, response = fit.glm.family.var_power, fit.glm.endog
    dispersion = likeliest_dispersion(model, observations) / observations.weight
    claims, shape = fit.mean ** (2 - power) / (dispersion * (2 - power)), (2 - power) / (power - 1)
    above, at_least, paid = -np.expm1(-claims), np.ones_like(claims), np.flatnonzero(response)
    scale = fit.mean[paid] / (claims[paid] * shape)
    above[paid] = at_least[paid] = _compound_tail(response[paid] / scale, claims[paid], shape)
    return above, at_least


def _compound_tail(amount: Floats, claims: Floats, shape: float) -> Floats:
    """Sums over the number of claims. Where there are many the terms are smooth, and a sample of them is as exact."""
    stride = np.maximum(1, np.floor(np.sqrt(claims / (1 + shape)) / 2))
    count = np.maximum(1, np.floor(claims - 8 * np.sqrt(claims)))
    tail, at = np.zeros_like(amount), np.arange(len(amount))
    while len(at):
        chance = stride[at] * np.exp(special.xlogy(count[at], claims[at]) - claims[at] - special.gammaln(count[at] + 1))
        tail[at] += chance * special.gammaincc(count[at] * shape, amount[at])
        at = at[(count[at] < claims[at]) | (chance > 1e-17 + 1e-9 * tail[at] * np.abs(1 - tail[at]))]
        count[at] += stride[at]
    return tail

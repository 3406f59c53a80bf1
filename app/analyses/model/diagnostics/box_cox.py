"""Which power of the response suits least squares best."""

from math import log

import numpy as np
lazy from scipy import optimize

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.diagnostics.profile import Profile, draw_profile
from app.analyses.model.subject import ModelOnData
from app.errors import InvalidInput
from app.glm.estimation import design_of
from app.result import Action, Result, result_of

_RANGE = (-2.0, 2.0)
_SCALES = {1.0: "the response as it is", 0.0: "its logarithm", 0.5: "its square root", -1.0: "its reciprocal"}


def box_cox(subject: ModelOnData, _: NoOptions) -> Result:
    """The Box-Cox profile likelihood of a power of the response, from -2 to 2, as R's MASS::boxcox gives it."""
    model, observations = subject.model, subject.observations
    if model.fit.deviance <= 1e-12 * model.fit.null_deviance or not model.fit.dispersion:
        raise InvalidInput("The model fits every row exactly, so no scale can do better.", "Drop a term.")
    design, weight = design_of(observations.data, model.terms), observations.weight
    logs = np.log(observations.rate) - (0 if observations.offset is None else observations.offset)
    # Dividing by the geometric mean takes the place of the Jacobian.
    logs -= logs.mean()
    inverse, seen = model.covariance / model.fit.dispersion, dict[float, float]()

    def log_likelihood(power: float) -> float:
        response = np.expm1(power * logs) / power if power else logs
        weighted = weight * response
        totals = design.transposed_times(weighted)
        squares = weighted @ response
        seen[power] = -len(logs) / 2 * log(max(squares - totals @ inverse @ totals, 1e-14 * squares))
        return seen[power]

    start = max(np.linspace(*_RANGE, 9).tolist(), key=log_likelihood)
    around = np.clip([start - 0.5, start + 0.5], *_RANGE)
    optimize.minimize_scalar(lambda power: -log_likelihood(power), bounds=around, options={"xatol": 1e-4})
    profile = Profile(max(seen, key=seen.__getitem__), seen, _RANGE)
    profile.refine(log_likelihood)
    lower, upper = profile.interval()
    simplest = max(_SCALES, key=seen.__getitem__)
    conclusion = (
        f"The likeliest power of the response is {profile.best:z.3f} (95% interval {lower:z.3f} to {upper:z.3f}). "
        f"Of the usual scales, {_SCALES[simplest]} suits best, "
        f"{'and lies inside' if lower <= simplest <= upper else 'though it lies outside'} the interval."
    )
    family, link = ("lognormal", "log") if simplest == 0 else ("gaussian", "identity")
    actions = []
    if simplest in (0, 1) and family != model.spec.family and not model.spec.offsets:
        edit = {"kind": "change", "changes": {"family": family, "link": link}}
        actions.append(Action(label=f"Refit as {'lognormal' if simplest == 0 else 'Gaussian'}", edit=edit))
    return result_of(conclusion, profile.figures("lambda", "lambda"), profile.tables("lambda", "lambda"), (), actions)


def _applies(subject: ModelOnData) -> bool:
    """Fixed levels and added offsets are on one scale, and have no meaning on another."""
    model = subject.model
    if not model.distribution.is_least_squares or "fixed" in model.statuses:
        return False
    return model.spec.family == "lognormal" or (not model.spec.offsets and bool(subject.observations.rate.min() > 0))


BOX_COX = Analysis(
    "box-cox",
    "Box-Cox",
    NoOptions,
    box_cox,
    draw_profile,
    applies=_applies,
    needs="It is for least squares on a positive response, with no fixed levels or added offsets.",
    group="Diagnostics",
)

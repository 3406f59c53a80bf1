"""Which Tweedie power the data favour."""

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.diagnostics.profile import Profile, draw_profile
from app.analyses.model.subject import ModelOnData
from app.glm.shape import POWER_RANGE, PowerProfile
from app.result import Action, Notice, Result, heading, result_of


def tweedie_power(subject: ModelOnData, _: NoOptions) -> Result:
    """The profile likelihood of the Tweedie power, with its estimate and 95% interval."""
    model = subject.model
    power, likelihood = (
        model.fit.power or 0.0,
        PowerProfile(subject.observations, model.terms, model.fitted_coefficients),
    )
    likelihood(power)
    profile = Profile(likelihood.best(), likelihood.seen, POWER_RANGE)
    profile.refine(likelihood)
    (lower, upper), rounded = profile.interval(), round(profile.best, 3)
    conclusion = (
        f"The likeliest power is {rounded:.3f} (95% interval {lower:.3f} to {upper:.3f}). "
        f"The model's power of {power:.4g} is {'inside' if lower <= round(power, 4) <= upper else 'outside'} it."
    )
    notices = []
    if min(abs(profile.best - end) for end in POWER_RANGE) < 0.002:
        nearer = "quasi-Poisson" if profile.best < 1.5 else "Gamma"
        message = f"The likelihood still rises at the end of the range searched. Consider the {nearer} family."
        notices.append(Notice(code="power_at_limit", message=message))
    use = Action(label=f"Set the power to {rounded:.3f}", edit={"kind": "change", "changes": {"power": rounded}})
    figures = profile.figures("power", "power") | {heading("model_power", "Model's power", "ratio"): power}
    actions = [] if model.spec.power == rounded else [use]
    return result_of(conclusion, figures, profile.tables("power", "power"), notices, actions)


TWEEDIE_POWER = Analysis(
    "tweedie-power",
    "Tweedie power",
    NoOptions,
    tweedie_power,
    draw_profile,
    applies=lambda subject: subject.model.spec.family == "tweedie",
    needs="It is for Tweedie models.",
    group="Diagnostics",
)

"""Whether the data vary as much as the family assumes."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.subject import ModelOnData
from app.charts.chart import ACCENT, OBSERVED, Chart, axis, chart, line, points
from app.data.columns import Floats
from app.glm.at_estimates import at_estimates
from app.glm.estimation import estimate
from app.glm.families import FAMILIES, Distribution, FamilyName
from app.glm.likelihood import log_likelihood
from app.result import Action, Heading, Result, Table, heading, p_in_words, result_of, show, table_of_columns
from app.stats.ranking import Ranking

_BINS = 20
_COUNT_FAMILIES = ("poisson", "quasi_poisson", "negative_binomial")


@dataclass(frozen=True)
class _Residuals:
    """On the scale where the family's variance holds: counts for Poisson, else rates with their weights."""

    response: Floats
    mean: Floats
    squares: Floats
    """Squared residuals, times the weight for rates."""
    variance: Floats
    """The family's variance function at the mean."""


def overdispersion(subject: ModelOnData, _: NoOptions) -> Result:
    """For counts, the Cameron–Trivedi test. For amounts, the dispersion and whether the variance power suits."""
    model, observations = subject.model, subject.observations
    fit = at_estimates(model, observations)
    inside = fit.glm.weight > 0
    observed, rate, weight = fit.glm.endog[inside], fit.mean[inside], fit.glm.weight[inside]
    is_count, variance = model.distribution.name in _COUNT_FAMILIES, fit.glm.family.variance
    if model.spec.family in ("poisson", "quasi_poisson"):
        observed, rate, weight = observed * weight, rate * weight, np.ones(1)
    residuals = _Residuals(observed, rate, weight * (observed - rate) ** 2, variance(rate))
    pearson = residuals.squares / residuals.variance
    figures: dict[Heading, object] = {
        heading("pearson_ratio", "Pearson ÷ df", "number"): model.fit.pearson / (model.fit.df_residual or np.nan),
        heading("largest_row_share", "Largest row's share of it", "percent"): pearson.max() / (pearson.sum() or np.nan),
        heading("largest_row", "That row", "count"): observations.data.row_numbers(np.flatnonzero(inside))[
            pearson.argmax()
        ],
    }
    table = _variance_by_mean(subject, residuals, residuals.mean if is_count else rate * weight, is_count)
    verdict = _alpha_verdict if model.fit.alpha is not None else _count_verdict if is_count else _power_verdict
    return verdict(subject, residuals, figures, table)


def _count_verdict(subject: ModelOnData, residuals: _Residuals, figures: dict[Heading, object], table: Table) -> Result:
    mean = residuals.mean
    excess = (residuals.squares - residuals.response) / mean
    alpha = excess @ mean / (mean @ mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = alpha / np.sqrt(np.sum((excess - alpha * mean) ** 2) / (len(mean) - 1) / (mean @ mean))
    p_value = float(special.ndtr(-t))
    is_overdispersed, is_poisson = p_value < 0.05, subject.model.spec.family == "poisson"
    test = f"Cameron–Trivedi t = {t:.2f}, {p_in_words(p_value)}"
    if not is_overdispersed:
        conclusion = f"There is no evidence of overdispersion ({test})."
        if subject.model.fit.pearson > 1.2 * subject.model.fit.df_residual:
            conclusion += " Pearson's ratio is high, but a few claims on very short policies can cause that alone."
    else:
        conclusion = f"The counts vary more than Poisson allows ({test}). "
        conclusion += (
            "The relativities stand. Stability → Robust errors shows whether their intervals need widening."
            if is_poisson
            else "This model's intervals allow for it."
        )
    verdict = {
        heading("overdispersed", "Overdispersed", "text"): is_overdispersed,
        heading("cameron_trivedi_t", "Cameron–Trivedi t", "money"): t,
        heading("p_value", "One-sided p-value", "p_value"): p_value,
    }
    refits: dict[FamilyName, str] = {
        "quasi_poisson": "Refit as quasi-Poisson",
        "negative_binomial": "Refit as negative binomial",
    }
    actions = [
        Action(label=label, edit={"kind": "change", "changes": {"family": family}})
        for family, label in refits.items()
        if family != subject.model.spec.family and subject.model.spec.link_name in FAMILIES[family].links
    ]
    return result_of(conclusion, verdict | figures, {"variance": table}, actions=actions)


def _alpha_verdict(subject: ModelOnData, _: _Residuals, figures: dict[Heading, object], table: Table) -> Result:
    model, observations = subject.model, subject.observations
    poisson = Distribution("negative_binomial", "log", 0.0)
    without = estimate(observations, poisson, model.terms, model.fitted_coefficients, for_deviance_only=True)
    gain = log_likelihood(observations, model.distribution, model.fit.deviance)
    gain -= log_likelihood(observations, poisson, without.optimum.deviance)
    ratio = max(2 * gain, 0.0) if model.fit.alpha else 0.0
    # Zero is the edge of alpha's range, which halves the p-value.
    p_value = float(special.chdtrc(1, ratio) / 2)
    test = f"alpha {show(model.fit.alpha)}, likelihood ratio {ratio:,.1f}, {p_in_words(p_value)}"
    conclusion = f"The negative binomial fits {'better' if p_value < 0.05 else 'no better'} than Poisson ({test})."
    verdict = {
        heading("overdispersed", "Overdispersed", "text"): p_value < 0.05,
        heading("alpha", "Alpha"): model.fit.alpha,
        heading("likelihood_ratio", "Likelihood ratio", "money"): ratio,
        heading("p_value", "p-value", "p_value"): p_value,
    }
    return result_of(conclusion, verdict | figures, {"variance": table})


def _power_verdict(subject: ModelOnData, _: _Residuals, figures: dict[Heading, object], table: Table) -> Result:
    model = subject.model
    power = model.distribution.build().variance.power
    slope, lower, upper = _variance_power(np.array(table.values("mean")), np.array(table.values("variance")))
    suits = None if np.isnan(slope) else bool(lower <= power <= upper)
    conclusion = f"The dispersion is {show(model.fit.dispersion)}. "
    found = f"variance grows as the mean to the power {slope:.2f} (95% interval {lower:.2f} to {upper:.2f})"
    if suits is None:
        conclusion += "The model has too few distinct rates to tell how variance grows with the mean."
    elif suits:
        conclusion += f"The data agree with the model's variance power of {power:.3g}: {found}."
    else:
        conclusion += f"The model's variance power of {power:.3g} is in doubt: {found}. "
        conclusion += "That affects the intervals more than the relativities."
    verdict = {
        heading("power_suits", "Variance power suits", "text"): suits,
        heading("power", "Model's power", "money"): power,
        heading("observed_power", "Observed power", "money"): slope,
        heading("observed_power_lower", "Lower 95%", "money", shown=False): lower,
        heading("observed_power_upper", "Upper 95%", "money", shown=False): upper,
    }
    return result_of(conclusion, verdict | figures, {"variance": table})


def _variance_power(mean: Floats, variance: Floats) -> tuple[float, float, float]:
    """The slope of log variance on log mean across the bins, with its 95% interval."""
    x, y = np.log(mean[variance > 0]), np.log(variance[variance > 0])
    if len(x) < 4:
        return np.nan, np.nan, np.nan
    (slope, _), covariance = np.polyfit(x, y, 1, cov=True)
    margin = special.stdtrit(len(x) - 2, 0.975) * np.sqrt(covariance[0, 0])
    return slope, slope - margin, slope + margin


def _variance_by_mean(subject: ModelOnData, residuals: _Residuals, expected: Floats, is_count: bool) -> Table:
    # Bins hold equal expected claims, so that each variance is about as well measured as the next.
    measure = np.ones_like(expected) if subject.model.distribution.family.response_range == "positive" else expected
    ranking = Ranking.by(residuals.mean, measure)
    middles = (ranking.exposure_share[1:] + ranking.exposure_share[:-1]) / 2
    _, bin_of_pool = np.unique((middles * _BINS).astype(int), return_inverse=True)
    bins = bin_of_pool[ranking.pool_of_row]
    rows = np.bincount(bins)
    assumed = np.bincount(bins, residuals.variance) / rows * subject.model.fit.dispersion
    variance = np.bincount(bins, residuals.squares) / rows
    return table_of_columns(
        "Variance against mean",
        {
            heading("mean", "Expected claims" if is_count else "Fitted rate"): np.bincount(bins, residuals.mean) / rows,
            heading("rows", "Rows", "count"): rows,
            heading("variance", "Observed variance"): variance,
            heading("model_variance", "Model's variance"): assumed,
            heading("ratio", "Observed ÷ model", "ratio"): variance / np.where(assumed > 0, assumed, np.nan),
        },
        "Rows in bins by their fitted mean." + ("" if is_count else " Variances are for one unit of exposure."),
    )


def draw(result: Result) -> list[Chart]:
    table = result.tables["variance"]
    x = table.values("mean")
    traces = [
        line("Model's variance", x, table.values("model_variance"), ACCENT, mode="lines"),
        points("Observed variance", x, table.values("variance"), OBSERVED),
    ]
    return [
        chart(
            table.title, traces, axis(table.label_of("mean"), hoverformat=",.4~r"), axis("Variance", rangemode="tozero")
        )
    ]


OVERDISPERSION = Analysis(
    "overdispersion",
    "Overdispersion",
    NoOptions,
    overdispersion,
    draw,
    applies=lambda subject: subject.model.spec.family not in ("binomial", "gaussian", "lognormal"),
    needs="It is for families whose variance grows with the mean.",
)

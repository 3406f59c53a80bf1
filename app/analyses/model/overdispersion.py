"""Whether the data vary as much as the family assumes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.model.subject import ModelOnData
from app.charts.chart import ACCENT, OBSERVED, Chart, axis, chart, line, points
from app.data.columns import Floats
from app.glm.predict import fitted_means
from app.result import Action, Heading, Result, Table, heading, result_of, show, table_of_columns
from app.stats.ranking import Ranking

_BINS = 20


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
    rate = fitted_means(model, observations)
    inside = rate > 0
    observed, rate, weight = observations.rate[inside], rate[inside], observations.weight[inside]
    is_count, variance = model.spec.family in ("poisson", "quasi_poisson"), model.distribution.build().variance
    if is_count:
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
    return (_count_verdict if is_count else _power_verdict)(subject, residuals, figures, table)


def _count_verdict(subject: ModelOnData, residuals: _Residuals, figures: dict[Heading, object], table: Table) -> Result:
    mean = residuals.mean
    excess = (residuals.squares - residuals.response) / mean
    alpha = excess @ mean / (mean @ mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = alpha / np.sqrt(np.sum((excess - alpha * mean) ** 2) / (len(mean) - 1) / (mean @ mean))
    p_value = float(special.ndtr(-t))
    is_overdispersed, is_poisson = p_value < 0.05, subject.model.spec.family == "poisson"
    test = f"Cameron–Trivedi t = {t:.2f}, p {'' if p_value < 1e-4 else '= '}{show(p_value, 'p_value')}"
    if not is_overdispersed:
        conclusion = f"There is no evidence of overdispersion ({test})."
        if subject.model.fit.pearson > 1.2 * subject.model.fit.df_residual:
            conclusion += " Pearson's ratio is high, but a few claims on very short policies can cause that alone."
    else:
        conclusion = f"The counts vary more than Poisson allows ({test}). "
        conclusion += (
            "The relativities stand, but their intervals are too narrow."
            if is_poisson
            else "This model's intervals allow for it."
        )
    verdict = {
        heading("overdispersed", "Overdispersed", "text"): is_overdispersed,
        heading("cameron_trivedi_t", "Cameron–Trivedi t", "money"): t,
        heading("p_value", "One-sided p-value", "p_value"): p_value,
    }
    actions = [Action(label="Refit as quasi-Poisson", edit={"kind": "change", "changes": {"family": "quasi_poisson"}})]
    return result_of(conclusion, verdict | figures, {"variance": table}, actions=actions * is_poisson)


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
    measure = np.ones_like(expected) if subject.model.spec.family == "gamma" else expected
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


OVERDISPERSION = Analysis("overdispersion", "Overdispersion", NoOptions, overdispersion, draw)

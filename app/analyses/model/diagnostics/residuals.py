"""Residuals in bins and against the normal distribution: a few hundred points for any number of rows."""

from typing import Any

import numpy as np
from pydantic import Field
lazy from scipy import special

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.model.subject import ModelOnData
from app.charts.chart import MUTED, Chart, axis, chart, error_bars, interval, level_axis, level_line, line, points
from app.data.columns import Flags, Floats
from app.errors import InvalidInput, counted
from app.frozen import Frozen
from app.glm.residuals import ResidualKind, RowDiagnostics
from app.result import Heading, Notice, Result, Table, heading, p_in_words, result_of, show, table_of_columns
from app.stats.display_levels import display_levels
from app.stats.total_intervals import normal_limits
from app.stats.totals import Grouping

_BINS, _LEAST_ROWS_PER_BIN, _QQ_POINTS = 20, 10, 200
_FITTED_RATE = "Fitted rate"
_NAMES: dict[ResidualKind, str] = {
    "quantile": "Randomised quantile",
    "deviance": "Deviance",
    "pearson": "Pearson",
    "standardised": "Standardised deviance",
}


class Options(Frozen):
    kind: ResidualKind = Field(default="quantile", title="Residual")
    column: str | None = chosen_from("columns", "Against", empty=_FITTED_RATE)
    seed: int = Field(default=1, ge=0, lt=2**32, title="Seed")


def residuals(subject: ModelOnData, options: Options) -> Result:
    """The fitted rows' residuals, binned against the fitted rate or any column, and a normal Q-Q plot."""
    model, kind, notices = subject.model, options.kind, []
    if options.column:
        subject.dataset.require(options.column, "column")
    rows = RowDiagnostics(model, subject.observations)
    if (values := rows.residuals(kind, options.seed)) is None:
        kind, values = "pearson", rows.pearson()
        message = "Quantile residuals need whole numbers of claims and trials. These are Pearson residuals."
        notices.append(Notice(code="counts_not_whole", message=message))
    known = np.isfinite(values)
    if known.sum() < 2:
        raise InvalidInput("The model fits the rows exactly, so it has no residuals.", "Drop a term.")
    if exact := int((~known).sum()):
        message = f"Left out: {counted(exact, 'row')} that the model fits exactly, as in a level with no claims."
        notices.append(Notice(code="exact_rows", message=message))
    values, against = values[known], options.column or "the fitted rate"
    bins, pattern = _binned(values, _levels(subject, options.column, known), options.column or _FITTED_RATE)
    ordered = np.sort(values) / np.sqrt(model.fit.dispersion if kind in ("deviance", "pearson") else 1)
    is_normal = kind == "quantile" or model.distribution.family.response_range == "any"
    normality, far = _normality_p_value(ordered) if is_normal else np.nan, np.mean(np.abs(ordered) > 3)
    if not is_normal and kind != "pearson" and model.distribution.family.response_range != "positive":
        pattern = np.nan
        conclusion = f"{_NAMES[kind]} residuals drift with the fitted rate when claims are few, even in a right model."
    elif np.isnan(pattern):
        conclusion = f"There are too few bins to show a pattern against {against}."
    else:
        found = "a pattern" if pattern < 0.05 else "no pattern"
        conclusion = f"The residuals show {found} against {against} ({p_in_words(pattern)})."
    if is_normal:
        conclusion += (
            f" Their distribution {'departs from' if normality < 0.05 else 'agrees with'} the "
            f"{model.distribution.family.title} family's ({p_in_words(normality)}): {far:.2%} lie beyond ±3, "
            "where 0.27% should."
        )
    else:
        conclusion += " This kind need not be normal, so judge the family by quantile residuals."
    figures = {
        heading("kind", "Residual", "text"): _NAMES[kind],
        heading("mean", "Mean", "ratio"): values.mean(),
        heading("standard_deviation", "Standard deviation", "ratio"): values.std(ddof=1),
        heading("beyond_three", "Beyond ±3", "percent", shown=False): far,
        heading("pattern_p_value", "p-value of a pattern", "p_value"): pattern,
        heading("normality_p_value", "p-value of the shape", "p_value"): normality,
    }
    return result_of(conclusion, figures, {"bins": bins, "qq": _quantiles(ordered)}, notices)


def _levels(subject: ModelOnData, column: str | None, known: Flags) -> Grouping:
    if column:
        return display_levels(subject.observations.data.where(known), column, np.ones(known.sum()), most_text=50)
    # In single precision, rates that differ only by rounding stay in one bin.
    rate = subject.judged("training").scored.rate[known].astype(np.float32)
    count = int(np.clip(len(rate) // _LEAST_ROWS_PER_BIN, 1, _BINS))
    tops = np.unique(np.sort(rate)[np.arange(1, count + 1) * len(rate) // count - 1])
    codes = np.searchsorted(tops, rate).astype(np.uint8)
    means = np.bincount(codes, rate) / np.bincount(codes)
    labels = [show(float(mean)) for mean in means]
    return Grouping(codes, np.arange(len(tops)), labels if len(set(labels)) == len(tops) else list(map(str, means)))


@np.errstate(divide="ignore", invalid="ignore")
def _binned(values: Floats, levels: Grouping, title: str) -> tuple[Table, float]:
    """With the p-value of a difference between the bins' means, by analysis of variance."""
    rows, totals = levels.totals(np.ones_like(values), values)
    mean = totals / rows
    squares = np.maximum(levels.total(values**2) - totals * mean, 0)
    between, within = len(rows) - 1, len(values) - len(rows)
    variance = squares.sum() / within
    p_value = special.fdtrc(between, within, rows @ (mean - values.mean()) ** 2 / between / variance)
    lower, upper = normal_limits(mean, variance / rows)
    columns: dict[Heading, Any] = {
        heading("level", title, "text"): levels.labels,
        heading("rows", "Rows", "count"): rows.astype(int),
        heading("mean", "Mean residual", "ratio"): mean,
        heading("lower", "Lower 95%", "ratio"): lower,
        heading("upper", "Upper 95%", "ratio"): upper,
        heading("standard_deviation", "Standard deviation", "ratio"): np.sqrt(squares / (rows - 1)),
    }
    note = "On the rows that the model was fitted on. Intervals use the spread within all bins."
    return table_of_columns("Residuals in bins", columns, note).folded(), float(p_value)


def _normality_p_value(ordered: Floats) -> float:
    """Kolmogorov and Smirnov's, which is cautious where parameters are estimated."""
    count = len(ordered)
    gap = np.abs(special.ndtr(ordered) - (np.arange(count) + 0.5) / count).max() + 0.5 / count
    return float(special.kolmogorov(np.sqrt(count) * gap))


def _quantiles(ordered: Floats) -> Table:
    count = len(ordered)
    # Ranks are spaced evenly along the normal axis, so that the tails are shown row by row.
    shares = special.ndtr(np.linspace(1, -1, _QQ_POINTS) * special.ndtri(0.5 / count))
    rank = np.unique(np.ceil(shares * count).astype(int))
    lower, upper = (special.ndtri(special.betaincinv(rank, count + 1 - rank, share)) for share in (0.025, 0.975))
    columns: dict[Heading, Any] = {
        heading("rank", "Rank", "count"): rank,
        heading("normal", "Normal quantile", "ratio"): special.ndtri((rank - 0.5) / count),
        heading("residual", "Residual", "ratio"): ordered[rank - 1],
        heading("lower", "Lower 95%", "ratio"): lower,
        heading("upper", "Upper 95%", "ratio"): upper,
    }
    note = "Residuals are scaled to a dispersion of 1; quantile residuals may stop at ±8. The band is pointwise."
    return table_of_columns("Normal Q-Q plot", columns, note).folded()


def draw(result: Result) -> list[Chart]:
    bins, qq = result.tables["bins"], result.tables["qq"]
    x, mean, normal = bins.values("level"), bins.values("mean"), qq.values("normal")
    across = level_axis(bins.label_of("level"), x) | ({"nticks": 6} if bins.label_of("level") == _FITTED_RATE else {})
    means = points("Mean, 95% interval", x, mean, error_y=error_bars(mean, bins.values("lower"), bins.values("upper")))
    spread = points("Standard deviation", x, bins.values("standard_deviation"))
    quantiles = [
        *interval(normal, qq.values("lower"), qq.values("upper"), "95% band"),
        line("Normal", normal, normal, MUTED, dash="dot", mode="lines", hoverinfo="skip"),
        points("Residuals", normal, qq.values("residual")),
    ]
    return [
        chart("Mean residual", [means], across, axis("Mean, 95% interval"), is_wide=False, shapes=[level_line(0)]),
        chart("Spread of residuals", [spread], across, axis("Standard deviation", rangemode="tozero"), is_wide=False),
        chart(qq.title, quantiles, axis("Normal quantile", hoverformat=".2f"), axis("Residual")),
    ]


RESIDUALS = Analysis("residuals", "Residuals", Options, residuals, draw, group="Diagnostics")

"""How well a binomial model tells events from the rest. A grouped row counts as its trials."""

from typing import Any

import numpy as np
from pydantic import Field

from app.analyses.analysis import Analysis
from app.analyses.model.diagnostics.experience import Experience
from app.analyses.model.subject import ROWS_OPTION, ModelOnData
from app.charts.chart import MUTED, Chart, Trace, axis, chart, error_bars, line, points
from app.data.dataset import Part
from app.errors import InvalidInput
from app.frozen import Frozen
from app.result import Heading, Result, Table, heading, result_of, table_of_columns
from app.stats.ranking import Ranking
from app.stats.scored import Scored

_CURVE_POINTS, _BINS = 200, 10


class Options(Frozen):
    rows: Part | None = ROWS_OPTION
    threshold: float | None = Field(
        default=None,
        ge=0,
        le=1,
        title="Threshold",
        description="Rows with at least this probability are flagged. The event rate of the fit unless given.",
    )


def classification(subject: ModelOnData, options: Options) -> Result:
    """The ROC curve and its area, calibration, gains, and the confusion matrix at a threshold."""
    judged, fit = subject.judged(options.rows), subject.model.fit
    scored = judged.scored
    events, trials = scored.actual.sum(), scored.exposure.sum()
    if not judged.observations.has_estimate(trials, events):
        raise InvalidInput(f"Every outcome is the same on {judged.label}.", "Choose other rows.", field="rows")
    ranking = Ranking.by(-scored.rate, scored.exposure)
    others = scored.exposure - scored.actual
    auc = np.trapezoid(ranking.running_total(scored.actual) / events, ranking.running_total(others) / others.sum())
    caught = ranking.lorenz(scored.actual, _CURVE_POINTS)
    curves = {
        heading("flagged", "Share flagged", "percent"): np.linspace(0, 1, _CURVE_POINTS + 1),
        heading("sensitivity", "Share of events", "percent"): caught,
        heading("false_positive_rate", "Share of non-events", "percent"): ranking.lorenz(others, _CURVE_POINTS),
    }
    threshold = fit.response / fit.exposure if options.threshold is None else options.threshold
    confusion, rates = _confusion(scored, threshold)
    calibration = _calibration(subject, scored, ranking)
    conclusion = (
        f"On {judged.label}, an event is ranked above a non-event {auc:.1%} of the time, where chance gives 50%. "
        f"The likeliest tenth holds {caught[_CURVE_POINTS // 10]:.1%} of the events. "
        f"The predicted probability is within chance of the actual in {calibration.values('outside').count(False)} "
        f"of {_BINS} bins."
    )
    figures = {heading("auc", "AUC", "ratio"): auc, **rates, heading("rows", "Judged on", "text"): judged.label}
    gains = table_of_columns("ROC and gains", curves, "Likeliest first. Tied rows are shared out pro rata.").folded()
    tables = {"confusion": confusion, "calibration": calibration, "curves": gains}
    return result_of(conclusion, figures, tables, judged.notices)


@np.errstate(divide="ignore", invalid="ignore")
def _confusion(scored: Scored, threshold: float) -> tuple[Table, dict[Heading, object]]:
    # A probability that equals the threshold but for rounding is flagged.
    is_passed = scored.rate < threshold * (1 - 1e-9)
    hits, misses = events = np.bincount(is_passed, scored.actual, 2)
    alarms, passes = others = np.bincount(is_passed, scored.exposure - scored.actual, 2)
    columns: dict[Heading, Any] = {
        heading("predicted", "Predicted", "text"): ["Event", "No event"],
        heading("events", "Actual events", "amount"): events,
        heading("non_events", "Actual non-events", "amount"): others,
    }
    return table_of_columns(
        "Confusion matrix", columns, f"An event is predicted from a probability of {threshold:.4g}."
    ), {
        heading("threshold", "Threshold", "ratio"): threshold,
        heading("sensitivity", "Sensitivity", "percent"): hits / (hits + misses),
        heading("specificity", "Specificity", "percent"): passes / (passes + alarms),
        heading("precision", "Precision", "percent"): hits / (hits + alarms),
        heading("f1", "F1", "ratio"): 2 * hits / (2 * hits + alarms + misses),
    }


def _calibration(subject: ModelOnData, scored: Scored, ranking: Ranking) -> Table:
    by_row = (scored.exposure, scored.actual, scored.expected, scored.expected * (1 - scored.rate))
    bins = Experience(subject.model, *(ranking.bin_totals(values, _BINS)[::-1] for values in by_row))
    lower, upper = bins.limits()
    columns: dict[Heading, Any] = {
        heading("bin", "Bin", "count"): range(1, _BINS + 1),
        heading("exposure", subject.volume_name, "amount"): bins.exposure,
        heading("predicted", "Predicted", "percent"): bins.expected / bins.exposure,
        heading("actual", "Actual", "percent"): bins.actual / bins.exposure,
        heading("lower", "Lower 95%", "percent"): lower / bins.exposure,
        heading("upper", "Upper 95%", "percent"): upper / bins.exposure,
        heading("outside", "Beyond chance", "text"): bins.is_outside(),
    }
    return table_of_columns("Calibration", columns, "Bins hold equal numbers of trials, by predicted probability.")


def draw(result: Result) -> list[Chart]:
    curves, bins, summary = result.tables["curves"], result.tables["calibration"], result.summary
    caught, predicted, actual = curves.values("sensitivity"), bins.values("predicted"), bins.values("actual")

    def against_diagonal(title: str, x: str, y: str, diagonal: str, ends: list[float], *traces: Trace) -> Chart:
        reference = line(diagonal, ends, ends, MUTED, dash="dot", mode="lines", hoverinfo="skip")
        axes = (axis(each, tickformat=".0%", hoverformat=".1%") for each in (x, y))
        return chart(title, [reference, *traces], *axes, is_wide=False)

    roc = line("Model", curves.values("false_positive_rate"), caught)
    chosen = points("Threshold", [1 - float(summary["specificity"] or 0)], [summary["sensitivity"]], MUTED)
    bars = error_bars(actual, bins.values("lower"), bins.values("upper"))
    observed = points("Actual, 95% interval", predicted, actual, error_y=bars)
    gains, ends = line("Model", curves.values("flagged"), caught), [min(predicted), max(predicted)]
    return [
        against_diagonal("ROC curve", "1 − specificity", "Sensitivity", "Chance", [0, 1], roc, chosen),
        against_diagonal("Calibration", "Predicted probability", "Actual rate", "As predicted", ends, observed),
        against_diagonal("Gains", "Share flagged, likeliest first", "Share of events", "Chance", [0, 1], gains),
    ]


CLASSIFICATION = Analysis(
    "classification",
    "Classification",
    Options,
    classification,
    draw,
    applies=lambda subject: subject.model.spec.family == "binomial",
    needs="It is for binomial models.",
)

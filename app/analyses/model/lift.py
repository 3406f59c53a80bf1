"""How well the model sorts good risks from bad."""

import numpy as np
from pydantic import Field

from app.analyses.analysis import Analysis
from app.analyses.model.subject import ROWS_OPTION, ModelOnData
from app.charts.chart import ACCENT, MUTED, OBSERVED, Chart, axis, chart, line
from app.data.dataset import Part
from app.frozen import Frozen
from app.result import Result, heading, result_of, show, table_of_columns
from app.stats.ranking import Ranking

_LORENZ_POINTS = 100


class Options(Frozen):
    rows: Part | None = ROWS_OPTION
    bins: int = Field(default=10, ge=2, le=100, title="Bins")


def lift(subject: ModelOnData, options: Options) -> Result:
    """Actual and predicted rates in bins of equal exposure, sorted by predicted rate; the Lorenz curve and Gini."""
    judged = subject.judged(options.rows)
    scored, bins = judged.scored, options.bins
    ranking = Ranking.by(scored.rate, scored.exposure)
    exposure = np.full(bins, scored.exposure.sum() / bins)
    actual, predicted = (ranking.bin_totals(totals, bins) / exposure for totals in (scored.actual, scored.expected))
    gini, balance = ranking.gini(scored.actual), scored.actual.sum() / scored.expected.sum()
    tables = {
        "lift": table_of_columns(
            "Lift",
            {
                heading("bin", "Bin", "count"): range(1, bins + 1),
                heading("exposure", subject.volume_name, "amount"): exposure,
                heading("actual", "Actual"): actual,
                heading("predicted", "Predicted"): predicted,
                heading("actual_over_expected", "Actual ÷ expected", "ratio"): actual / predicted,
            },
            f"Rates are {subject.rate_name}. Rows with the same predicted rate are shared between bins pro rata.",
        ),
        "lorenz": table_of_columns(
            "Lorenz curve",
            {
                heading("exposure_share", "Share of exposure", "percent"): np.linspace(0, 1, _LORENZ_POINTS + 1),
                heading("response_share", "Share of response", "percent"): ranking.lorenz(
                    scored.actual, _LORENZ_POINTS
                ),
            },
            "Gini is one minus twice the area under this curve.",
        ).folded(),
    }
    conclusion = (
        f"On {judged.label}, the bin priced highest has an actual rate of {show(actual[-1])} against "
        f"{show(actual[0])} for the lowest. The model predicts {show(predicted[-1])} against {show(predicted[0])}."
    )
    figures = {
        heading("gini", "Gini", "ratio"): gini,
        heading("actual_over_expected", "Actual ÷ expected", "ratio"): balance,
        heading("rows", "Judged on", "text"): judged.label,
    }
    return result_of(conclusion, figures, tables, judged.notices)


def draw(result: Result) -> list[Chart]:
    bins, lorenz = result.tables["lift"], result.tables["lorenz"]
    x = bins.values("bin")
    rates = [line("Actual", x, bins.values("actual"), OBSERVED), line("Predicted", x, bins.values("predicted"), ACCENT)]
    curves = [
        line("No sorting", [0, 1], [0, 1], MUTED, dash="dot", mode="lines", hoverinfo="skip"),
        line("Model", lorenz.values("exposure_share"), lorenz.values("response_share")),
    ]
    share = {"tickformat": ".0%", "hoverformat": ".1%"}
    return [
        chart(
            "Lift",
            rates,
            axis("Bins of equal exposure, by predicted rate", dtick=max(1, len(x) // 10), showgrid=False),
            axis("Rate", rangemode="tozero"),
            is_wide=False,
        ),
        chart(
            "Lorenz curve",
            curves,
            axis("Share of exposure, lowest predicted rate first", **share),
            axis("Share of the response", **share),
            is_wide=False,
        ),
    ]


LIFT = Analysis("lift", "Lift", Options, lift, draw)

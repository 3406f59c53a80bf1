"""Experience by the levels of one column."""

import numpy as np
from pydantic import Field

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.dataset.experience import (
    ENOUGH_CLAIMS,
    MEASURES,
    Experience,
    Measure,
    pooling_notices,
    roles_to_set,
)
from app.analyses.dataset.subject import Book
from app.charts.chart import Chart, axis, bars, chart, level_axis
from app.charts.observed_rates import observed_rate_chart, readable_levels
from app.data.columns import Flags
from app.frozen import Frozen
from app.result import Notice, Result, heading, result_of, show, table_of_columns
from app.stats.display_levels import display_levels
from app.stats.rate_intervals import Rates

_MOST_TEXT_LEVELS, _MANY_LEVELS = 1000, 30


class Options(Frozen):
    column: str | None = chosen_from("columns", "Column", "The first rating factor unless given.")
    bands: int = Field(default=20, ge=2, le=100, title="Bands", description="About how many, for a number or a date.")


def one_way(book: Book, options: Options) -> Result:
    """Exposure, frequency, severity, pure premium and loss ratio by the levels of a column, with 95% intervals."""
    column = book.chosen("columns", options.column, "column")
    experience = Experience(book.unsealed, book.roles)
    # An outcome's rates by its own levels would only repeat those levels.
    measures = [] if column in (book.roles.claim_count, book.roles.claim_amount) else experience.measures
    levels = display_levels(experience.data, column, experience.exposure, options.bands, most_text=_MOST_TEXT_LEVELS)
    rates = {measure: experience.rates(measure, levels) for measure in measures}
    names = {heading("level", column, "text"): levels.labels}
    limits = {
        heading(f"{measure.name}_{side}", f"{measure.label}, {side}", measure.style): getattr(each, side)
        for measure, each in rates.items()
        for side in ("lower", "upper")
    }
    tables = {
        "levels": table_of_columns(
            "Experience",
            {**names, **experience.totals(levels), **{measure.heading: each.rate for measure, each in rates.items()}},
            "These are raw rates: they include the effect of every factor that goes with this one.",
        )
    }
    if measures:
        method = "Gamma intervals from the scatter of each level's rows. The upper limit allows for one more claim."
        tables["intervals"] = table_of_columns("95% intervals", {**names, **limits}, method).folded()
        is_credible = levels.total(experience.claims) >= ENOUGH_CLAIMS
        conclusion = _range_in_words(measures[0], column, levels.labels, rates[measures[0]], is_credible)
    else:
        share = levels.total(experience.exposure) / experience.exposure.sum()
        volume = "exposure" if book.roles.exposure else "rows"
        conclusion = f"The largest level of {column} is {levels.labels[share.argmax()]}: {share.max():.1%} of {volume}."
    notices = pooling_notices(column, levels, experience.exposure) + experience.notices(measures, book.dataset)
    if advice := roles_to_set(MEASURES, book.roles):
        notices.append(Notice(code="role_needed", message=advice))
    figures = {
        heading("column", "Column", "text", shown=False): column,
        heading("is_ordered", "In order", "text", shown=False): book.dataset.types[column] != "text",
        **{heading(each.name, f"Overall {each.label.lower()}", each.style): experience.overall(each) for each in rates},
    }
    return result_of(conclusion, figures, tables, notices)


def _range_in_words(measure: Measure, column: str, labels: list[str], rates: Rates, is_credible: Flags) -> str:
    credible = np.flatnonzero(is_credible & np.isfinite(rates.rate))
    if len(credible) < 2:
        return f"Fewer than two levels of {column} have {ENOUGH_CLAIMS} claims, so there is little to compare."
    low, high = credible[np.argsort(rates.rate[credible], kind="stable")[[0, -1]]]
    among = f", among levels with {ENOUGH_CLAIMS} claims or more" * (len(credible) < len(labels))
    caution = " Their intervals overlap, so the gap may be chance." * bool(rates.upper[low] >= rates.lower[high])
    if not caution and len(credible) > _MANY_LEVELS:
        caution = f" Among {len(credible):,} levels, the extremes owe something to chance."
    return (
        f"{measure.label} runs from {show(rates.rate[low], measure.style)} where {column} is {labels[low]} to "
        f"{show(rates.rate[high], measure.style)} where it is {labels[high]}{among}.{caution}"
    )


def draw(result: Result) -> list[Chart]:
    table, is_ordered = result.tables["levels"], bool(result.summary["is_ordered"])
    if "intervals" not in result.tables:
        table, title = readable_levels(table, is_ordered=is_ordered)
        x = table.values("level")
        return [
            chart(each.label, [bars(each.label, x, table.values(each.name))], level_axis(title, x), axis(each.label))
            for each in table.columns
            if each.name in ("exposure", "claim_amount")
        ]
    rows = [row | limits for row, limits in zip(table.rows, result.tables["intervals"].rows, strict=True)]
    table = table.model_copy(update={"rows": rows})
    measures = [measure for measure in MEASURES if measure.name in result.summary]
    return [
        observed_rate_chart(
            table,
            measure.heading,
            measure.volume,
            result.summary[measure.name],
            is_ordered=is_ordered,
            is_wide=len(rows) > 30 or (measure is measures[0] and len(measures) % 2 == 1),
        )
        for measure in measures
    ]


ONE_WAY = Analysis("one-way", "One-way", Options, one_way, draw)

"""One measure across the levels of two columns."""

from typing import Any

import numpy as np
from pydantic import Field

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.dataset.experience import ENOUGH_CLAIMS, MEASURES, Experience, pooling_notices, roles_to_set
from app.analyses.dataset.subject import Book
from app.charts.chart import Chart
from app.charts.heat_map import heat_map
from app.errors import InvalidInput, counted, unknown_name
from app.frozen import Frozen
from app.result import Heading, Notice, Result, heading, result_of, show, table_of_columns
from app.stats.display_levels import crossed, display_levels

_MOST_TEXT_LEVELS = 30


class Options(Frozen):
    down: str | None = chosen_from("columns", "Down", "The first rating factor unless given.")
    across: str | None = chosen_from("second_columns", "Across", "The second rating factor unless given.")
    measure: str | None = chosen_from(
        "measures", "Measure", "frequency, severity, pure_premium, loss_ratio or exposure."
    )
    bands: int = Field(default=8, ge=2, le=30, title="Bands", description="About how many, for a number or a date.")


def two_way(book: Book, options: Options) -> Result:
    """A rate, or the exposure, for each pair of levels of two columns."""
    columns = book.chosen("columns", options.down, "down"), book.chosen("second_columns", options.across, "across")
    if columns[0] == columns[1]:
        raise InvalidInput(f"'{columns[0]}' is both down and across.", "Choose two different columns.", field="across")
    name = options.measure or next(iter(book.choices("measures")))
    measures = [measure for measure in MEASURES if measure.name == name]
    if not measures and name != "exposure":
        raise unknown_name("measure", name, book.choices("measures"), "measure")
    if advice := roles_to_set(measures, book.roles):
        raise InvalidInput("This measure needs a role that is not set.", advice, field="measure")

    experience = Experience(book.unsealed, book.roles)
    down, across = (
        display_levels(experience.data, column, experience.exposure, options.bands, most_text=_MOST_TEXT_LEVELS)
        for column in columns
    )
    cells = crossed(down, across)
    exposure, claims = cells.totals(experience.exposure, experience.claims)
    table: dict[Heading, Any] = {
        heading("down", columns[0], "text"): np.repeat(down.labels, len(across.labels)),
        heading("across", columns[1], "text"): np.tile(across.labels, len(down.labels)),
        **experience.totals(cells),
    }
    notices = [
        *pooling_notices(columns[0], down, experience.exposure),
        *pooling_notices(columns[1], across, experience.exposure),
        *experience.notices(measures, book.dataset),
    ]
    figures: dict[Heading, Any] = {heading("measure", "Measure", "text", shown=False): name}

    def place(cell: np.intp) -> str:
        first, second = divmod(int(cell), len(across.labels))
        return f"{columns[0]} is {down.labels[first]} and {columns[1]} is {across.labels[second]}"

    if measures:
        (measure,) = measures
        rates = experience.rates(measure, cells)
        # A large cell with few claims is evidence of a low rate, though not of a severity.
        expected = 0 if measure.volume == "claim_count" else exposure * claims.sum() / exposure.sum()
        is_thin = np.maximum(claims, expected) < ENOUGH_CLAIMS
        table |= {
            measure.heading: rates.rate,
            heading("lower", "95% lower", measure.style): rates.lower,
            heading("upper", "95% upper", measure.style): rates.upper,
            heading("is_thin", "Thin", "text"): is_thin,
        }
        figures[heading("overall", "Overall", measure.style, shown=False)] = overall = experience.overall(measure)
        solid = np.where(is_thin, np.nan, rates.rate)
        conclusion = f"No cell has {ENOUGH_CLAIMS} claims to go on. Choose fewer bands, or columns with fewer levels."
        if np.isfinite(solid).any():
            high, low = np.nanargmax(solid), np.nanargmin(solid)
            conclusion = (
                f"{measure.label} is highest, at {show(solid[high], measure.style)}, where {place(high)}, and lowest, "
                f"at {show(solid[low], measure.style)}, where {place(low)}. "
                f"Overall it is {show(overall, measure.style)}."
            )
            if thin := int((is_thin & np.isfinite(rates.rate)).sum()):
                conclusion += f" That leaves aside {counted(thin, 'cell')} with too few claims, shown without colour."
    else:
        conclusion = (
            f"The largest cell, with {exposure.max() / exposure.sum():.1%} of the exposure, is where "
            f"{place(exposure.argmax())}. Cells with none: {(exposure == 0).sum():,} of {len(exposure):,}."
        )
        if not options.measure:
            notices.append(Notice(code="role_needed", message=roles_to_set(MEASURES, book.roles)))
    return result_of(conclusion, figures, {"cells": table_of_columns("Cells", table).folded()}, notices)


def draw(result: Result) -> list[Chart]:
    cells, measure = result.tables["cells"], str(result.summary["measure"])
    names = [column.name for column in cells.columns]
    overall: Any = result.summary.get("overall")
    return [
        heat_map(
            cells.label_of(measure),
            cells,
            down="down",
            across="across",
            value=measure,
            centre=overall,
            thin="is_thin" if "is_thin" in names else None,
            details=[
                name for name in ("lower", "upper", "exposure", "claim_count") if name in names and name != measure
            ],
        )
    ]


TWO_WAY = Analysis("two-way", "Two-way", Options, two_way, draw)

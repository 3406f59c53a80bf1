"""How the exposure is shared between a factor's levels, year by year."""

import numpy as np

from app.analyses.analysis import Analysis, chosen_from
from app.analyses.dataset.experience import Experience, pooling_notices
from app.analyses.dataset.subject import Book
from app.charts.chart import PALETTE, Chart, axis, bars, chart, level_axis
from app.charts.heat_map import heat_map
from app.data.columns import MISSING
from app.errors import InvalidInput
from app.frozen import Frozen
from app.result import Result, heading, result_of, table_of_columns
from app.stats.display_levels import OTHER, crossed, display_levels

_BANDS, _MOST_TEXT_LEVELS, _MOST_YEARS = 6, 30, 30


class Options(Frozen):
    column: str | None = chosen_from("columns_over_time", "Factor", "The first rating factor unless given.")
    year: str | None = chosen_from("years", "Year from", "A date or a year. The date role unless given.")


def mix(book: Book, options: Options) -> Result:
    """Each level's share of the exposure in each year."""
    if not (options.year or book.year_columns):
        raise InvalidInput(
            "This dataset has no date or year column.",
            "Derive one on the dataset's Prepare tab, or change a column's type to date on its Reading tab.",
            field="year",
        )
    column, year = (
        book.chosen("columns_over_time", options.column, "column"),
        book.chosen("years", options.year, "year"),
    )
    # A split by date would hide the latest year, so test rows count wherever no outcome can show.
    shows_no_outcome = column in book.factors and year in book.year_columns
    experience = Experience(book.dataset if shows_no_outcome else book.unsealed, book.roles)
    levels = display_levels(experience.data, column, experience.exposure, _BANDS, most_text=_MOST_TEXT_LEVELS)
    years = display_levels(experience.data, year, experience.exposure, _MOST_YEARS, by_year=True)
    exposure = crossed(levels, years).total(experience.exposure).reshape(len(levels.labels), -1)
    by_year = exposure.sum(axis=0)
    share = exposure / np.where(by_year > 0, by_year, np.nan)

    # A stub of a year at either end says little about the mix.
    whole = np.flatnonzero((by_year >= by_year.max() / 20) & ~np.isin(years.labels, [MISSING, OTHER]))
    conclusion, moved = f"'{year}' has only one year of any size, so there is no change to show.", None
    if len(whole) > 1:
        first, last = whole[[0, -1]]
        change = share[:, last] - share[:, first]
        most, moved = np.abs(change).argmax(), np.abs(change).sum() / 2
        conclusion = (
            f"From {years.labels[first]} to {years.labels[last]}, {moved:.1%} of the exposure shifted between the "
            f"levels of {column}. {levels.labels[most]} changed most, from {share[most, first]:.1%} to "
            f"{share[most, last]:.1%}."
        )
    table = {
        heading("level", column, "text"): np.repeat(levels.labels, len(years.labels)),
        heading("year", year, "text"): np.tile(years.labels, len(levels.labels)),
        heading("exposure", "Exposure", "amount"): exposure.ravel(),
        heading("share", "Share of the year", "percent"): share.ravel(),
    }
    return result_of(
        conclusion,
        {heading("shifted", "Shifted", "percent", shown=False): moved},
        {"mix": table_of_columns("Mix by year", table, "A row counts wholly in the year of its date.").folded()},
        pooling_notices(column, levels, experience.exposure) + experience.notices([], book.dataset),
    )


def draw(result: Result) -> list[Chart]:
    table = result.tables["mix"]
    levels, years = (list(dict.fromkeys(table.values(name))) for name in ("level", "year"))
    title = f"Share of exposure by {table.label_of('level')}"
    if len(levels) > len(PALETTE):
        return [heat_map(title, table, down="level", across="year", value="share", details=["exposure"])]
    labelled = {"texttemplate": "%{y:.0%}", "textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
    traces = [
        bars(level, years, table.where("level", level).values("share"), colour, **labelled)
        for level, colour in zip(levels, PALETTE, strict=False)
    ]
    share = axis("Share of exposure", tickformat=".0%", hoverformat=".1%", range=[0, 1])
    return [chart(title, traces, level_axis(table.label_of("year"), years), share, barmode="stack", height=440)]


MIX = Analysis("mix", "Mix by year", Options, mix, draw)

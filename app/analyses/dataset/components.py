"""How a dataset's numbers move together."""

from pydantic import Field

from app.analyses.analysis import Analysis
from app.analyses.dataset.subject import Book
from app.charts.chart import OBSERVED, PALETTE, Chart, axis, bars, chart, level_axis, line
from app.data.preparation.components import likely_columns, principal_components
from app.frozen import Frozen
from app.result import Action, Result


class Options(Frozen):
    columns: str = Field(default="", title="Only the columns", description="Between semicolons. Else all numbers.")


def components(book: Book, options: Options) -> Result:
    """Principal components of standardised numeric columns on the training rows: their variances and loadings."""
    named = [name.strip() for name in options.columns.split(";") if name.strip()]
    report = principal_components(book.dataset, book.roles, named or likely_columns(book.dataset, book.roles)).report
    step = Action(label="Set up components as a step", view="prepare?add=components")
    return report.model_copy(update={"actions": [step]})


def draw(result: Result) -> list[Chart]:
    scree, loadings = result.tables["scree"], result.tables["loadings"]
    names, columns = scree.values("component"), loadings.values("column")
    shares = [
        bars("Share", names, scree.values("share")),
        line("Cumulative", names, scree.values("cumulative"), OBSERVED),
    ]
    first = [bars(name, columns, loadings.values(name.lower()), PALETTE[at]) for at, name in enumerate(names[:3])]
    share = axis("Share of variance", tickformat=".0%", hoverformat=".1%")
    return [
        chart("Scree plot", shares, level_axis("", names), share, is_wide=False),
        chart("Loadings of the first components", first, level_axis("", columns), axis("Loading"), is_wide=False),
    ]


COMPONENTS = Analysis("components", "Components", Options, components, draw)

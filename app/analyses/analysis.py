"""An analysis is an options type, a function that gives a Result, and one that draws from that Result alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from app.charts.chart import Chart
from app.errors import NotFound, listed
from app.frozen import Frozen
from app.result import Result


class NoOptions(Frozen):
    """This analysis takes no options."""


@dataclass(frozen=True)
class Analysis[Subject]:
    name: str
    """In URLs."""
    title: str
    options: type[Frozen]
    compute: Callable[[Subject, Any], Result]
    """Its docstring describes the REST route."""
    draw: Callable[[Result], list[Chart]] = lambda _: []
    applies: Callable[[Subject], bool] = lambda _: True
    needs: str = ""
    """What it applies to, as a sentence, for when it does not."""
    group: str | None = None
    """Analyses of one group share a tab."""
    reads_rows: bool = True
    """One that does not is never kept waiting for memory."""


def chosen_from(source: str, title: str, description: str = "", *, empty: str | None = None) -> Any:
    """An option that a page offers as a list: the subject's `choices(source)`. `empty` names the choice of none."""
    extra: dict[str, Any] = {"x-choices": source, "x-empty": empty}
    return Field(default=None, title=title, description=description or None, json_schema_extra=extra)


def find[Subject](catalogue: Sequence[Analysis[Subject]], name: str) -> Analysis[Subject]:
    for analysis in catalogue:
        if analysis.name == name:
            return analysis
    raise NotFound(f"There is no analysis '{name}'.", f"Choose from: {listed((a.name for a in catalogue), 30)}.")

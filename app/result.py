"""A Result is the only source of numbers for a page, a chart, a download or a JSON reply."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from app.frozen import Frozen

Cell = bool | int | float | str | None
Row = dict[str, Cell]
# How a value is shown. It is never rounded in JSON, CSV or Excel.
Style = Literal[
    "text",
    "status",  # a word that a page shows as a tag
    "histogram",  # counts between spaces, which a page draws
    "exact",  # a value from the data
    "count",
    "amount",  # exposure or a total
    "money",
    "number",  # four significant figures, with one number of decimals down a column
    "varied",  # likewise, but each cell on its own
    "ratio",
    "percent",
    "change",
    "p_value",
]


class Notice(Frozen):
    code: str
    message: str


class Heading(Frozen):
    """The name, label and style of a table's column or of a summary figure."""

    name: str
    label: str
    style: Style = "number"
    shown: bool = True
    """False for a value that only programs and charts need."""


class Action(Frozen):
    """A next step: an `edit`, which is a body for the subject's `/edits` route, or a `view` to look at."""

    label: str
    edit: dict[str, Any] | None = None
    view: str | None = None
    """An analysis of the same subject with its query, such as `lift?rows=test`."""


class Table(Frozen):
    title: str
    columns: list[Heading]
    rows: list[Row]
    note: str = ""
    row_actions: list[list[Action]] = []  # noqa: RUF012  pydantic copies defaults
    """Empty, or a list for each row."""
    is_detail: bool = False
    """True for the long table behind a chart, which a page keeps folded."""

    def with_actions(self, row_actions: list[list[Action]]) -> Table:
        return self.model_copy(update={"row_actions": row_actions})

    def folded(self) -> Table:
        return self.model_copy(update={"is_detail": True})

    def values(self, name: str) -> list[Any]:
        return [row[name] for row in self.rows]

    def label_of(self, name: str) -> str:
        return next(column.label for column in self.columns if column.name == name)

    def where(self, name: str, value: Cell) -> Table:
        return self.model_copy(update={"rows": [row for row in self.rows if row[name] == value]})


class Result(Frozen):
    conclusion: str = ""
    """What the numbers say, in a sentence or two."""
    summary: Row = Field(default_factory=dict)
    figures: list[Heading] = Field(default_factory=list)
    """Labels and styles for the summary."""
    tables: dict[str, Table] = Field(default_factory=dict)
    notices: list[Notice] = Field(default_factory=list)
    actions: list[Action] = Field(default_factory=list)


def heading(name: str, label: str, style: Style = "number", *, shown: bool = True) -> Heading:
    return Heading(name=name, label=label, style=style, shown=shown)


def notices_of(messages: Mapping[str, object]) -> list[Notice]:
    """By code, each as `condition and message`. Those whose condition fails are left out."""
    return [Notice(code=code, message=str(message)) for code, message in messages.items() if message]


def cell(value: Any) -> Cell:
    """A plain JSON value: NumPy scalars unwrapped, and null where there is no finite number."""
    plain: Cell = value.item() if hasattr(value, "item") else value
    return None if isinstance(plain, float) and not math.isfinite(plain) else plain


def table_of_rows(title: str, columns: Sequence[Heading], rows: Iterable[Mapping[str, Any]], note: str = "") -> Table:
    cells = [{column.name: cell(row.get(column.name)) for column in columns} for row in rows]
    return Table.model_construct(title=title, columns=list(columns), rows=cells, note=note)


def table_of_columns(title: str, columns: Mapping[Heading, Iterable[Any]], note: str = "") -> Table:
    names = [column.name for column in columns]
    rows = (dict(zip(names, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return table_of_rows(title, list(columns), rows, note)


def result_of(
    conclusion: str,
    figures: Mapping[Heading, Any],
    tables: Mapping[str, Table] | None = None,
    notices: Iterable[Notice] = (),
    actions: Iterable[Action] = (),
) -> Result:
    return Result(
        conclusion=conclusion,
        summary={figure.name: cell(value) for figure, value in figures.items()},
        figures=list(figures),
        tables=dict(tables or {}),
        notices=list(notices),
        actions=list(actions),
    )


def show(value: Cell, style: Style = "number") -> str:
    """A value as a reader wants it, on a page, in a terminal or in a sentence."""
    if value is None:
        return "" if style == "text" else "–"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if style == "status":
        return "" if value == "estimated" else str(value).replace("_", " ")
    if isinstance(value, str):
        return value
    if style in ("text", "exact"):
        return f"{value:z.15g}" if value == round(value) else f"{value:z.8g}"
    if style == "p_value":
        return "<0.0001" if value < 1e-4 else f"{value:.4f}"
    if style in ("number", "varied"):
        return _significant(value)
    if style == "amount":
        return f"{value:z,.0f}" if abs(value) >= 1e5 or value == round(value) else f"{value:z,.1f}"
    text = format(value, _FORMATS[style])
    return "0.0%" if text == "+0.0%" else text


def p_in_words(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else "p > 0.5" if p_value > 0.5 else f"p = {p_value:.4f}"


_FORMATS = {"count": "z,.0f", "money": "z,.2f", "ratio": "z,.3f", "percent": "z,.1%", "change": "+z,.1%"}


def _significant(value: float) -> str:
    if value == 0 or not 1e-5 <= abs(value) < 1e15:
        return f"{value:z.4g}"
    return f"{value:,.{max(0, 3 - math.floor(math.log10(abs(value))))}f}"

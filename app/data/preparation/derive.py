"""A new column from an expression."""

from typing import Any, ClassVar, Literal

from app.data.columns import type_of
from app.data.dataset import Dataset
from app.data.preparation.expressions.evaluation import evaluate
from app.data.preparation.expressions.parsing import parse
from app.data.preparation.keys import free_name
from app.data.preparation.rows_shown import frame_as_table
from app.data.preparation.step import NewColumn, NewColumns, OtherTables, Outcome, Stage, Step
from app.errors import counted
from app.result import Notice, result_of

_EXAMPLES = 8


class Derive(Step):
    """Adds a column that is worked out from the others on its row."""

    title: ClassVar[str] = "Derive a column"
    kind: Literal["derive"] = "derive"
    name: NewColumn
    expression: str

    def describe(self) -> str:
        return f"{self.name} = {self.expression}"

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        return {"name": free_name(stage.frame.columns, "derived")}

    def makes_for_scoring(self) -> dict[str, tuple[str, ...]]:
        return {self.name: parse(self.expression).columns()}

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        return {self.name: evaluate(self.expression, data)}

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        column = evaluate(self.expression, stage.data)
        made, reads = stage.with_columns({self.name: column}), list(self.makes_for_scoring()[self.name])
        conclusion = f"{self.name} is a {type_of(column)} column with {counted(column.nunique(), 'distinct value')}"
        if type_of(column) == "number" and column.notna().any():
            conclusion += f", from {column.min():,.8g} to {column.max():,.8g}"
        notices = []
        if (missing := column.isna().to_numpy()).any():
            message = (
                f"It is missing on {counted(int(missing.sum()), 'row')}, such as row {missing.argmax() + 1}: "
                "a value is missing there, or there is no answer, as in dividing by zero."
            )
            notices.append(Notice(code="missing_values", message=message))
        shown = made.frame[[*reads[:_EXAMPLES], self.name]].head(1000).drop_duplicates(self.name).head(_EXAMPLES)
        examples = frame_as_table("Examples", shown)
        return Outcome(made, result_of(f"{conclusion}.", {}, {"examples": examples}, notices))

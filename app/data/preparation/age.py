"""Age in whole years from a date."""

import datetime
import re
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from app.data.dataset import Dataset
from app.data.preparation import calendar
from app.data.preparation.keys import free_name
from app.data.preparation.step import NewColumn, NewColumns, OtherTables, Outcome, Stage, Step
from app.errors import InvalidInput, counted
from app.result import Notice, result_of

_BIRTH = re.compile(r"birth|born|dob|naiss|geb|nacim|nascita", re.I)


class Age(Step):
    """Adds the whole years from one date to another."""

    title: ClassVar[str] = "Age from a date"
    kind: Literal["age"] = "age"
    column: str
    """The date of birth, of first registration or the like."""
    at: str | None = None
    """The column of dates at which age is taken."""
    at_date: datetime.date | None = None
    """Or one date for every row."""
    name: NewColumn = "age"

    def describe(self) -> str:
        return f"{self.name}: whole years from {self.column} to {self.at or self.at_date}"

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        at = stage.roles.date or next(iter(calendar.date_columns(stage, "start")), None)
        dates = [
            name for name in calendar.date_columns(stage) if name not in (at, *calendar.date_columns(stage, "end"))
        ]
        column = next(iter([*filter(_BIRTH.search, dates), *dates]), None)
        return {"column": column, "at": at, "name": free_name(stage.frame.columns, "age")}

    def makes_for_scoring(self) -> dict[str, tuple[str, ...]]:
        return {self.name: (self.column, self.at) if self.at else (self.column,)}

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        if bool(self.at) == bool(self.at_date):
            raise InvalidInput("Age is taken at a column's dates or at a fixed date.", "Give one of them.", field="at")
        born = calendar.days_of(data, self.column, "column")
        at = calendar.days_of(data, self.at, "at") if self.at else np.array([self.at_date], "M8[D]").astype(float)
        return {self.name: pd.Series(np.where(born <= at, np.floor(calendar.years_between(born, at)), np.nan))}

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        ages = self.columns_for_scoring(stage.data)[self.name]
        missing, reason = ages.isna().to_numpy(), f"a date is missing, or {self.column} is the later one"
        if missing.all():
            raise InvalidInput(f"No row has an age: {reason}.", "Check the dates chosen.", field="column")
        message = f"No age on {counted(int(missing.sum()), 'row')}, such as row {missing.argmax() + 1}: {reason}."
        notices = [Notice(code="missing_age", message=message)] if missing.any() else []
        conclusion = f"{self.name} runs from {ages.min():.0f} to {ages.max():.0f}, and averages {ages.mean():.1f}."
        return Outcome(stage.with_columns({self.name: ages}), result_of(conclusion, {}, {}, notices))

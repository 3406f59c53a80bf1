"""Exposure in years, from the dates of cover, from days, or one for each row."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from app.data.column_names import ideas_in
from app.data.columns import Floats
from app.data.dataset import Dataset
from app.data.preparation import calendar
from app.data.preparation.keys import free_name
from app.data.preparation.step import NewColumn, NewColumns, OtherTables, Outcome, Stage, Step
from app.errors import InvalidInput, counted
from app.result import Notice, heading, result_of, show, table_of_columns

_LONGEST_TERM = 100
_MOST_ROWS = 50_000_000
_OF_A_TOTAL = {"claim", "loss", "premium", "count", "number", "amount", "cost", "earned", "written", "current"}


class Exposure(Step):
    """Adds each row's years of cover, and makes them the exposure."""

    title: ClassVar[str] = "Work out exposure"
    kind: Literal["exposure"] = "exposure"
    source: Literal["dates", "days", "one"] = "dates"
    start: str | None = None
    end: str | None = None
    end_covered: bool | None = None
    """Whether the end date is itself a day of cover. Judged from the dates unless given."""
    by_year: bool = False
    """Make a row for each calendar year of cover."""
    shared: tuple[str, ...] = ()
    """By year: totals to share between the years, besides the columns with roles. Judged by name unless given."""
    days: str | None = None
    name: NewColumn = "exposure"

    def describe(self) -> str:
        if self.source != "dates":
            return f"Exposure from {self.days}, in days" if self.source == "days" else "Exposure of one for each row"
        end_day = {True: ", end day covered", False: ", end day not covered", None: ""}[self.end_covered]
        return f"Exposure from {self.start} to {self.end}{end_day}" + (", by calendar year" if self.by_year else "")

    @classmethod
    def suggest(cls, stage: Stage, other: Stage | None) -> dict[str, Any]:
        cover = calendar.suggest_cover(stage)
        numbers = [name for name, found in stage.data.types.items() if found == "number"]
        days = next((name for name in numbers if _names_days_of_cover(name)), None)
        return cover | {
            "source": "dates" if cover else "days" if days else "one",
            "days": days,
            "shared": _likely_totals(stage),
            "name": free_name(stage.frame.columns, "exposure", "exposure_years"),
        }

    def makes_for_scoring(self) -> dict[str, tuple[str, ...]]:
        reads = {"dates": (self.start, self.end), "days": (self.days,), "one": ()}[self.source]
        made = {self.name: tuple(name or "" for name in reads)}
        return made | dict.fromkeys(self._of_year[:2] if self._is_by_year else (), (self.start or "",))

    def columns_for_scoring(self, data: Dataset) -> NewColumns:
        """A row for scoring stays whole, in the year that it starts."""
        columns = {self.name: pd.Series(self._years(data))}
        if self._is_by_year:
            start = calendar.days_of(data, self.start, "start")
            columns[self._of_year[0]] = pd.Series(calendar.year_of(start))
            columns[self._of_year[1]] = calendar.dates_of(start)
        return columns

    def apply(self, stage: Stage, others: OtherTables) -> Outcome:
        step = self
        if self.source == "dates" and self.end_covered is None:
            step = step.replace(end_covered=calendar.is_end_covered(stage.data, self.start, self.end))
        years = step._years(stage.data)
        if not (years > 0).any():
            raise InvalidInput("No row has any exposure.", "Check the columns chosen.", field="source")
        notices = _unusual_rows(years)
        conclusion = f"{counted(len(years), 'row')} hold {show(float(np.nansum(years)), 'amount')} years of exposure."
        if not self._is_by_year:
            stage = stage.with_columns({self.name: pd.Series(years)}).with_roles(exposure=self.name)
            return Outcome(stage, result_of(conclusion, {}, {}, notices), step)

        step = step.replace(shared=self.shared or _likely_totals(stage))
        shared = list(dict.fromkeys([*_known_totals(stage), *step.shared]))
        if stage.roles.claim_count or stage.roles.claim_amount:
            message = "Claims already on a row are spread over its years. Join claims after this step to date them."
            notices.append(Notice(code="claims_spread", message=message))
        stage = step._by_calendar_year(stage, years, shared)
        conclusion += f" By calendar year they make {counted(len(stage.frame), 'row')}."
        conclusion += f" Shared by exposure, with the same totals: {', '.join(shared)}." if shared else ""
        totals = stage.frame.groupby(self._of_year[0])[self.name].agg(["size", "sum"])
        columns = {
            heading("year", "Year", "text"): totals.index,
            heading("rows", "Rows", "count"): totals["size"],
            heading("exposure", "Exposure", "amount"): totals["sum"],
        }
        tables = {"years": table_of_columns("Exposure by calendar year", columns)}
        return Outcome(stage, result_of(conclusion, {}, tables, notices), step)

    @property
    def _is_by_year(self) -> bool:
        return self.by_year and self.source == "dates"

    @property
    def _of_year(self) -> tuple[str, ...]:
        return tuple(f"{self.name}_{part}" for part in ("calendar_year", "start", "end"))

    def _cover(self, data: Dataset) -> tuple[Floats, Floats]:
        """The first day of cover, and the first day without."""
        start, end = calendar.days_of(data, self.start, "start"), calendar.days_of(data, self.end, "end")
        return start, end + (self.end_covered is not False)

    def _years(self, data: Dataset) -> Floats:
        if self.source == "one":
            return np.ones(data.rows)
        if self.source == "days":
            data.require_numbers(self.days or "", "days")
            days = data.numbers(self.days or "")
            years = np.where(days == 366, 1, days / 365)
        else:
            start, stop = self._cover(data)
            years = calendar.years_between(start, stop)
            # Some insurers renew a policy of 29 February on the 28th.
            short = np.flatnonzero((stop - start == 365) & (years < 1))
            years[short[(calendar.months_of(start[short]) % 12 == 1) & (calendar.day_of_month(start[short]) == 29)]] = 1
        return np.where(years < 0, np.nan, years)

    def _by_calendar_year(self, stage: Stage, years: Floats, shared: list[str]) -> Stage:
        start, stop = self._cover(stage.data)
        first_year = calendar.year_of(start)
        pieces = np.where(years > 0, calendar.year_of(stop - 1) - first_year + 1, 1).astype(np.intp)
        if pieces.max() > _LONGEST_TERM or pieces.sum() > _MOST_ROWS:
            raise InvalidInput(
                f"That would make {int(pieces.sum()):,} rows, {pieces.max():,} of them from row {pieces.argmax() + 1}.",
                'Derive an end date that stops at the date of the extract, such as min(end, date("2025-12-31")).',
                field="end",
            )
        row = np.repeat(np.arange(len(pieces)), pieces)
        year = first_year[row] + np.arange(len(row)) - (np.cumsum(pieces) - pieces)[row]
        is_cut = pieces[row] > 1
        opens = np.maximum(start[row], calendar.first_day_of((year - 1970) * 12))
        closes = np.minimum(stop[row], calendar.first_day_of((year - 1969) * 12))
        share = np.divide(closes - opens, (stop - start)[row], out=np.ones(len(row)), where=is_cut)
        frame = stage.frame.take(row).reset_index(drop=True)
        for name in shared:
            stage.data.require_numbers(name, "shared")
            frame[name] = frame[name] * share
        made = (pd.Series(years[row] * share), pd.Series(year), calendar.dates_of(opens), calendar.dates_of(closes - 1))
        stage = replace(stage, frame=frame, claims={})
        stage = stage.with_columns(dict(zip((self.name, *self._of_year), made, strict=True)))
        return stage.with_roles(exposure=self.name, date=self._of_year[1])


def _names_days_of_cover(name: str) -> bool:
    ideas = ideas_in(name)
    return "days" in ideas and (len(ideas) == 1 or bool(ideas & {"exposure", "duration", "risk"}) or "cover" in name)


def _known_totals(stage: Stage) -> list[str]:
    with_roles = (stage.roles.exposure, stage.roles.claim_count, stage.roles.claim_amount, stage.roles.premium)
    return [*filter(None, with_roles), *stage.uncapped, *stage.uncapped.values()]


def _likely_totals(stage: Stage) -> list[str]:
    """Columns that copying a row would count twice, such as a peril's claims or a second premium."""
    known = _known_totals(stage)

    def is_total(name: str) -> bool:
        ideas = ideas_in(name)
        is_variant = any(name.startswith(f"{each}_") or each.startswith(f"{name}_") for each in known)
        is_named = bool(ideas & {"claim", "loss", "premium"}) and (is_variant or ideas <= _OF_A_TOTAL)
        return name in known or (is_named and "prior" not in ideas)

    return [name for name, found in stage.data.types.items() if found == "number" and is_total(name)]


def _unusual_rows(years: Floats) -> list[Notice]:
    kinds = {
        "missing_exposure": (np.isnan(years), "Exposure is missing, as cover is unknown or ends before it starts"),
        "long_exposure": (years > 2, "Exposure is over two years"),
    }
    return [
        Notice(code=code, message=f"{what}, on {counted(int(rows.sum()), 'row')}, such as row {rows.argmax() + 1}.")
        for code, (rows, what) in kinds.items()
        if rows.any()
    ]

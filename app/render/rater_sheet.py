"""The workbook's rater: a risk's details, and live formulas that build its premium factor by factor."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from app.data.columns import MISSING, ColumnType, label_of
from app.data.dataset import Dataset
from app.data.reading.rows import read_rows
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.rating.derived import Groups, derivations, ungrouped
from app.rating.levels import Value, has_missing_band
from app.rating.manual import PRICING_ITEMS
from app.rating.plan import RatingPlan
from app.rating.tariff import PlacedTable, Tariff, multiplier_of
from app.result import Cell

_STEP, _LEVEL, _FACTOR, _RUNNING, _WORKING = range(5)
_NO_LEVEL = "Not in the table"


@dataclass(frozen=True)
class AxisCells:
    values: str
    """A factor's values, or the bounds between bands."""
    positions: str
    labels: str


@dataclass(frozen=True)
class TableCells:
    grid: str
    relativities: list[str]
    fallback: str
    axes: list[AxisCells]


@dataclass(frozen=True)
class Cells:
    """Where the other sheets hold the plan's numbers."""

    amounts: dict[tuple[Cell, Cell], str] = field(default_factory=dict)
    """By the manual's item, and the peril if it has one."""
    tables: dict[str, TableCells] = field(default_factory=dict)
    groupings: dict[str, tuple[Groups, ColumnType, AxisCells]] = field(default_factory=dict)
    """For each column that groups another, such as a postcode's zone: the table, and the other's type."""


def write_rater(
    sheet: Any, styles: dict[str, Any], name: str, plan: RatingPlan, cells: Cells, risk: Mapping[str, Value]
) -> None:
    sheet.hide_gridlines(2)
    sheet.set_column(_STEP, _STEP, 52 if plan.is_frequency else 40)
    sheet.set_column(_LEVEL, _LEVEL, 28)
    sheet.set_column(_FACTOR, _RUNNING, 14)
    sheet.set_column(_WORKING, _WORKING + 1, 14, None, {"hidden": True, "level": 1})
    sheet.write(0, 0, name, styles["title"])
    sheet.write(1, 0, "Fill in the shaded cells. An empty one is a missing value. #N/A means no price.", styles["note"])
    rater = _Rater(sheet, styles, plan.tariff, cells, risk, _as_row(risk, plan))
    rater.write_inputs()
    premium = rater.write_premium([rater.write_peril(index) for index in range(len(plan.tariff.perils))])
    sheet.write(3, _STEP, f"{plan.rate_name.capitalize()} per unit of exposure", styles["premium"])
    sheet.write_formula(3, _LEVEL, f"={premium}", styles["premium"], _stored(rater.results[premium]))
    notes = derivations(ungrouped(plan.tariff.needed_columns, plan.preparation), plan.preparation)
    notes += [
        f"Renewals are held within {plan.limits.in_words}, which this rater does not apply."
    ] * plan.limits.are_set
    sheet.write_column(rater.row + 2, 0, notes, styles["note"])


def _as_row(risk: Mapping[str, Value], plan: RatingPlan) -> Dataset:
    """With its groups worked out, as the rater's formulas do."""
    types, needed = plan.preparation.types | plan.tariff.column_types, plan.tariff.needed_columns
    given = {column: types[column] for column in ungrouped(needed, plan.preparation)}
    row = {column: label_of(risk[column]) for column in given if risk.get(column, MISSING) != MISSING}
    return plan.preparation.derivation(needed, given).run(Dataset.of(read_rows([row], given).frame))


def _stored(result: float | str) -> float | str:
    """With no stored result, every spreadsheet works it out on opening, and none shows a false zero."""
    return result if isinstance(result, str) or np.isfinite(result) else ""


@dataclass
class _Rater:
    sheet: Any
    styles: dict[str, Any]
    tariff: Tariff
    cells: Cells
    risk: Mapping[str, Value]
    data: Dataset
    """The risk, from which each formula's first result is stored, for viewers that calculate nothing."""
    results: dict[str, float] = field(default_factory=dict)
    """By the cell."""
    row: int = 3
    """The last that was written, from 0."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The cell that holds each column's value, tidied."""

    def write_inputs(self) -> None:
        self._head("Risk", "Value", "", "")
        uses: dict[str, tuple[Factor | Bands, AxisCells]] = {}
        for placed in self.tariff.tables():
            for axis, found in zip(placed.table.axes, self.cells.tables[placed.key].axes, strict=True):
                if axis.column not in uses or isinstance(axis, Factor):
                    uses[axis.column] = axis, found
        for column in self.tariff.needed_columns:
            self._input(column, self.tariff.column_types[column], uses.get(column))

    def _input(self, column: str, kind: ColumnType, use: tuple[Factor | Bands, AxisCells] | None) -> str:
        if column in self.inputs:
            return self.inputs[column]
        if column in self.cells.groupings:
            axis, source_kind, found = self.cells.groupings[column]
            source = self._input(axis.column, source_kind, (axis, found))
            position = _position(axis, source_kind, found, source)
            self.row += 1
            place, unlisted = self._formula(_WORKING + 1, position), f'"{MISSING}"'
            if axis.other:
                other = f"INDEX({found.labels},{axis.levels.index(axis.other) + 1})"
                unlisted = f"IF(EXACT({source},{unlisted}),{unlisted},{other})"
            coded = self.data.coded(column)
            group = coded.labels()[coded.codes[0]]
            self._formula(_LEVEL, f"IF({place}=0,{unlisted},INDEX({found.labels},{place}))", result=group)
        else:
            self.row += 1
            self.sheet.write(self.row, _LEVEL, self.risk.get(column, MISSING), self.styles[f"{kind} input"])
            if use and isinstance(use[0], Factor):
                choices = {"validate": "list", "source": f"={use[1].values}", "error_type": "warning"}
                choices["error_message"] = "The table does not have this value."
                self.sheet.data_validation(self.row, _LEVEL, self.row, _LEVEL, choices)
        self.sheet.write(self.row, _STEP, column)
        self.inputs[column] = self._formula(_WORKING, _tidied(f"B{self.row + 1}", kind))
        return self.inputs[column]

    def write_peril(self, index: int) -> str:
        peril, amounts = self.tariff.perils[index], self.cells.amounts
        self._head(peril.name, "Level", "Factor", "Running total")
        total = self._step("Base rate", amounts["base_rate", peril.name], peril.base_rate)
        for placed in self.tariff.tables():
            if placed.peril == index:
                total = self._times(placed.table.name, total, self._look_up(placed), placed.table.look_up(self.data)[0])
        for offset in peril.offsets:
            value = self.inputs[offset.column]
            factor = f"EXP({value})" if offset.scale == "link" else f"IF({value}>0,{value},NA())"
            total = self._times(
                offset.column, total, f"IF(ISNUMBER({value}),{factor},NA())", multiplier_of(offset, self.data)[0]
            )
        return self._times(
            "Large-loss loading", total, f"1+{amounts['large_loss_loading', peril.name]}", 1 + peril.large_loss_loading
        )

    def write_premium(self, costs: list[str]) -> str:
        trend, fixed, variable, profit, minimum, step = (self.cells.amounts[item, None] for item in PRICING_ITEMS)
        self._head("From loss cost to premium", "", "Factor", "Running total")
        pricing, results = self.tariff.pricing, self.results
        total = self._step("Loss cost", "+".join(costs), sum(results[cost] for cost in costs))
        total = self._times("Trend", total, trend, pricing.trend)
        total = self._step("Fixed expense", f"{total}+{fixed}", results[total] + pricing.fixed_expense)
        loading = 1 / (1 - pricing.variable_expense - pricing.profit)
        total = self._times("Variable expense and profit", total, f"1/(1-{variable}-{profit})", loading)
        total = self._step("Minimum premium", f"MAX({total},{minimum})", max(results[total], pricing.minimum_premium))
        rounded = f"IF({step}>0,ROUND(INT({total}/{step}+0.5+1E-9)*{step},10),{total})"
        return self._step("Rounded", rounded, self.tariff.rates(self.data)[0], "total")

    def _look_up(self, placed: PlacedTable) -> str:
        """Writes the level on the next row, and gives the formula of its relativity."""
        found, row = self.cells.tables[placed.key], self.row + 1
        positions = []
        for side, (axis, its) in enumerate(zip(placed.table.axes, found.axes, strict=True)):
            formula = _position(axis, self.tariff.column_types[axis.column], its, self.inputs[axis.column])
            positions.append(self._formula(_WORKING + side, formula, row=row))
        is_lost = f"{'*'.join(positions)}=0"
        labels = (f"INDEX({its.labels},{position})" for its, position in zip(found.axes, positions, strict=True))
        level = '&" × "&'.join(labels)
        label = [*placed.table.labels, _NO_LEVEL][placed.table.grouping(self.data).levels()[0]]
        self._formula(_LEVEL, f'IF({is_lost},"{_NO_LEVEL}",{level})', row=row, result=label)
        fallback = found.fallback if placed.table.fallback else "NA()"
        return f"IF({is_lost},{fallback},INDEX({found.grid},{','.join([*positions, '1'][:2])}))"

    def _head(self, *titles: str) -> None:
        self.row += 2
        self.sheet.write_row(self.row, _STEP, titles[:_FACTOR], self.styles["head"])
        self.sheet.write_row(self.row, _FACTOR, titles[_FACTOR:], self.styles["head right"])

    def _step(self, title: str, running: str, result: float, style: str = "money") -> str:
        self.row += 1
        self.sheet.write(self.row, _STEP, title)
        cell = self._formula(_RUNNING, running, style, result=result)
        self.results[cell] = result
        return cell

    def _times(self, title: str, total: str, factor: str, result: float) -> str:
        cell = self._formula(_FACTOR, factor, "factor", self.row + 1, result)
        return self._step(title, f"{total}*{cell}", self.results[total] * result)

    def _formula(
        self, column: int, formula: str, style: str = "", row: int | None = None, result: float | str = ""
    ) -> str:
        row = self.row if row is None else row
        self.sheet.write_formula(row, column, f"={formula}", self.styles.get(style), _stored(result))
        return f"{'ABCDEF'[column]}{row + 1}"


def _folded(text: str) -> str:
    return f'SUBSTITUTE(LOWER({text}),"ß","ss")'


def _tidied(cell: str, kind: ColumnType) -> str:
    if kind == "text":
        # TRIM would also close up the spaces inside a level.
        first, final = f"FIND(LEFT(TRIM({cell})),{cell})", f"RIGHT(TRIM({cell}))"
        count = f'LEN({cell})-LEN(SUBSTITUTE({cell},{final},""))'
        last = f"FIND(CHAR(9),SUBSTITUTE({cell},{final},CHAR(9),{count}))"
        value = _folded(f"MID({cell},{first},{last}-{first}+1)")
    else:
        value = f"IF(ISNUMBER({cell}),{f'INT({cell})' if kind == 'date' else cell},NA())"
    return f'IF(OR(TRIM({cell})="",EXACT({cell},"{MISSING}")),"{MISSING}",{value})'


def _position(axis: Factor | Bands, kind: ColumnType, cells: AxisCells, value: str) -> str:
    """From 1, or 0 for a value with no level. MATCH and COUNTIF would read a* as a pattern and <25 as a test."""
    if isinstance(axis, Bands):
        band = f"1+SUMPRODUCT(--({cells.values}<={value}))" if axis.cuts else "1"
        return f"IF(ISTEXT({value}),{axis.width if has_missing_band(axis) else 0},IF(ISNUMBER({value}),{band},NA()))"
    matches = f"EXACT({_folded(cells.values)},{value})" if kind == "text" else f"({cells.values}={value})"
    return f"SUMPRODUCT({matches}*{cells.positions})"

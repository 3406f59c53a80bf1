"""A plan as an Excel workbook: its pricing, tables and adjustments, and a rater that reads them."""

from collections.abc import Iterator, Mapping
from datetime import date
from io import BytesIO
from typing import Any

lazy from xlsxwriter.utility import quote_sheetname, xl_range_abs

from app.analyses.plan.selections import selections
from app.data.columns import MISSING, ColumnType, label_of, natural_order
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.rating.derived import Groups, groupings
from app.rating.levels import Value, bounds_of, has_missing_band, values_by_level
from app.rating.manual import COLUMNS, PRICING_ITEMS, SHEET, level_of_unlisted, manual_of
from app.rating.plan import RatingPlan
from app.rating.tariff import PlacedTable, Pricing, Tariff
from app.render.excel import add_sheet, add_table, new_workbook
from app.render.rater_sheet import AxisCells, Cells, TableCells, write_rater

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "head": {"bold": True, "bottom": 1, "bg_color": "#F2F4F7"},
    "head right": {"bold": True, "bottom": 1, "bg_color": "#F2F4F7", "align": "right"},
    "note": {"font_color": "#596372"},
    "factor": {"num_format": "0.0000", "align": "right"},
    "money": {"num_format": "#,##0.00", "align": "right"},
    "share": {"num_format": "0.00%"},
    "total": {"num_format": "#,##0.00", "bold": True, "top": 1},
    "premium": {"num_format": "#,##0.00", "bold": True, "font_size": 14, "align": "left"},
    "text": {"num_format": "@", "align": "left"},
    "number": {"align": "left"},
    "date": {"num_format": "yyyy-mm-dd", "align": "left"},
}
_INPUT = {"bg_color": "#FFF9E5", "border": 1, "border_color": "#C9CED6"}
_PRICING_STYLES = {"trend": "factor", "variable_expense": "share", "profit": "share"}
_FIRST_ROW = 4


def plan_as_workbook(name: str, plan: RatingPlan, risk: Mapping[str, Value]) -> bytes:
    """The rater opens on `risk`."""
    target, tariff = BytesIO(), plan.tariff
    with new_workbook(target) as workbook:
        styles = {key: workbook.add_format(style) for key, style in _STYLES.items()}
        styles |= {f"{key} input": workbook.add_format(_STYLES[key] | _INPUT) for key in ("text", "number", "date")}
        # These come first, so that no table can take their names.
        rater, pricing = add_sheet(workbook, "Rater"), add_sheet(workbook, "Pricing")
        add_table(workbook, selections(plan))
        manual = add_sheet(workbook, SHEET)
        cells = _write_pricing(pricing, styles, tariff)
        for placed in tariff.tables():
            cells.tables[placed.key] = _write_table(add_sheet(workbook, placed.key), styles, placed, tariff)
        for column, groups in groupings(plan.preparation).items():
            sheet = add_sheet(workbook, f"{groups.column} groups")
            cells.groupings[column] = _write_grouping(sheet, styles, groups, plan.preparation.types[groups.column])
        write_rater(rater, styles, name, plan, cells, risk)
        _write_manual(manual, styles, plan, cells)
        for sheet in workbook.worksheets():
            sheet.fit_to_pages(1, 0)
    return target.getvalue()


def _range(sheet: Any, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
    return f"{quote_sheetname(sheet.name)}!{xl_range_abs(row, column, row + rows - 1, column + columns - 1)}"


def _write_pricing(sheet: Any, styles: dict[str, Any], tariff: Tariff) -> Cells:
    cells = Cells()
    sheet.set_column(0, 0, 30)
    sheet.set_column(1, 2, 20)
    sheet.write(0, 0, "Pricing", styles["title"])
    rule = "Premium = (loss cost × trend + fixed expense) ÷ (1 − variable expense − profit), then minimum and rounding."
    sheet.write(1, 0, rule, styles["note"])
    for row, item in enumerate(PRICING_ITEMS, 3):
        sheet.write(row, 0, Pricing.model_fields[item].title)
        sheet.write(row, 1, getattr(tariff.pricing, item), styles[_PRICING_STYLES.get(item, "money")])
        cells.amounts[item, None] = _range(sheet, row, 1)
    sheet.write(3, 2, tariff.pricing.trend_source, styles["note"])
    top = len(PRICING_ITEMS) + 4
    sheet.write(top, 0, "Peril", styles["head"])
    sheet.write_row(top, 1, ["Base rate", "Large-loss loading"], styles["head right"])
    for row, peril in enumerate(tariff.perils, top + 1):
        sheet.write(row, 0, peril.name)
        for column, (item, style) in enumerate((("base_rate", "factor"), ("large_loss_loading", "share")), 1):
            sheet.write(row, column, getattr(peril, item), styles[style])
            cells.amounts[item, peril.name] = _range(sheet, row, column)
    return cells


def _write_table(sheet: Any, styles: dict[str, Any], placed: PlacedTable, tariff: Tariff) -> TableCells:
    table = placed.table
    down, *across = table.axes
    titles = across[0].levels if across else ["Relativity"]
    width = len(titles)
    sheet.set_column(0, 0, 28)
    sheet.set_column(1, width + 8, 14)
    sheet.freeze_panes(_FIRST_ROW, 1)
    sheet.write(0, 0, placed.key, styles["title"])
    sheet.write(1, 0, "Any other value")
    sheet.write(1, 1, table.fallback or "No price", styles["factor"])
    sheet.write(_FIRST_ROW - 1, 0, " \\ ".join(table.columns), styles["head"])
    sheet.write_row(_FIRST_ROW - 1, 1, titles, styles["head right"])
    for place, level in enumerate(down.levels):
        sheet.write(_FIRST_ROW + place, 0, level)
        sheet.write_row(_FIRST_ROW + place, 1, table.relativities[place * width :][:width], styles["factor"])
    labels = [_range(sheet, _FIRST_ROW, 0, down.width), _range(sheet, _FIRST_ROW - 1, 1, 1, width)]
    axes = [
        _write_axis(sheet, styles, axis, tariff.column_types[axis.column], width + 2 + 4 * side, labels[side])
        for side, axis in enumerate(table.axes)
    ]
    each = [_range(sheet, _FIRST_ROW + row, 1 + column) for row in range(down.width) for column in range(width)]
    return TableCells(_range(sheet, _FIRST_ROW, 1, down.width, width), each, _range(sheet, 1, 1), axes)


def _write_grouping(
    sheet: Any, styles: dict[str, Any], axis: Groups, kind: ColumnType
) -> tuple[Groups, ColumnType, AxisCells]:
    sheet.set_column(0, 4, 20)
    sheet.freeze_panes(_FIRST_ROW, 0)
    sheet.write(0, 0, f"The {axis.name} of each {axis.column}", styles["title"])
    if axis.other:
        sheet.write(1, 0, f"Any other {axis.column} is in {axis.other}.", styles["note"])
    sheet.write(_FIRST_ROW - 1, 4, axis.name, styles["head"])
    sheet.write_column(_FIRST_ROW, 4, axis.levels)
    return axis, kind, _write_axis(sheet, styles, axis, kind, 0, _range(sheet, _FIRST_ROW, 4, axis.width))


def _write_axis(
    sheet: Any, styles: dict[str, Any], axis: Factor | Bands, kind: ColumnType, column: int, labels: str
) -> AxisCells:
    """Beside the table: the level that each value takes, or at which each band starts."""
    entries: list[tuple[Value, int]]
    if isinstance(axis, Bands):
        entries = [(bound, place) for place, bound in enumerate(bounds_of(axis, kind), 1)]
        entries += [(MISSING, axis.width - 1)] * has_missing_band(axis)
    else:
        entries = [(value, place) for place, values in enumerate(values_by_level(axis, kind)) for value in values]
        entries.sort(key=lambda entry: natural_order(label_of(entry[0])))
    title = f"{axis.column} from" if isinstance(axis, Bands) else axis.column
    sheet.set_column(column, column, max(len(title) + 2, 14))
    sheet.write_row(_FIRST_ROW - 1, column, [title, "Takes the level"], styles["head"])
    sheet.write(_FIRST_ROW - 1, column + 2, "Position", styles["head right"])
    for row, (value, place) in enumerate(entries, _FIRST_ROW):
        # Excel has no earlier dates, so such a bound lies below them all.
        sheet.write(row, column, 0 if isinstance(value, date) and value.year < 1900 else value, styles[kind])
        sheet.write_row(row, column + 1, [axis.levels[place], place + 1])
    count = max(len(axis.cuts) if isinstance(axis, Bands) else len(entries), 1)
    return AxisCells(_range(sheet, _FIRST_ROW, column, count), _range(sheet, _FIRST_ROW, column + 2, count), labels)


def _fallback_cells(plan: RatingPlan, cells: Cells) -> Iterator[str]:
    for placed in plan.tariff.tables():
        if placed.table.fallback:
            yield cells.tables[placed.key].fallback
        elif (level := level_of_unlisted(placed.table, plan)) is not None:
            yield cells.tables[placed.key].relativities[level]


def _write_manual(sheet: Any, styles: dict[str, Any], plan: RatingPlan, cells: Cells) -> None:
    """What an import reads. Its values follow the other sheets, so that a changed relativity comes back."""
    relativities: Iterator[str] = (cell for table in cells.tables.values() for cell in table.relativities)
    fallbacks = _fallback_cells(plan, cells)
    sheet.write_row(0, 0, COLUMNS, styles["head"])
    sheet.set_column(0, len(COLUMNS), 16)
    sheet.freeze_panes(1, 0)
    for place, row in enumerate(manual_of(plan).rows, 1):
        sheet.write_row(place, 0, [row[name] for name in COLUMNS])
        if row["value"] is not None:
            in_turn = {"relativity": relativities, "fallback": fallbacks}.get(str(row["item"]))
            source = next(in_turn) if in_turn else cells.amounts[row["item"], row["peril"]]
            sheet.write_formula(place, COLUMNS.index("value"), f"={source}", None, row["value"])

"""The rate manual: a whole tariff as one long table, which people can type and Ratecraft can read back."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from app.data.columns import MISSING, ColumnType, level_key
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.rating.derived import derivations, groupings
from app.rating.levels import bounds_of
from app.rating.plan import RatingPlan
from app.rating.tables import RateTable
from app.rating.tariff import Pricing, Tariff
from app.result import Cell, Table, heading, table_of_rows

SHEET = "Manual"
NUMBER_COLUMNS = ("from", "from_2", "value")
COLUMNS = (
    *("item", "peril", "table", "column", "level", "from", "group"),
    *("column_2", "level_2", "from_2", "value", "note"),
)
PRICING_ITEMS = tuple(name for name in Pricing.model_fields if name != "trend_source")
OFFSET_ITEMS = {"multiplier": "offset", "link": "log_offset"}
# An apostrophe keeps a spreadsheet from running a CSV file's text as a formula, and an import takes it off.
GUARD = re.compile(r"^'(?='*\s*[=+\-@])")


def manual_of(plan: RatingPlan) -> Table:
    return _as_table([{name: _escaped(cell) for name, cell in row.items()} for row in _rows(plan)])


def with_groups_spelt_out(plan: RatingPlan) -> Tariff:
    """The tariff with each table on zones turned into one on their postcodes, wherever that rates alike."""
    tariff, every = plan.tariff, groupings(plan.preparation)

    def spelt_out(table: RateTable) -> RateTable:
        if (level := level_of_unlisted(table, plan)) is not None:
            (axis,) = table.axes
            return table.replace(axes=[_on_members(axis, every[axis.column])], fallback=table.relativities[level])
        for name, groups in reversed(every.items()):
            # A table's own fallback must not catch the values that belong to Other.
            if groups.column not in table.columns and not (groups.other and table.fallback):
                table = table.replace(axes=[_on_members(a, groups) if a.column == name else a for a in table.axes])
        return table

    perils = [peril.replace(tables=list(map(spelt_out, peril.tables))) for peril in tariff.perils]
    return tariff.replace(perils=perils, column_types=plan.preparation.types | tariff.column_types)


def level_of_unlisted(table: RateTable, plan: RatingPlan) -> int | None:
    """The level, such as Other, whose relativity becomes the table's fallback once its groups are spelt out."""
    every, axis = groupings(plan.preparation), table.axes[0]
    groups = every.get(axis.column)
    if not groups or not groups.other or groups.column in every or len(table.axes) > 1 or table.fallback:
        return None
    if not isinstance(axis, Factor) or _on_members(axis, groups) is axis:
        return None
    return next((at for at, level in enumerate(axis.members) if level_key(groups.other) in map(level_key, level)), None)


def _on_members(axis: Factor | Bands, groups: Factor) -> Factor | Bands:
    """A level for missing zones takes every postcode that is in no group, and no list can say that."""
    by_name = dict(zip(map(level_key, groups.levels), groups.members, strict=True))
    if not isinstance(axis, Factor) or any(level_key(name) not in by_name for level in axis.members for name in level):
        return axis
    members = [[member for name in level for member in by_name[level_key(name)]] for level in axis.members]
    return axis.model_copy(update={"name": groups.column, "column": groups.column, "members": members})


def template() -> Table:
    """An example of every common kind of row."""
    grid = product((("<25", None, 1.0, 1.2), ("25+", 25, 1.0, 1.0)), enumerate(("Diesel", "Petrol")))
    rows: list[dict[str, Any]] = [
        {"item": "base_rate", "value": 300, "note": "For one unit of exposure. Replace these rows with your own."},
        {"column": "region", "level": "Capital", "value": 1.3, "note": "A row with no item is a relativity."},
        {"column": "region", "level": "Rural", "value": 1},
        {"item": "group", "column": "region", "level": "North", "group": "Rural", "note": "Rated as Rural."},
        {"item": "group", "column": "region", "level": "West", "group": "Rural"},
        {"item": "fallback", "table": "region", "value": 1.1, "note": "Without it, other regions get no price."},
        {"column": "driver_age", "level": "<25", "value": 1.8, "note": "The first band needs no 'from'."},
        {"column": "driver_age", "level": "25 to 64", "from": 25, "value": 1, "note": "A band runs up to the next."},
        {"column": "driver_age", "level": "65+", "from": 65, "value": 1.15},
        {"column": "driver_age", "level": MISSING, "value": 1.4},
        *(
            {"column": "driver_age", "level": band, "from": start, "column_2": "fuel", "level_2": fuel}
            | {"value": values[place], "note": "A two-way table has a row for every pair."}
            for (band, start, *values), (place, fuel) in grid
        ),
        {"item": "variable_expense", "value": 0.15, "note": "A share of premium. Leave out if the base rate has it."},
        {"item": "minimum_premium", "value": 100},
        {"item": "rounding", "value": 0.01},
    ]
    return _as_table(rows)


def _escaped(cell: Cell) -> Cell:
    """Text that looks guarded already needs another apostrophe to lose."""
    return f"'{cell}" if isinstance(cell, str) and GUARD.match(cell) else cell


def _as_table(rows: list[dict[str, Any]]) -> Table:
    headings = [heading(name, name, "exact" if name in NUMBER_COLUMNS else "text") for name in COLUMNS]
    return table_of_rows(SHEET, headings, rows)


def _rows(plan: RatingPlan) -> Iterator[dict[str, Any]]:
    tariff = with_groups_spelt_out(plan)
    for peril in tariff.perils:
        own = {"peril": peril.name}
        yield own | {"item": "base_rate", "value": peril.base_rate}
        yield own | {"item": "large_loss_loading", "value": peril.large_loss_loading}
        for table in peril.tables:
            yield from (own | {"table": table.name} | row for row in _table_rows(table, tariff.column_types))
        yield from (own | {"item": OFFSET_ITEMS[offset.scale], "column": offset.column} for offset in peril.offsets)
    for item in PRICING_ITEMS:
        note = tariff.pricing.trend_source if item == "trend" else None
        yield {"item": item, "value": getattr(tariff.pricing, item), "note": note}
    for column in tariff.needed_columns:
        yield {"item": "type", "column": column, "level": tariff.column_types[column]}
    yield from ({"item": "note", "note": text} for text in derivations(tariff.needed_columns, plan.preparation))


def _table_rows(table: RateTable, types: Mapping[str, ColumnType]) -> Iterator[dict[str, Any]]:
    sides = [_side(axis, types[axis.column], suffix) for axis, suffix in zip(table.axes, ("", "_2"), strict=False)]
    for cells, relativity in zip(product(*sides), table.relativities, strict=True):
        yield {"item": "relativity", **cells[0], **cells[-1], "value": relativity}
    for axis in table.axes:
        if isinstance(axis, Factor):
            for level, members in zip(axis.levels, axis.members, strict=True):
                if members != [level]:
                    yield from ({"item": "group", "column": axis.column, "level": m, "group": level} for m in members)
    if table.fallback:
        yield {"item": "fallback", "value": table.fallback}


def _side(axis: Factor | Bands, kind: ColumnType, suffix: str) -> list[dict[str, Any]]:
    starts: list[Cell] = [None] * axis.width
    if isinstance(axis, Bands):
        # With no bound at all, a lone band would read as a level.
        bounds = bounds_of(axis if axis.cuts else axis.model_copy(update={"cuts": [axis.low]}), kind)
        for place, bound in enumerate(bounds, bool(axis.cuts)):
            starts[place] = bound if isinstance(bound, float) else str(bound)
    return [
        {f"column{suffix}": axis.column, f"level{suffix}": level, f"from{suffix}": start}
        for level, start in zip(axis.levels, starts, strict=True)
    ]

"""A tariff from a rate manual's rows. Whatever could be read in two ways is refused."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import log
from typing import Any, cast, get_args

import numpy as np
from pydantic import ValidationError

from app.data.columns import MISSING, ColumnType, label_of, level_key
from app.errors import InvalidInput, invalid_fields, unknown_name
from app.glm.observations import Offset
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.rating.levels import value_of
from app.rating.manual import OFFSET_ITEMS, PRICING_ITEMS
from app.rating.manual_rows import ManualRow
from app.rating.tables import RateTable
from app.rating.tariff import Peril, Pricing, Tariff
from app.result import Notice
from app.stats.bands import band_labels

# The cells that each item needs, and the others that it may have.
_CELLS: dict[str, tuple[str, str]] = {
    "base_rate": ("value", "peril"),
    "relativity": ("column value", "peril table level from column_2 level_2 from_2"),
    "group": ("column level group", "peril table"),
    "fallback": ("table value", "peril"),
    "large_loss_loading": ("value", "peril"),
    **dict.fromkeys(OFFSET_ITEMS.values(), ("column", "peril")),
    **dict.fromkeys(PRICING_ITEMS, ("value", "")),
    "type": ("column level", ""),
    "note": ("", ""),
}
_Rows = Sequence[ManualRow]


def tariff_from_manual(rows: _Rows, book_types: Mapping[str, ColumnType] | None) -> tuple[Tariff, list[Notice]]:
    for row in rows:
        _check_cells(row)
    reader = _Reader(_column_types(rows, book_types))
    own = [row for row in rows if "peril" in _CELLS[row.item][1]]
    names = list(dict.fromkeys(row["peril"] for row in own if row["peril"])) or ["All perils"]
    by_peril: dict[str, list[ManualRow]] = {name: [] for name in names}
    for row in own:
        if not row["peril"] and len(names) > 1:
            raise row.refusal("it names no peril, and the manual has several.", "Give each peril its own row.")
        by_peril[row["peril"] or names[0]].append(row)
    perils = tuple(reader.peril(name, its) for name, its in by_peril.items())
    return Tariff(perils=perils, pricing=_pricing(rows), column_types=reader.types), reader.notices


def _check_cells(row: ManualRow) -> None:
    if row.item not in _CELLS:
        raise row.refusal(f"there is no item '{row['item']}'.", unknown_name("item", row.item, _CELLS).remedy)
    needed, optional = (set(names.split()) for names in _CELLS[row.item])
    filled = {*row.texts, *row.numbers} - {"item", "note"}
    if filled & {"level_2", "from_2"} and "column_2" in optional:
        needed.add("column_2")
    if lacking := needed - filled:
        raise row.refusal(f"it has no '{min(lacking)}'.")
    if extra := filled - needed - optional:
        raise row.refusal(f"a {row.item} row takes no '{min(extra)}'.", "Empty that cell, or change the item.")
    if row.item in ("base_rate", "relativity", "fallback") and row.numbers["value"] <= 0:
        raise row.refusal(f"a {row.item.replace('_', ' ')} must be above zero.")
    if row.item == "large_loss_loading" and row.numbers["value"] < 0:
        raise row.refusal("a loading cannot be negative.")
    if row["column"] and row["column"] == row["column_2"]:
        raise row.refusal("a two-way table needs two different columns.")


def _once(seen: dict[Any, ManualRow], key: Hashable, row: ManualRow) -> None:
    if key in seen:
        raise row.refusal(f"it repeats row {seen[key].number}.", "Keep one of the two.")
    seen[key] = row


def _by(name: str, rows: _Rows, *items: str) -> dict[str, ManualRow]:
    """The rows of these items, by a cell that must not repeat."""
    found: dict[str, ManualRow] = {}
    for row in rows:
        if row.item in items:
            _once(found, row.item if name == "item" else row[name], row)
    return found


def _pricing(rows: _Rows) -> Pricing:
    given = _by("item", rows, *PRICING_ITEMS)
    source = given["trend"]["note"][:500] if "trend" in given else ""
    try:
        return Pricing(trend_source=source, **{item: row.numbers["value"] for item, row in given.items()})
    except (ValidationError, InvalidInput) as error:
        fault = invalid_fields(error) if isinstance(error, ValidationError) else error
        raise given.get(fault.field or "", next(iter(given.values()))).refusal(fault.cause, fault.remedy) from None


def _column_types(rows: _Rows, book: Mapping[str, ColumnType] | None) -> dict[str, ColumnType]:
    """The book's, or else as the manual declares them, or else as it uses them."""
    declared = _by("column", rows, "type")
    for row in declared.values():
        if level_key(row["level"]) not in get_args(ColumnType):
            raise row.refusal("a type is number, text or date.")
    known = book or {column: cast(ColumnType, level_key(row["level"])) for column, row in declared.items()}
    types: dict[str, ColumnType] = {}
    for row, suffix in product((row for row in rows if row.item != "type"), ("", "_2")):
        if not (column := row[f"column{suffix}"]):
            continue
        if book and column not in book:
            raise row.refusal(f"the dataset has no column '{column}'.", unknown_name("column", column, book).remedy)
        is_offset = row.item in OFFSET_ITEMS.values()
        if is_offset or f"from{suffix}" in row.numbers:
            used: ColumnType = "date" if row[f"from{suffix}"] else "number"
            kind = known.get(column, used if types.get(column) != "date" else "date")
            if kind != used and (kind != "date" or is_offset):
                raise row.refusal(f"it needs '{column}' to be a {used} column, and it is a {kind} column.")
            types[column] = kind
        types.setdefault(column, known.get(column, "text"))
    return types


@dataclass
class _Reader:
    types: dict[str, ColumnType]
    notices: list[Notice] = field(default_factory=list)

    def peril(self, name: str, rows: _Rows) -> Peril:
        given = _by("item", rows, "base_rate", "large_loss_loading")
        if "base_rate" not in given:
            remedy = "Add a row whose item is base_rate."
            if rows and rows[0]["peril"]:
                raise rows[0].refusal(f"the peril '{name}' has no base rate.", remedy)
            raise InvalidInput("The manual has no base rate.", remedy, field="file")
        by_table: dict[str, list[ManualRow]] = {}
        for row in (row for row in rows if row.item == "relativity"):
            title = row["table"] or " × ".join(filter(None, (row["column"], row["column_2"])))
            by_table.setdefault(title, []).append(row)
        fallbacks, groups = _by("table", rows, "fallback"), [row for row in rows if row.item == "group"]
        for title, row in fallbacks.items():
            if title not in by_table:
                raise row.refusal(f"there is no table '{title}'.", unknown_name("table", title, by_table).remedy)
        tables = [
            self._table(title, its, [row for row in groups if row["table"] in ("", title)], fallbacks.get(title))
            for title, its in by_table.items()
        ]
        levels = {
            (title, axis.column, level_key(level))
            for table in tables
            for axis in table.axes
            if isinstance(axis, Factor)
            for title, level in product(("", table.name), axis.levels)
        }
        for row in groups:
            if (row["table"], row["column"], level_key(row["group"])) not in levels:
                raise row.refusal(f"the group '{row['group']}' has no relativity.", "Add a row with it as the level.")
        scales = {item: scale for scale, item in OFFSET_ITEMS.items()}
        offsets = [
            Offset.model_validate({"column": column, "scale": scales[row.item]})
            for column, row in _by("column", rows, *scales).items()
        ]
        amounts = {item: row.numbers["value"] for item, row in given.items()}
        return Peril(name=name, tables=tuple(tables), offsets=tuple(offsets), **amounts)

    def _table(self, name: str, rows: _Rows, groups: _Rows, fallback: ManualRow | None) -> RateTable:
        first = rows[0]
        for row in rows:
            if (row["column"], row["column_2"]) != (first["column"], first["column_2"]):
                raise row.refusal(f"the table '{name}' has other columns in row {first.number}.")
        sides = [
            self._bands(rows, suffix)
            if any(f"from{suffix}" in row.numbers for row in rows)
            else self._factor(rows, suffix, groups)
            for suffix in ("", "_2")
            if first[f"column{suffix}"]
        ]
        axes = [axis for axis, _ in sides]
        cells: dict[tuple[int, ...], ManualRow] = {}
        for row, *cell in zip(rows, *(places for _, places in sides), strict=True):
            _once(cells, tuple(cell), row)
        for pair in product(*(range(axis.width) for axis in axes)):
            if pair not in cells:
                lacking = " × ".join(axis.levels[place] for axis, place in zip(axes, pair, strict=True))
                neighbour = next(row for cell, row in cells.items() if cell[0] == pair[0])
                raise neighbour.refusal(f"the table '{name}' has no row for {lacking}.", "Give every pair a row.")
        base = min(cells, key=lambda cell: abs(log(cells[cell].numbers["value"])))
        return RateTable(
            name=name,
            axes=tuple(axis.model_copy(update={"base": place}) for axis, place in zip(axes, base, strict=True)),
            relativities=tuple(cells[cell].numbers["value"] for cell in sorted(cells)),
            fallback=fallback.numbers["value"] if fallback else None,
        )

    def _factor(self, rows: _Rows, suffix: str, groups: _Rows) -> tuple[Factor | Bands, list[int]]:
        """The axis, and each row's place on it."""
        column, cell = rows[0][f"column{suffix}"], f"level{suffix}"
        grouped: dict[str, list[ManualRow]] = {}
        for row in groups:
            if row["column"] == column:
                grouped.setdefault(level_key(row["group"]), []).append(row)
        places: dict[str, int] = {}
        levels: list[str] = []
        members: list[list[str]] = []
        seen: dict[str, ManualRow] = {}
        for row in rows:
            if not row[cell]:
                raise row.refusal(f"it has no '{cell}'.", f"For missing values, write {MISSING}.")
            if (key := level_key(row[cell])) not in places:
                places[key] = len(levels)
                written = [(each, each["level"]) for each in grouped.get(key, [])] or [(row, row[cell])]
                members.append([self._member(each, column, text) for each, text in written])
                levels.append(row[cell] if key in grouped else members[-1][0])
                for (each, _), member in zip(written, members[-1], strict=True):
                    _once(seen, level_key(member), each)
        axis = Factor(name=column, column=column, levels=levels, members=members)
        return axis, [places[level_key(row[cell])] for row in rows]

    def _member(self, row: ManualRow, column: str, text: str) -> str:
        if (value := value_of(text, self.types[column])) is None:
            remedy = "For a band, put its lowest value in 'from'. Write numbers as 2.5 and dates as 2024-01-31."
            raise row.refusal(f"'{text}' is not a {self.types[column]}, as the values of '{column}' are.", remedy)
        return label_of(value)

    def _bands(self, rows: _Rows, suffix: str) -> tuple[Factor | Bands, list[int]]:
        column, cell = rows[0][f"column{suffix}"], f"level{suffix}"
        starts: list[float] = []
        labels: dict[float, ManualRow] = {}
        for row in rows:
            is_missing = level_key(row[cell]) == MISSING
            start = row.numbers.get(f"from{suffix}", np.inf if is_missing else -np.inf)
            if is_missing and start < np.inf:
                raise row.refusal(f"{MISSING} takes no 'from{suffix}'.")
            # Only the band that is listed first may be open, or a forgotten bound would move a band to the bottom.
            is_late = start == -np.inf and start not in labels and any(each < np.inf for each in labels)
            if is_late or level_key(labels.setdefault(start, row)[cell]) != level_key(row[cell]):
                if start == -np.inf:
                    raise row.refusal(f"it has no 'from{suffix}'.", "Only the first band may go without.")
                raise row.refusal(f"its band starts where that of row {labels[start].number} does.")
            starts.append(start)
        places = {start: place for place, start in enumerate(sorted(labels))}
        lowest, *cuts = (start for start in places if start < np.inf)
        if lowest > -np.inf and cuts:
            shown = labels[lowest][f"from{suffix}"] or label_of(lowest)
            message = f"The first band of '{column}' also takes values below {shown}."
            self.notices.append(Notice(code="open_first_band", message=message))
        usual = [*band_labels(cuts, np.array(cuts)), MISSING]
        levels = [labels[start][cell] or usual[place] for start, place in places.items()]
        named: dict[str, ManualRow] = {}
        for start, level in zip(places, levels, strict=True):
            _once(named, level_key(level), labels[start])
        low = lowest if lowest > -np.inf else cuts[0] - 1
        axis = Bands(name=column, column=column, levels=levels, cuts=cuts, low=low, high=max([low, *cuts]))
        return axis, [places[start] for start in starts]

"""The risk that a quote form or a rater opens on."""

from datetime import date

import numpy as np
import pandas as pd

from app.data.columns import MISSING, ColumnType, label_of
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.rating.derived import groupings
from app.rating.levels import Value, bounds_of, value_of, values_by_level
from app.rating.on_book import PlanOnBook


def typical_risk(subject: PlanOnBook) -> dict[str, Value]:
    """The book's policy whose levels are commonest, or else the base levels. It has raw and derived columns."""
    plan, types = subject.plan, subject.plan.preparation.types | subject.plan.tariff.column_types
    tables = [placed.table for placed in plan.tariff.tables()]
    rated = (subject.book.exposure > 0) & ~np.isnan(subject.rates) if subject.known_book else np.zeros(0, dtype=bool)
    if rated.any():
        commonness = np.zeros(subject.data.rows)
        for grouping in (table.grouping(subject.data) for table in tables):
            commonness += np.log1p(np.append(grouping.total(subject.book.exposure), 0))[grouping.levels()]
        row = int(np.argmax(np.where(rated, commonness, -1)))
        cells = {column: subject.data.series(column).iloc[row] for column in types if column in subject.data.types}
        found = {name: value_of(label_of(cell), types[name]) for name, cell in cells.items() if pd.notna(cell)}
        return dict.fromkeys(cells, MISSING) | {name: value for name, value in found.items() if value is not None}
    risk: dict[str, Value] = {
        offset.column: float(offset.scale == "multiplier") for peril in plan.tariff.perils for offset in peril.offsets
    }
    risk |= {axis.column: _in_level(axis, types[axis.column], axis.base) for table in tables for axis in table.axes}
    for name, groups in reversed(groupings(plan.preparation).items()):
        level = groups.levels.index(str(risk[name])) if risk.get(name) in groups.levels else 0
        risk.setdefault(groups.column, _in_level(groups, types[groups.column], level))
    return risk


def _in_level(axis: Factor | Bands, kind: ColumnType, level: int) -> Value:
    if isinstance(axis, Factor):
        return next(iter(values_by_level(axis, kind)[level]), MISSING)
    start = [*bounds_of(axis.model_copy(update={"cuts": [axis.low, *axis.cuts]}), kind), MISSING][level]
    # Spreadsheets have no earlier dates.
    return max(start, date(1900, 3, 1)) if isinstance(start, date) else start

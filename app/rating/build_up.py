"""A premium, factor by factor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.rating.tariff import Tariff, multiplier_of
from app.result import Row


@dataclass(frozen=True)
class _Line:
    step: str
    running: Floats
    levels: list[str] | None = None
    factor: Floats | None = None


def build_ups(tariff: Tariff, data: Dataset) -> list[list[Row]]:
    """For each row: its steps in order, each with its `level`, `factor` and the `running` amount after it."""
    lines = list(_lines(tariff, data))
    return [
        [
            {
                "step": line.step,
                "level": line.levels[row] if line.levels else None,
                "factor": None if line.factor is None else float(line.factor[row]),
                "running": float(line.running[row]),
            }
            for line in lines
        ]
        for row in range(data.rows)
    ]


def _lines(tariff: Tariff, data: Dataset) -> Iterator[_Line]:
    ones, pricing = np.ones(data.rows), tariff.pricing
    for peril in tariff.perils:
        running = peril.base_rate * ones
        yield _Line("Base rate" + (f": {peril.name}" if len(tariff.perils) > 1 else ""), running)
        for table in peril.tables:
            factor, labels = table.look_up(data), [*table.labels, "fallback"]
            running = running * factor
            yield _Line(table.name, running, [labels[level] for level in table.grouping(data).levels()], factor)
        others = [(offset.column, multiplier_of(offset, data)) for offset in peril.offsets]
        for step, factor in others + [("Large-loss loading", ones + peril.large_loss_loading)] * bool(
            peril.large_loss_loading
        ):
            running = running * factor
            yield _Line(step, running, factor=factor)
    cost = tariff.loss_cost(data) if len(tariff.perils) > 1 else running
    if len(tariff.perils) > 1:
        yield _Line("All perils", cost)
    if pricing.trend != 1:
        yield _Line("Trend", cost * pricing.trend, factor=ones * pricing.trend)
    if pricing.fixed_expense:
        yield _Line(f"Fixed expense of {pricing.fixed_expense:,.6g}", cost * pricing.trend + pricing.fixed_expense)
    if share := pricing.variable_expense + pricing.profit:
        yield _Line("Variable expense and profit", pricing.before_minimum(cost), factor=ones / (1 - share))
    if pricing.minimum_premium or pricing.rounding:
        yield _Line("Minimum premium and rounding", pricing.premium(cost))

"""Each policy's change as a product: the base rate's, each factor's on a common base, and what is left."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.rating.current import current_relativities
from app.rating.on_book import PlanOnBook
from app.rating.rerating import Rerating
from app.rating.tables import RateTable
from app.rating.tariff import Tariff, multiplier_of
from app.stats.display_levels import OTHER, display_levels
from app.stats.totals import Grouping

Columns = tuple[str, ...]
_MOST_LEVELS = 150


@dataclass(frozen=True)
class FactorChange:
    columns: Columns
    grouping: Grouping
    base: int
    exposure: Floats
    current: Floats
    proposed: Floats
    """These three are by level. Relativities are averaged over a level's exposure, and are 1 at `base`."""
    log_change: Floats
    """By row."""


class Side:
    """One plan's relativities, row by row. A premium column has those that it implies on the other plan's tables."""

    def __init__(self, rerating: Rerating, plan: PlanOnBook, other: PlanOnBook) -> None:
        self._rerating, self._plan = rerating, plan
        self.tariff = plan.plan.selected if isinstance(plan.plan.selected, Tariff) else None
        self.data: Dataset = rerating.rows_of(plan if self.tariff else other)
        self.tables: list[RateTable] = []
        if self.tariff:
            self.tables = [placed.table for placed in self.tariff.tables()]
            perils = self.tariff.perils
            self._base_rates = np.array([peril.base_rate * (1 + peril.large_loss_loading) for peril in perils])
        elif isinstance(other.plan.selected, Tariff):
            beside = replace(other, current=plan)
            one_way = {each.table.columns: each for each in other.plan.selected.tables() if len(each.table.axes) == 1}
            for placed in one_way.values():
                implied = np.nan_to_num(current_relativities(beside, placed), nan=1.0)
                self.tables.append(placed.table.replace(relativities=tuple(implied.tolist()), fallback=1.0))

    @property
    def factors(self) -> list[Columns]:
        offsets = [(each.column,) for peril in self.tariff.perils for each in peril.offsets] if self.tariff else []
        return list(dict.fromkeys([key_of(table) for table in self.tables] + offsets))

    def relativities(self, factor: Columns) -> Floats:
        """Perils are weighted by their base rates."""
        if not self.tariff:
            return self._product([table.look_up(self.data) for table in self.tables if key_of(table) == factor])
        by_peril = [
            self._product(
                [table.look_up(self.data) for table in peril.tables if key_of(table) == factor]
                + [multiplier_of(each, self.data) for each in peril.offsets if (each.column,) == factor]
            )
            for peril in self.tariff.perils
        ]
        return by_peril[0] if len(by_peril) == 1 else np.average(by_peril, axis=0, weights=self._base_rates)

    def base_rate(self) -> float:
        """With the loadings that are proportional to it."""
        if self.tariff:
            pricing = self.tariff.pricing
            return float(self._base_rates.sum() * pricing.trend / (1 - pricing.variable_expense - pricing.profit))
        rates = self._rerating.kept(self._plan.rates)
        for table in self.tables:
            rates = rates / table.look_up(self.data)
        return float(np.average(rates, weights=self._rerating.exposure))

    def _product(self, parts: list[Floats]) -> Floats:
        return parts[0] if len(parts) == 1 else np.prod(parts, axis=0) if parts else np.ones(self.data.rows)


def key_of(table: RateTable) -> Columns:
    return tuple(sorted(table.columns))


class Attribution:
    def __init__(self, rerating: Rerating) -> None:
        self._exposure = rerating.exposure
        self.proposed = Side(rerating, rerating.proposed, rerating.current)
        self.current = Side(rerating, rerating.current, rerating.proposed)
        self.log_base_change = float(np.log(self.proposed.base_rate() / self.current.base_rate()))
        """Complete once `factors` has been run through, since moving a factor's base moves the base rate."""

    def factors(self) -> Iterator[FactorChange]:
        """One at a time, so that memory does not grow with their number."""
        for factor in dict.fromkeys(self.proposed.factors + self.current.factors):
            grouping, base = self._levels(factor)
            exposure = grouping.total(self._exposure)
            base = base if base is not None and exposure[base] > 0 else int(exposure.argmax())
            old, new = self.current.relativities(factor), self.proposed.relativities(factor)
            with np.errstate(invalid="ignore"):
                was, now = (total / exposure for total in grouping.totals(old * self._exposure, new * self._exposure))
            shift = float(np.log(now[base] / was[base]))
            self.log_base_change += shift
            yield FactorChange(
                factor, grouping, base, exposure, was / was[base], now / now[base], np.log(new / old) - shift
            )

    def _levels(self, factor: Columns) -> tuple[Grouping, int | None]:
        """Those of the finest table that either plan has on it, and that table's base."""
        sides = [side for side in (self.proposed, self.current) if factor in side.factors]
        tables = [(table, side) for side in sides for table in side.tables if key_of(table) == factor]
        if tables:
            table, side = max(tables, key=lambda pair: len(pair[0].relativities))
            if len(factor) > 1 or len(table.relativities) <= _MOST_LEVELS:
                own = table.grouping(side.data)
                levels = np.where(own.level_of_code < 0, len(own.labels), own.level_of_code)
                return Grouping(own.codes, levels, [*own.labels, OTHER]), table.base
        return display_levels(sides[0].data, factor[0], self._exposure, most=40), None

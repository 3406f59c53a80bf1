"""The current plan's relativities, at the levels of a table of the proposed one."""

import numpy as np

from app.data.columns import Floats
from app.glm.estimation import estimate
from app.glm.families import Distribution
from app.glm.observations import Observations
from app.glm.terms.term import spans_of
from app.rating.on_book import PlanOnBook
from app.rating.tables import RateTable
from app.rating.tariff import Peril, PlacedTable, Tariff


def current_relativities(subject: PlanOnBook, placed: PlacedTable) -> Floats:
    """Against the table's base. NaN for a level with no exposure."""
    current, table, peril = subject.required_current(), placed.table, subject.plan.tariff.perils[placed.peril]
    if not isinstance(current.plan.selected, Tariff):
        key = ("implied", subject.id, peril.name, current.id, subject.book.columns)
        implied = subject.book.data.remember(key, lambda: _implied_by_premiums(subject, peril))
        return implied.get(table.columns, np.full(len(table.relativities), np.nan))
    perils, exposure = current.plan.tariff.perils, subject.book.exposure
    if len(subject.plan.tariff.perils) > 1:
        perils = tuple(each for each in perils if each.name == peril.name) or perils
    # Each row's cost, were all its other factors at the book's average.
    own = np.zeros(subject.data.rows)
    for each in perils:
        alike = [other.look_up(current.data) for other in each.tables if _counterpart(other, peril, subject) is table]
        relativity = np.prod(alike, axis=0)
        own += relativity * (np.nansum(each.loss_cost(current.data) / relativity * exposure) if perils[1:] else 1)
    weight = np.where(np.isnan(own), 0, exposure)
    volume, total = table.grouping(subject.data).totals(weight, np.nan_to_num(own) * weight)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(total / volume / (total[table.base] / volume[table.base]))


def _counterpart(other: RateTable, peril: Peril, subject: PlanOnBook) -> RateTable | None:
    """The one table of the proposed peril that takes this one's place, as zones do that of their postcodes."""

    def raw_columns(table: RateTable, plan: PlanOnBook) -> set[str]:
        return {raw for column in table.columns for raw in plan.plan.preparation.raw_columns(column)}

    raw = raw_columns(other, subject.required_current())
    same = [table for table in peril.tables if set(table.columns) == set(other.columns)]
    related = [table for table in peril.tables if raw_columns(table, subject) == raw]
    return min(same or related, key=lambda table: table.name != other.name, default=None)


def _implied_by_premiums(subject: PlanOnBook, peril: Peril) -> dict[tuple[str, ...], Floats]:
    """Premiums come with no tables, so a multiplicative model on this plan's levels recovers them."""
    rates, exposure = subject.required_current().rates, subject.book.exposure
    axes = [table.axes[0] for table in peril.tables if len(table.axes) == 1]
    usable = ~np.isnan(rates) & (exposure > 0)
    for axis in axes:
        usable &= axis.grouping(subject.data).levels() >= 0
    if not usable.any():
        return {}
    rate, weight = rates[usable], exposure[usable]
    rows = Observations(
        subject.data.where(usable), rate * weight, weight, rate, weight, rate * weight, None, [], "positive", object()
    )
    found = estimate(rows, Distribution("gamma", "log"), axes)
    values = np.where(np.isin(found.statuses, ("base", "estimated")), np.exp(found.optimum.coefficients), np.nan)
    return {axis.columns: values[span] for axis, span in zip(axes, spans_of(axes), strict=True)}

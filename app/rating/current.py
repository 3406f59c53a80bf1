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
        alike = [other.look_up(current.data) for other in each.tables if _is_alike(other, current, table, subject)]
        relativity = np.prod(alike, axis=0)
        own += relativity * (np.nansum(each.loss_cost(current.data) / relativity * exposure) if perils[1:] else 1)
    weight = np.where(np.isnan(own), 0, exposure)
    volume, total = table.grouping(subject.data).totals(weight, np.nan_to_num(own) * weight)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(total / volume / (total[table.base] / volume[table.base]))


def _is_alike(other: RateTable, current: PlanOnBook, table: RateTable, subject: PlanOnBook) -> bool:
    """Zones and the postcodes that they group are one factor, whatever their columns are called."""

    def raw_columns(each: RateTable, plan: PlanOnBook) -> set[str]:
        return {raw for column in each.columns for raw in plan.plan.preparation.raw_columns(column)}

    if set(other.columns) == set(table.columns):
        return True
    # One that has a table of its own in the proposed plan is compared there.
    has_match = any(set(each.table.columns) == set(other.columns) for each in subject.plan.tariff.tables())
    return not has_match and raw_columns(other, current) == raw_columns(table, subject)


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

"""What an adjustment would do to the book."""

import numpy as np

from app.data.columns import Floats
from app.rating.on_book import PlanOnBook
from app.rating.plan import Patch
from app.result import Heading, Result, heading, result_of, show, table_of_rows


def premium_change(subject: PlanOnBook, rates: Floats) -> float | None:
    """From the plan's premium to these rates, on the rows that both rate."""
    both = ~np.isnan(rates + subject.rates)
    before = subject.total(subject.rates, both)
    return subject.total(rates, both) / before - 1 if before else None


def effect_of(subject: PlanOnBook, patch: Patch, description: str) -> Result:
    old = subject.plan.tariff
    new = patch.applied_to(old)
    moved = []
    for key in patch.tables:
        before, after = (tariff.table_named(key).table for tariff in (old, new))
        rows = zip(before.labels, before.relativities, after.relativities, strict=True)
        moved += [
            {"level": level, "before": was, "after": now} for level, was, now in rows if abs(now / was - 1) > 1e-9
        ]
    columns = [heading("level", "Level", "text"), heading("before", "Now", "ratio"), heading("after", "After", "ratio")]
    tables = {"relativities": table_of_rows("Relativities that move", columns, moved).folded()}
    if subject.known_book is None:
        return result_of(f"{description}.", {}, tables)
    rates = new.rates(subject.data)
    with np.errstate(divide="ignore", invalid="ignore"):
        changes = (rates / subject.rates - 1)[subject.book.exposure > 0]
    changes, overall = changes[np.isfinite(changes)], premium_change(subject, rates)
    figures: dict[Heading, object] = {
        heading("premium_change", f"Total {subject.plan.rate_name}", "change"): overall,
        heading("policies_moved", "Rows that move", "count"): np.count_nonzero(np.abs(changes) > 1e-9),
        heading("largest_increase", "Largest rise", "change"): changes.max(initial=0),
        heading("largest_decrease", "Largest fall", "change"): changes.min(initial=0),
    }
    if newly := int(np.isnan(subject.rates).sum() - np.isnan(rates).sum()):
        figures[heading("newly_rated", "Rows newly rated", "count")] = newly
    return result_of(
        f"{description}. The book's {subject.plan.rate_name} moves by {show(overall, 'change')}.", figures, tables
    )

"""Exposure, claims and premium by level, and the rates between them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from app.data.columns import Flags, Floats
from app.data.dataset import Dataset
from app.data.roles import Roles, role_in_words
from app.errors import InvalidInput, counted
from app.result import Heading, Notice, Style, heading, show
from app.stats.display_levels import OTHER
from app.stats.rate_intervals import Rates, rates_by_level
from app.stats.totals import Grouping

# With fewer, chance alone moves a frequency by more than 40%.
ENOUGH_CLAIMS = 20


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    total: str
    volume: str
    style: Style = "number"

    @property
    def heading(self) -> Heading:
        return heading(self.name, self.label, self.style)

    def lacking(self, roles: Roles) -> list[str]:
        """Without an exposure, each row counts as one."""
        return [role for role in (self.total, self.volume) if role != "exposure" and not getattr(roles, role)]


MEASURES = (
    Measure("frequency", "Frequency", "claim_count", "exposure"),
    Measure("severity", "Severity", "claim_amount", "claim_count"),
    Measure("pure_premium", "Pure premium", "claim_amount", "exposure"),
    Measure("loss_ratio", "Loss ratio", "claim_amount", "premium", "percent"),
)
_TOTALS = {"exposure": "Exposure", "claim_count": "Claims", "claim_amount": "Claim amount", "premium": "Premium"}


def measures_of(roles: Roles) -> list[Measure]:
    return [measure for measure in MEASURES if not measure.lacking(roles)]


def roles_to_set(measures: Iterable[Measure], roles: Roles) -> str:
    """What to do to see these measures, or nothing if they can all be seen."""
    hidden = [measure for measure in measures if measure.lacking(roles)]
    lacking = list(dict.fromkeys(role_in_words(role) for measure in hidden for role in measure.lacking(roles)))
    if not lacking:
        return ""
    return (
        f"To see {_and([measure.label.lower() for measure in hidden])}, set the {_and(lacking)} "
        f"role{'s' * (len(lacking) > 1)} on the dataset's Overview."
    )


def _and(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def pooling_notices(column: str, levels: Grouping, exposure: Floats) -> list[Notice]:
    pooled = int((levels.level_of_code == levels.labels.index(OTHER)).sum()) if OTHER in levels.labels else 0
    if pooled < 2:
        return []
    share = levels.total(exposure)[levels.labels.index(OTHER)] / exposure.sum()
    message = f"The {pooled:,} smallest levels of '{column}' are pooled as {OTHER}: {share:.1%} of the exposure."
    return [Notice(code="pooled_levels", message=message)]


class Experience:
    def __init__(self, data: Dataset, roles: Roles) -> None:
        self.data, self.roles = data, roles
        self.values = {"exposure": np.ones(data.rows)} | {
            role: data.numbers(column) for role in _TOTALS if (column := getattr(roles, role))
        }
        self.exposure = np.fmax(self.values["exposure"], 0)
        """As a weight: zero where it is missing or negative."""
        if not self.exposure.any():
            raise InvalidInput(
                "No row that may be explored has any exposure.", "Check the exposure role and the dataset's split."
            )
        outcome = self.values.get("claim_amount", np.zeros(data.rows))
        self.claims = np.fmax(self.values.get("claim_count", outcome > 0), 0.0)
        """Without a count, one for each row with an amount."""

    @property
    def measures(self) -> list[Measure]:
        """In a file of single claims the frequency is 1, and the pure premium repeats the severity."""
        is_claims = not self.roles.exposure and self.roles.claim_count and (self.claims == 1).all()
        return [each for each in measures_of(self.roles) if not (is_claims and each.volume == "exposure")]

    def totals(self, levels: Grouping) -> dict[Heading, Floats]:
        """Of every row, so that they reconcile to the file."""
        return {heading("rows", "Rows", "count"): levels.total(np.ones(self.data.rows))} | {
            heading(role, _TOTALS[role], "amount"): levels.total(np.where(np.isnan(values), 0, values))
            for role, values in self.values.items()
        }

    def rates(self, measure: Measure, levels: Grouping) -> Rates:
        usable = self._usable(measure)
        total, volume, claims = (
            each if usable.all() else np.where(usable, each, 0)
            for each in (self.values[measure.total], self.values[measure.volume], self.claims)
        )
        return rates_by_level(levels, total, volume, claims, is_per_claim=measure.volume == "claim_count")

    def overall(self, measure: Measure) -> float | None:
        usable = self._usable(measure)
        total, volume = (self.values[role].sum(where=usable) for role in (measure.total, measure.volume))
        return float(total / volume) if volume else None

    def notices(self, measures: Iterable[Measure], whole: Dataset) -> list[Notice]:
        """Every row of `whole` that is not behind these rates."""
        found = []
        if not self.roles.exposure:
            found.append(("no_exposure", "Each row counts as one. Set the exposure role on the dataset's Overview."))
        if sealed := whole.rows - self.data.rows:
            found.append(("test_rows", f"Left out: {counted(sealed, 'test row')}, whose outcomes stay sealed."))
        measures_by_reason: dict[str, list[str]] = {}
        for measure in measures:
            total, volume = self.values[measure.total], self.values[measure.volume]
            total_name, volume_name = getattr(self.roles, measure.total), getattr(self.roles, measure.volume)
            is_per_claim = measure.volume == "claim_count"
            no_volume = ~(volume > 0) & ((np.abs(total) > 0) | (not is_per_claim))
            for rows, reason in [
                (no_volume, f"{volume_name} is zero, negative or missing"),
                (np.isnan(total) & (volume > 0), f"{total_name} is missing"),
            ]:
                if count := int(rows.sum()):
                    held = np.nansum(total[rows])
                    holding = f", holding {show(held, 'amount')} of {total_name}" if held else ""
                    words = f"{counted(count, 'row')} where {reason}{holding}"
                    measures_by_reason.setdefault(words, []).append(measure.label.lower())
            if is_per_claim and (nil := int(((volume > 0) & (total == 0)).sum())):
                found.append(("nil_claims", f"Severity includes {counted(nil, 'row')} with claims and a nil amount."))
        found += [("left_out", f"Left out of {_and(names)}: {words}.") for words, names in measures_by_reason.items()]
        return [Notice(code=code, message=message) for code, message in found]

    def _usable(self, measure: Measure) -> Flags:
        return (self.values[measure.volume] > 0) & ~np.isnan(self.values[measure.total])

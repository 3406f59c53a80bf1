"""A rating plan: a tariff as it was built, and the adjustments made to it since."""

from datetime import datetime
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from app.data.columns import Floats
from app.data.dataset import Dataset
from app.data.preparation.scoring import ScoringSteps
from app.errors import InvalidInput
from app.frozen import Frozen
from app.rating.book import BookColumns
from app.rating.tariff import PremiumColumn, Pricing, Tariff
from app.result import Notice


class TablePatch(Frozen):
    relativities: tuple[float, ...]
    fallback: float | None


class Patch(Frozen):
    """What an adjustment came to. It needs no data to replay, so a plan outlives its book."""

    tables: dict[str, TablePatch] = Field(default_factory=dict)
    base_rates: dict[int, float] = Field(default_factory=dict)
    """By the peril's place."""
    large_loss_loadings: dict[int, float] = Field(default_factory=dict)
    pricing: Pricing | None = None

    def applied_to(self, tariff: Tariff) -> Tariff:
        tables = [list(peril.tables) for peril in tariff.perils]
        for key, patch in self.tables.items():
            placed = tariff.table_named(key)
            tables[placed.peril][placed.place] = placed.table.replace(**dict(patch))
        perils = [
            peril.replace(
                tables=tables[index],
                base_rate=self.base_rates.get(index, peril.base_rate),
                large_loss_loading=self.large_loss_loadings.get(index, peril.large_loss_loading),
            )
            for index, peril in enumerate(tariff.perils)
        ]
        return tariff.model_copy(update={"perils": tuple(perils), "pricing": self.pricing or tariff.pricing})


class Adjusted(Frozen):
    """One step of a plan's history."""

    request: dict[str, Any]
    description: str
    reason: str
    made_at: datetime
    premium_change: float | None
    """On the book, when it was made."""
    patch: Patch


class Source(Frozen):
    peril: str
    model: str
    name: str


class TabulationError(Frozen):
    """How far the tables are from the models' curves, over the book."""

    largest: float
    average: float
    total: float


class RatingPlan(Frozen):
    indicated: Annotated[Tariff | PremiumColumn, Field(discriminator="kind")]
    steps: tuple[Adjusted, ...] = ()
    sources: tuple[Source, ...] = ()
    controls: dict[str, str] = Field(default_factory=dict)
    """The value at which each control column is held."""
    tabulation_error: TabulationError | None = None
    notices: tuple[Notice, ...] = ()
    preparation: ScoringSteps = ScoringSteps()
    book: BookColumns | None = None
    current: str | None = None
    """The id of the plan that is charged now."""

    @cached_property
    def selected(self) -> Tariff | PremiumColumn:
        tariff = self.indicated
        for step in self.steps:
            assert isinstance(tariff, Tariff)
            tariff = step.patch.applied_to(tariff)
        return tariff

    @property
    def tariff(self) -> Tariff:
        """The selected tariff, for work that needs tables."""
        if not isinstance(self.selected, Tariff):
            raise InvalidInput("This plan is a dataset's premium column, and has no tables.", "Use it for comparison.")
        return self.selected

    def prepared(self, data: Dataset) -> Dataset:
        """The rows with any columns that the plan needs and can work out from theirs."""
        needed = self.indicated.needed_columns
        if set(needed) <= set(data.types):
            return data
        derivation = self.preparation.derivation(needed, data.types)
        for column in (source for sources in derivation.sources.values() for source in sources):
            data.require(column, "dataset")
        return derivation.run(data)

    def rates(self, data: Dataset) -> Floats:
        """Premium per unit of exposure. NaN where a row cannot be rated."""
        return self.selected.rates(self.prepared(data))

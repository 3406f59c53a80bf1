"""A rating plan: a tariff as it was built, and the adjustments made to it since."""

from datetime import datetime
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from app.data.dataset import Dataset
from app.data.preparation.scoring import ScoringSteps
from app.errors import InvalidInput
from app.frozen import Frozen
from app.glm.terms.bands import Bands
from app.glm.terms.ranges import outside_range
from app.rating.book import BookColumns
from app.rating.limits import ChangeLimits
from app.rating.tariff import PremiumColumn, Pricing, Tariff
from app.result import Notice
from app.stats.prediction import Prediction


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
    limits: ChangeLimits | None = None
    solved_within: ChangeLimits | None = None
    """The limits that these base rates allow for, if they were solved to reach a total."""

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

    @property
    def limits(self) -> ChangeLimits:
        """On each policy's change from the current plan. A quote has no current premium, so it ignores them."""
        return next((step.patch.limits for step in self.steps[::-1] if step.patch.limits), ChangeLimits())

    @property
    def solved_within(self) -> ChangeLimits:
        return next((step.patch.solved_within for step in self.steps[::-1] if step.patch.solved_within), ChangeLimits())

    @property
    def last_balanced_to(self) -> str | None:
        return next((step.request["to"] for step in self.steps[::-1] if step.request["kind"] == "balance"), None)

    @property
    def is_loss_cost(self) -> bool:
        """Whether it is still what its models expect to pay, with no expenses and no level taken from elsewhere."""
        if not self.sources or not isinstance(self.selected, Tariff):
            return False
        pricing = self.selected.pricing
        is_loaded = pricing.fixed_expense or pricing.variable_expense or pricing.profit
        return not is_loaded and self.last_balanced_to != "current"

    @property
    def is_frequency(self) -> bool:
        """Whether its rates are numbers of claims. A base rate that is given makes them money."""
        is_priced = any(step.request.get("base_rate") for step in self.steps)
        return bool(self.book and self.book.counts_claims) and self.is_loss_cost and not is_priced

    @property
    def rate_name(self) -> str:
        return "expected claim count" if self.is_frequency else "premium"

    def predict(self, data: Dataset) -> Prediction:
        """A manual's bands say nothing of a range, so only a plan from models remarks on numbers beyond it."""
        axes = {axis.column: axis for placed in self.tariff.tables() for axis in placed.table.axes if self.sources}
        ranged = (axis for axis in axes.values() if isinstance(axis, Bands))
        beyond = [remark for axis in ranged for remark in outside_range(data, axis.column, axis.low, axis.high)]
        return self.tariff.predict(data).with_remarks(beyond)

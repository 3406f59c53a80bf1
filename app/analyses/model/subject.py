"""A fitted model together with its dataset: what every model analysis is given."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from app import memory
from app.analyses.analysis import chosen_from
from app.data.dataset import Dataset, Part
from app.data.roles import Roles
from app.errors import InvalidInput, counted
from app.glm.fitted import FittedModel
from app.glm.observations import Observations, observe
from app.glm.predict import predict
from app.glm.treatments import unfit_columns
from app.result import Notice
from app.stats.scored import Scored

ROWS_OPTION = chosen_from("rows", "Rows", "Which part of the split. Validation rows where there are any.")


@dataclass(frozen=True)
class Judged:
    """Some rows, and the model's prices for them."""

    observations: Observations
    scored: Scored
    label: str
    """Such as "validation rows"."""
    notices: list[Notice]

    @property
    def data(self) -> Dataset:
        return self.observations.data


@dataclass(frozen=True)
class ModelOnData:
    model: FittedModel
    dataset: Dataset
    name: str = ""
    id: str | None = None
    test_is_open: bool = False
    roles: Roles = field(default_factory=Roles)
    _token: object = field(default_factory=object, init=False, repr=False)

    @property
    def cache_key(self) -> tuple[str, object] | None:
        return (self.id, self.test_is_open) if self.id else None

    def remember[T](self, what: Hashable, compute: Callable[[], T]) -> T:
        return (
            memory.remember(self.id, what, compute) if self.id else self.dataset.remember((self._token, what), compute)
        )

    def unused_columns(self) -> list[str]:
        """Those that could be added as terms: never an id, an outcome or a copy of one."""
        spec = self.model.spec
        used = {spec.response, spec.exposure, spec.weights, *self.model.needed_columns}
        unfit = unfit_columns(self.dataset, self.roles)
        return [column for column in self.dataset.types if column not in used and column not in unfit]

    @property
    def observations(self) -> Observations:
        """The rows that it was fitted on."""
        return observe(self.dataset, self.model.spec, self.model.spec.fitted_parts)

    @property
    def fixed_terms(self) -> list[str]:
        """Those with relativities that were given, not estimated."""
        return [term.title for term in self.model.spec.terms if getattr(term, "fixed", None)]

    @property
    def volume_name(self) -> str:
        spec = self.model.spec
        return " × ".join(filter(None, (spec.exposure, spec.weights))) or "Rows"

    @property
    def rate_name(self) -> str:
        spec = self.model.spec
        return f"{spec.response} per {spec.exposure}" if spec.exposure else spec.response

    @property
    def _holds_nothing_out(self) -> bool:
        return self.dataset.split is None or self.model.spec.fit_on == "all"

    def parts(self) -> list[Part]:
        """The parts that it can be judged on, the fairest first."""
        if self._holds_nothing_out:
            return ["training"]
        parts: list[Part] = ["validation", "training", "test"]
        return [part for part in parts[: 2 + self.test_is_open] if observe(self.dataset, self.model.spec, (part,)).rows]

    def choices(self, source: str) -> dict[str, str]:
        if source == "rows":
            return {part: part.capitalize() for part in self.parts()}
        if source == "terms":
            return {term.name: term.name for term in self.model.terms}
        return {column: column for column in self.dataset.types if column != self.dataset.split}

    def judged(self, part: Part | None = None) -> Judged:
        parts = self.parts()
        part = part or parts[0]
        if part not in parts:
            is_sealed = part == "test" and len(parts) > 1 and not self.test_is_open
            raise InvalidInput(
                "The test rows are sealed." if is_sealed else f"This model has no {part} rows.",
                "Open them for this model first. That is recorded."
                if is_sealed
                else f"Choose from: {', '.join(parts)}.",
                field="rows",
            )
        observations = self.observations if part == "training" else observe(self.dataset, self.model.spec, (part,))
        rate = observations.data.remember(
            ("rate", self.id or self._token), lambda: predict(self.model, observations.data).rate
        )
        rated = ~np.isnan(rate)
        if not rated.any():
            raise InvalidInput(
                f"The model can rate none of the {part} rows.", "Look for a term such as year.", field="rows"
            )
        notices = []
        if unrated := int((~rated).sum()):
            message = f"Left out: {counted(unrated, f'{part} row')} that the model cannot rate."
            notices.append(Notice(code="unrated_rows", message=message))
        return Judged(
            observations.where(rated),
            Scored(observations.actual, rate, observations.weight).where(rated),
            "the rows it was fitted on" if self._holds_nothing_out else f"{part} rows",
            notices,
        )

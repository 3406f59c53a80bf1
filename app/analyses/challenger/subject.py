"""A challenger with its dataset. Its `model` is the baseline, which says what was fitted and on which rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from app.analyses.model.subject import Judged, ModelOnData
from app.challengers.challenger import Challenger
from app.challengers.features import matrix_of
from app.data.columns import Floats, Positions
from app.data.dataset import Dataset, Part
from app.errors import InvalidInput, counted
from app.glm.predict import predict
from app.result import Notice

_ROWS_AVERAGED = 1000


def some_of(rows: int, most: int) -> Positions:
    return np.random.default_rng(0).permutation(rows)[:most]


def at_rates(base: Judged, rate: Floats, whose: str) -> Judged:
    """A baseline's rows under other rates, without those that have none."""
    rated, notices = ~np.isnan(rate), base.notices
    if not rated.any():
        raise InvalidInput(f"{whose.capitalize()} can rate none of {base.label}.", "Look for a column such as year.")
    if unrated := int((~rated).sum()):
        message = f"Left out: {counted(unrated, 'row')} that {whose} cannot rate."
        notices = [*notices, Notice(code="unrated_rows", message=message)]
    return Judged(base.observations.where(rated), replace(base.scored, rate=rate).where(rated), base.label, notices)


@dataclass(frozen=True)
class ChallengerOnData(ModelOnData):
    challenger: Challenger = field(kw_only=True)

    def choices(self, source: str) -> dict[str, str]:
        return {name: name for name in self.challenger.columns} if source == "features" else super().choices(source)

    def judged(self, part: Part | None = None) -> Judged:
        if part == "test":
            raise InvalidInput("Challengers are not judged on the test rows.", "Use the validation rows.", field="rows")
        base = super().judged(part)
        rate = self.remember(("rate", base.label), lambda: self.challenger.predict(base.data).rate)
        return at_rates(base, rate, "the challenger")

    def inputs(self, data: Dataset) -> tuple[Floats, Floats]:
        return predict(self.model, data).rate, matrix_of(self.challenger.features, data)

    def partial_dependence(self, column: str, values: Dataset) -> Floats:
        """The average rate of some training rows, were all to have each of these values. NaN for one it refuses."""
        place, observations = self.challenger.columns.index(column), self.observations
        feature, chosen = self.challenger.features[place], some_of(observations.rows, _ROWS_AVERAGED)
        start, matrix = self.inputs(observations.data.subset(chosen))
        rates = np.empty(values.rows)
        for index, value in enumerate(feature.values(values)):
            matrix[:, place] = value
            rates[index] = np.average(self.challenger.rates(start, matrix), weights=observations.weight[chosen])
        for remark in feature.remarks(values):
            if remark.is_error:
                rates[remark.rows] = np.nan
        return rates

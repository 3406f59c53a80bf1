"""Actual and expected totals by level, with the intervals and the test that the model's family gives them."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from app.analyses.model.subject import Judged, ModelOnData
from app.data.columns import Flags, Floats
from app.glm.fitted import FittedModel
from app.glm.working import working_mean, working_rows
from app.result import Heading, heading
from app.stats.total_intervals import amount_limits, count_limits, event_limits, normal_limits
from app.stats.totals import Grouping

# With fewer expected claims than this, or their like in precision, a total is too skewed for the χ² test.
_LEAST_CLAIMS = 5


@dataclass(frozen=True)
class Experience:
    model: FittedModel
    exposure: Floats
    actual: Floats
    expected: Floats
    variance: Floats

    @staticmethod
    def by(levels: Grouping, model: FittedModel, judged: Judged) -> Experience:
        scored = judged.scored
        exposure, variance = levels.totals(scored.exposure, _variance_of_rows(model, judged))
        actual, expected = levels.totals(scored.actual, scored.expected)
        return Experience(model, np.where(exposure > 0, exposure, np.nan), actual, expected, variance)

    @property
    def _range(self) -> str:
        return self.model.distribution.family.response_range

    @property
    def is_thin(self) -> Flags:
        if self._range == "any":
            return np.isnan(self.exposure)
        rarer = np.fmin(self.expected, self.exposure - self.expected) if self._range == "proportion" else self.expected
        return rarer**2 <= _LEAST_CLAIMS * self.variance

    @np.errstate(divide="ignore", invalid="ignore")
    def limits(self) -> tuple[Floats, Floats]:
        if self._range == "any":
            return normal_limits(self.actual, self.variance)
        if self._range == "proportion":
            return event_limits(self.actual, self.expected, self.variance, self.exposure)
        limits = amount_limits if self._range == "positive" else count_limits
        return limits(self.actual, self.expected, self.variance)

    def is_outside(self) -> Flags:
        lower, upper = self.limits()
        return (self.expected < lower) | (self.expected > upper)

    @np.errstate(divide="ignore", invalid="ignore")
    def scores(self) -> Floats:
        return np.asarray((self.actual - self.expected) / np.sqrt(self.variance))

    def pattern_p_value(self, inflation: float = 1.0) -> float:
        """Whether the levels differ among themselves. A gap that all of them share is no pattern."""
        used = ~self.is_thin & (self.variance > 0)
        if used.sum() < 2:
            return np.nan
        scores = self.scores()[used]
        shared = (self.exposure if self._range == "any" else self.expected)[used] / np.sqrt(self.variance[used])
        statistic = np.sum((scores - shared * (scores @ shared) / (shared @ shared)) ** 2)
        return float(special.chdtrc(used.sum() - 1, statistic / inflation))

    def ratio(self, totals: Floats) -> Floats:
        return totals / np.where(self.expected > 0, self.expected, np.nan)

    def columns(self, subject: ModelOnData) -> dict[Heading, Floats | Flags]:
        lower, upper = self.limits()
        return {
            heading("exposure", subject.volume_name, "amount"): np.nan_to_num(self.exposure),
            heading("actual", "Actual", "amount"): self.actual,
            heading("expected", "Expected", "amount"): self.expected,
            heading("actual_rate", "Actual rate"): self.actual / self.exposure,
            heading("expected_rate", "Expected rate"): self.expected / self.exposure,
            heading("ratio", "Actual ÷ expected", "ratio"): self.ratio(self.actual),
            heading("ratio_lower", "Lower 95%", "ratio"): self.ratio(lower),
            heading("ratio_upper", "Upper 95%", "ratio"): self.ratio(upper),
            heading("outside", "Beyond chance", "text"): self.is_outside(),
            heading("thin", "Too thin to judge", "text", shown=False): self.is_thin,
        }


def _variance_of_rows(model: FittedModel, judged: Judged) -> Floats:
    scored, distribution = judged.scored, model.distribution
    if distribution.name == "lognormal":
        # Its dispersion is that of the logs. Totals need the scatter of the amounts themselves.
        scatter = np.mean(scored.exposure * (judged.observations.rate / scored.rate - 1) ** 2)
        return np.asarray(scatter * scored.exposure * scored.rate**2)
    mean = working_mean(judged.observations, distribution, scored.rate, None)
    weight = working_rows(judged.observations, distribution).weight
    return np.asarray(model.fit.dispersion * weight * distribution.build().variance(mean))

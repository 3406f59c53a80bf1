"""A fitted model: plain data that predicts without its training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from app.data.columns import ColumnType, Floats, Positions
from app.errors import unknown_name
from app.frozen import Frozen
from app.glm.families import Distribution
from app.glm.observations import LeftOut
from app.glm.spec import ModelSpec
from app.glm.terms.catalogue import AnyTerm
from app.glm.terms.term import Status, Term, spans_of
from app.result import Notice
lazy from app.glm import coded_glm


class FitSummary(Frozen):
    rows: int
    exposure: float
    response: float
    parameters: int
    df_residual: int
    deviance: float
    null_deviance: float
    pearson: float
    dispersion: float
    power: float | None = None
    alpha: float | None = None
    retransformation: float | None = None
    """For a lognormal model, the factor from the exponential of the fitted log to the mean. The base rate has it."""
    spreads: dict[str, float] = Field(default_factory=dict)
    """For each term with credibility, the standard deviation of its levels' true effects."""
    iterations: int
    left_out: list[LeftOut]


@dataclass(frozen=True)
class Inference:
    """Estimates on the link scale, with 95% intervals and two-sided tests against zero."""

    estimate: Floats
    std_error: Floats
    lower: Floats
    upper: Floats
    p_value: Floats


class FittedModel(Frozen):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    spec: ModelSpec
    column_types: dict[str, ColumnType]
    """Of the columns that scoring reads."""
    terms: list[AnyTerm]
    coefficients: list[float]
    """The intercept, then each term's. A level with no claims holds the value at which it is priced."""
    statuses: list[Status]
    covariance: np.ndarray[Any, Any] = Field(exclude=True, repr=False)
    """Of the coefficients, dispersion included. Zero where one is not estimated; empty under a penalty."""
    fit: FitSummary
    notices: list[Notice]

    @property
    def distribution(self) -> Distribution:
        shape = self.fit.alpha if self.fit.power is None else self.fit.power
        return Distribution(self.spec.family, self.spec.link_name, shape, self.spec.is_shape_estimated)

    @property
    def fitted_coefficients(self) -> Floats:
        """Without the retransformation."""
        coefficients = np.array(self.coefficients)
        coefficients[0] -= np.log(self.fit.retransformation or 1)
        return coefficients

    @property
    def needed_columns(self) -> list[str]:
        """Those without which a row cannot be rated."""
        columns = [column for term in self.terms for column in term.columns]
        return list(dict.fromkeys(columns + [offset.column for offset in self.spec.offsets]))

    def spans(self) -> Iterator[tuple[Term, slice]]:
        return zip(self.terms, spans_of(self.terms), strict=True)

    def term_named(self, name: str, field: str | None = None) -> tuple[Term, slice]:
        for term, span in self.spans():
            if term.name == name:
                return term, span
        raise unknown_name("term", name, (term.name for term in self.terms), field)

    def infer(self, span: slice | Positions, contrasts: Floats | None = None) -> Inference:
        """For a term's coefficients, or for the combinations of them in the rows of `contrasts`."""
        if self.spec.is_penalised:
            found = np.array(self.coefficients)[span]
            found = found if contrasts is None else contrasts @ found
            return Inference(found, *np.full((4, len(found)), np.nan))
        estimates, covariance = np.array(self.coefficients)[span], self.covariance[span][:, span]
        if contrasts is not None:
            estimates, covariance = contrasts @ estimates, contrasts @ covariance @ contrasts.T
        use_t = not self.distribution.family.fixed_dispersion
        results = coded_glm.LikelihoodModelResults(None, estimates, covariance, use_t=use_t)
        results.df_resid = self.fit.df_residual
        lower, upper = results.conf_int().T
        return Inference(estimates, results.bse, lower, upper, results.pvalues)

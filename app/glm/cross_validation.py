"""Each fold of the fitted rows, judged by a model that never saw it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.cluster import spread
from app.data.columns import Positions
from app.errors import FitFailed, InvalidInput
from app.glm.at_estimates import deviance_of_rates
from app.glm.fit import fit_observations
from app.glm.fitted import FittedModel
from app.glm.observations import Observations
from app.glm.predict import predict
from app.glm.spec import ModelSpec
from app.stats.ranking import Ranking


@dataclass(frozen=True)
class FoldScore:
    rows: int
    exposure: float
    unrated_rows: int
    """Priced as if the model had no terms. Leaving them out would reward a model for failing on hard rows."""
    deviance: float
    """Per unit of exposure, as is the next."""
    null_deviance: float
    gini: float
    actual_over_expected: float


@dataclass(frozen=True)
class Refitter:
    spec: ModelSpec
    start: FittedModel

    def __call__(self, rows: Observations) -> FittedModel:
        return fit_observations(rows, self.spec, self.start)


def cross_validate(observations: Observations, fold_of_row: Positions, fit: Refitter) -> list[FoldScore]:
    def score(rows: Observations, fold: int) -> FoldScore:
        others, held_out = rows.where(fold_of_row != fold), rows.where(fold_of_row == fold)
        try:
            model = fit(others)
        except (FitFailed, InvalidInput) as error:
            cause = f"Without fold {fold + 1} the model cannot be fitted. {error.cause}"
            raise FitFailed(cause, "Group thin levels, or use more folds.") from None
        return score_fold(model, others, held_out)

    folds, doing = range(int(fold_of_row.max()) + 1), "Fitting without each fold"
    return spread(score, observations, folds, doing, lambda rows: rows.detached(fit.start.column_types))


def score_fold(model: FittedModel, fitted_on: Observations, held_out: Observations) -> FoldScore:
    null = fit_observations(fitted_on, model.spec.replace(terms=(), power=model.fit.power, alpha=model.fit.alpha))
    rate, flat = predict(model, held_out.data).rate, predict(null, held_out.data).rate
    is_unrated, exposure = np.isnan(rate), held_out.weight.sum()
    rate = np.where(is_unrated, flat, rate)
    return FoldScore(
        rows=held_out.rows,
        exposure=exposure,
        unrated_rows=int(is_unrated.sum()),
        deviance=deviance_of_rates(model, held_out, rate) / exposure,
        null_deviance=deviance_of_rates(null, held_out, flat) / exposure,
        gini=Ranking.by(rate, held_out.weight).gini(held_out.actual),
        actual_over_expected=float(held_out.actual.sum() / (rate @ held_out.weight)),
    )


def refitter(model: FittedModel) -> Refitter:
    """Fits the model's spec to other rows. Its power or alpha is held, so that the folds' deviances share a scale."""

    def portable(term: dict[str, Any]) -> dict[str, Any]:
        # A chosen base may have no claims in a fold, and moves no price unless levels are fixed against it.
        return term | {"base": None} if "base" in term and not term.get("fixed") else term

    terms = [portable(term.model_dump()) for term in model.spec.terms]
    spec = model.spec.replace(terms=terms, power=model.fit.power, alpha=model.fit.alpha)
    return Refitter(spec, model)


def mean_and_error(values: list[float]) -> tuple[float, float]:
    """Over the folds that have a value: one without claims has no Gini."""
    known = [value for value in values if np.isfinite(value)]
    return (
        (float(np.mean(known)), float(np.std(known, ddof=1) / np.sqrt(len(known))))
        if len(known) > 1
        else (np.nan, np.nan)
    )

"""A fitted challenger: plain data that predicts without its training rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator
lazy import lightgbm

from app.challengers.ensembles import bag, boost
from app.challengers.features import Feature, features_of, matrix_of
from app.challengers.growing import TrainingRows, leaves_of
from app.challengers.loss import Loss, distribution_for
from app.challengers.options import ChallengerOptions
from app.challengers.tree import Node, Subtree, pruned_tree
from app.data.columns import ColumnType, Floats
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.frozen import Frozen
from app.glm.fit import fit_model
from app.glm.fitted import FittedModel
from app.glm.observations import observe
from app.glm.predict import predict
from app.glm.spec import ModelSpec
from app.stats.prediction import Prediction


class Challenger(Frozen):
    format: Literal[1] = 1
    options: ChallengerOptions
    baseline: FittedModel
    """A GLM with the offsets and no terms. The trees start from its rates."""
    features: list[Feature]
    column_types: dict[str, ColumnType]
    unit: float
    level: float = 1.0
    """Brings boosted rates to the training rows' total, which a Gamma or Tweedie deviance leaves them short of."""
    trees: int
    grown: str = Field(repr=False)
    """In LightGBM's text format."""
    errors: list[float] = Field(default_factory=list)
    nodes: list[Node] = Field(default_factory=list)
    subtrees: list[Subtree] = Field(default_factory=list)

    @field_validator("baseline", mode="before")
    @classmethod
    def _without_covariance(cls, value: Any) -> Any:
        return {**value, "covariance": np.zeros((1, 1))} if isinstance(value, dict) else value

    @cached_property
    def loss(self) -> Loss:
        return Loss(self.baseline.distribution, self.unit)

    @cached_property
    def _booster(self) -> Any:
        return lightgbm.Booster(model_str=self.grown)

    @property
    def columns(self) -> list[str]:
        return [feature.column for feature in self.features]

    @property
    def needed_columns(self) -> list[str]:
        return list(dict.fromkeys(self.columns + self.baseline.needed_columns))

    def rates(self, start: Floats, matrix: Floats) -> Floats:
        if not self.trees:
            return start
        leaves = leaves_of(self._booster, matrix)
        if self.options.kind == "boosting":
            return self.level * self.loss.boosted(start, leaves)
        return self.loss.averaged(start, leaves / self.trees)

    def predict(self, data: Dataset) -> Prediction:
        start = predict(self.baseline, data)
        rate = self.rates(start.rate, matrix_of(self.features, data))
        return Prediction(rate, start.remarks).with_remarks(
            remark for feature in self.features for remark in feature.remarks(data)
        )


def keeps_rows_back(spec: ModelSpec, dataset: Dataset) -> bool:
    """Whether trees on the model's rows would stay clear of the validation and test rows."""
    return spec.fit_on == "training" or dataset.split is None


def fit_challenger(
    model: FittedModel, dataset: Dataset, options: ChallengerOptions, unused: Sequence[str], policy_id: str | None
) -> Challenger:
    spec, distribution = model.spec, distribution_for(model)
    if not keeps_rows_back(spec, dataset):
        cause = "This version is fitted on all rows, so none are left to judge a challenger on."
        raise InvalidInput(cause, "Challenge a version that is fitted on the training rows.", field="model")
    if spec.offsets and spec.link_name != distribution.link:
        cause = f"Trees for this family use the {distribution.link} link, under which the offsets would mean otherwise."
        raise InvalidInput(cause, f"Refit the model with the {distribution.link} link.", field="model")
    if spec.offsets and spec.family == "binomial" and options.kind != "boosting":
        raise InvalidInput("Averaged leaves cannot carry an offset on the odds.", "Choose boosting.", field="kind")
    plain = spec.replace(
        family=distribution.name, power=distribution.shape, alpha=None, link=None, penalty=None, terms=()
    )
    baseline, observations = fit_model(dataset, plain), observe(dataset, spec, spec.fitted_parts)
    features = features_of(model, observations, unused if options.unused_columns else ())
    start = predict(baseline, observations.data).rate
    rows = TrainingRows(observations, features, start, distribution, policy_id, options.seed)
    types = baseline.column_types | {feature.column: dataset.types[feature.column] for feature in features}
    return Challenger(
        options=options,
        baseline=baseline,
        features=features,
        column_types=types,
        unit=rows.loss.unit,
        **_grow(rows, options),
    )


def _grow(rows: TrainingRows, options: ChallengerOptions) -> dict[str, Any]:
    depth, smallest = options.depth, options.smallest_leaf
    if options.kind == "tree":
        booster, nodes, subtrees = pruned_tree(rows, depth or 4, smallest, options.complexity)
        return {"grown": booster.model_to_string(), "trees": 1, "nodes": nodes, "subtrees": subtrees}
    if options.kind == "boosting":
        found = boost(rows, options.trees or 1000, depth or 4, smallest, options.learning_rate or 0.05)
    else:
        found = bag(rows, options.trees or 100, depth or 12, smallest, 1 / 3 if options.kind == "forest" else 1)
    return {
        "grown": found.booster.model_to_string(),
        "trees": found.trees,
        "errors": found.errors,
        "level": found.level,
    }

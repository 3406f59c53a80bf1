"""Changes to a fitted model, each of which gives the spec of its next version."""

from typing import Any, Literal

from pydantic import ValidationError

from app.errors import InvalidInput, invalid_fields
from app.frozen import Frozen
from app.glm.fitted import FittedModel
from app.glm.spec import ModelSpec


class Change(Frozen):
    """New values for fields of the spec."""

    kind: Literal["change"] = "change"
    changes: dict[str, Any]

    def apply(self, model: FittedModel) -> ModelSpec:
        if self.changes.get("dataset", model.spec.dataset) != model.spec.dataset:
            raise InvalidInput("A version keeps its model's dataset.", "Fit a new model instead.", field="dataset")
        try:
            return model.spec.replace(**self.changes)
        except ValidationError as error:
            raise invalid_fields(error) from None


Edit = Change

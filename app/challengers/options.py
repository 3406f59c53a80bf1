"""The kinds of challenger, and what can be set for each."""

from typing import Literal, Self

from pydantic import Field, model_validator

from app.errors import InvalidInput
from app.frozen import Frozen

Kind = Literal["boosting", "forest", "bagging", "tree"]
KIND_NAMES: dict[Kind, str] = {
    "boosting": "Gradient boosting",
    "forest": "Random forest",
    "bagging": "Bagging",
    "tree": "Pruned tree",
}
_ONLY_FOR = {"trees": ("boosting", "forest", "bagging"), "learning_rate": ("boosting",), "complexity": ("tree",)}


class ChallengerOptions(Frozen):
    kind: Kind = "boosting"
    unused_columns: bool = False
    """Also offer it the columns that the GLM leaves out. Never ids, outcomes or dates."""
    trees: int | None = Field(default=None, ge=1, le=5000)
    """100 for a forest or bagging. For boosting it is the most rounds, 1,000."""
    depth: int | None = Field(default=None, ge=1, le=16)
    """The most splits from root to leaf: 4 for boosting or a tree, and 12 for a forest or bagging."""
    smallest_leaf: float = Field(default=0.005, gt=0, le=0.5)
    """As a share of the information in the rows, which for frequency is their expected claims."""
    learning_rate: float | None = Field(default=None, ge=0.001, le=1)
    """For boosting: 0.05."""
    complexity: float | None = Field(default=None, ge=0, le=1)
    """For a tree: the share of the root's deviance that each leaf must save. Cross-validated unless given."""
    seed: int = Field(default=0, ge=0, le=1_000_000_000)

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for field, kinds in _ONLY_FOR.items():
            if getattr(self, field) is not None and self.kind not in kinds:
                cause = f"'{field}' does not apply to the kind '{self.kind}'."
                raise InvalidInput(cause, "Leave it out.", field=field)
        return self

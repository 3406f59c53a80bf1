"""Everything that defines a fit. One type is the form, the API body, the CLI file and the stored record."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from app.data.dataset import Part
from app.errors import InvalidInput
from app.frozen import Frozen
from app.glm.families import FAMILIES, LinkName
from app.glm.observations import Target
from app.glm.terms.catalogue import AnyTermSpec

MOST_TERMS = 200


class Penalty(Frozen):
    """Minimises deviance ÷ (2 Σ weights) + lambda (alpha ‖β‖₁ + (1 − alpha) ‖β‖² ÷ 2)."""

    alpha: float = Field(default=1.0, ge=0, le=1)
    """1 for the lasso, 0 for ridge."""
    strength: float = Field(alias="lambda", ge=0)

    def __str__(self) -> str:
        name = {0.0: "ridge", 1.0: "lasso"}.get(self.alpha, f"elastic net with alpha {self.alpha:g}")
        return f"{name}, lambda {self.strength:.3g}"


class ModelSpec(Target):
    dataset: str = ""
    """The id of the dataset to fit on."""
    name: str | None = Field(default=None, min_length=1, max_length=200)
    power: Annotated[float, Field(gt=1, lt=2)] | Literal["estimate"] | None = None
    """The Tweedie variance power, between 1 and 2."""
    alpha: float | None = Field(default=None, ge=0, le=1e4)
    """The negative binomial's extra variance, μ + alpha μ². Estimated unless given."""
    link: LinkName | None = None
    penalty: Penalty | None = None
    fit_on: Literal["training", "all"] = "training"
    """Where the dataset has a split: its training rows, or all rows for a final model."""
    terms: tuple[AnyTermSpec, ...] = Field(default=(), max_length=MOST_TERMS)

    @property
    def link_name(self) -> LinkName:
        return self.link or FAMILIES[self.family].links[0]

    @property
    def has_penalty(self) -> bool:
        return self.penalty is not None and self.penalty.strength > 0

    @property
    def is_penalised(self) -> bool:
        """Whether anything shrinks or constrains it. Then it has no standard errors and no tests."""
        return self.has_penalty or any(
            getattr(term, name, None) for term in self.terms for name in ("credibility", "monotone")
        )

    @property
    def is_shape_estimated(self) -> bool:
        return self.power == "estimate" or (self.family == "negative_binomial" and self.alpha is None)

    @property
    def fitted_parts(self) -> tuple[Part, ...]:
        return ("training",) if self.fit_on == "training" else ("training", "validation", "test")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.family == "tweedie" and self.power is None:
            raise InvalidInput(
                "A Tweedie model needs its power.", 'Give a number between 1 and 2, or "estimate".', field="power"
            )
        for field, owner in (("power", "tweedie"), ("alpha", "negative_binomial"), ("event", "binomial")):
            if self.family != owner and getattr(self, field) is not None:
                raise InvalidInput(f"'{field}' is only for the family {owner}.", "Leave it out.", field=field)
        family = FAMILIES[self.family]
        if self.link_name not in family.links:
            cause = f"The {family.title} family does not take the {self.link} link."
            raise InvalidInput(cause, f"Choose from: {', '.join(family.links)}.", field="link")
        for index, offset in enumerate(self.offsets):
            if offset.scale == "multiplier" and self.link_name not in ("log", "logit"):
                cause = f"Under the {self.link_name} link an offset cannot multiply the rate."
                raise InvalidInput(
                    cause, "Give it on the link scale, or use the log link.", field=f"offsets.{index}.scale"
                )
        for title, count in Counter(term.title for term in self.terms).items():
            if count > 1:
                raise InvalidInput(f"Two terms are named '{title}'.", "Drop one, or give it a name.", field="terms")
        self._refuse_columns_used_twice()
        return self

    def _refuse_columns_used_twice(self) -> None:
        uses = [("exposure", self.exposure), ("weights", self.weights)]
        uses += [(f"offsets.{index}.column", offset.column) for index, offset in enumerate(self.offsets)]
        first_use = {self.response: "response"}
        for field, column in uses:
            if column and first_use.setdefault(column, field) != field:
                raise InvalidInput(
                    f"'{column}' is already the model's {first_use[column].split('.')[0]}, and would count twice.",
                    "Use it once. Exposure needs no offset or weights of its own.",
                    field=field,
                )
        for index, term in enumerate(self.terms):
            if getattr(term, "column", None) == self.response:
                raise InvalidInput(
                    f"'{self.response}' is the response, so it cannot also explain it.",
                    "Drop the term.",
                    field=f"terms.{index}.column",
                )

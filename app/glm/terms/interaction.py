"""The effect of one term changes with the level of another."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
lazy from scipy import sparse

from app.data.columns import Codes, Positions
from app.data.dataset import Dataset
from app.errors import InvalidInput, unknown_name
from app.glm.design import Block
from app.glm.observations import Observations
from app.glm.terms.bands import Bands
from app.glm.terms.curve import Curve
from app.glm.terms.factor import Factor
from app.glm.terms.levels import LevelTerm
from app.glm.terms.main_effects import MainEffect
from app.glm.terms.term import MOST_PARAMETERS, Status, Term, TermSpec, too_many_parameters
from app.stats.prediction import Remark
from app.stats.totals import Grouping

_MOST_JOINT_CELLS = 2048


class Interaction(Term):
    """A copy of the other term's columns for each level of `by`, on top of both main effects."""

    kind: Literal["interaction"] = "interaction"
    by: Annotated[Factor | Bands, Field(discriminator="kind")]
    other: MainEffect

    @property
    def columns(self) -> tuple[str, ...]:
        return self.by.columns + self.other.columns

    @property
    def labels(self) -> list[str]:
        return [f"{level} × {label}" for level in self.by.levels for label in self.other.labels]

    @property
    def width(self) -> int:
        return self.by.width * self.other.width

    def blocks(self, data: Dataset) -> list[Block]:
        blocks = self.other.blocks(data)
        if isinstance(self.other, Curve) and blocks[0].cells * self.by.width > _MOST_JOINT_CELLS:
            blocks = self.other.dense_blocks(data)
        [levels] = self.by.blocks(data)
        return [_crossed(levels, block) for block in blocks]

    def remarks(self, data: Dataset) -> list[Remark]:
        """The main effects have already made them."""
        return []

    def held(self, is_multiplicative: bool = True) -> dict[int, tuple[Status, float]]:
        """Cells at either base. Missing values of a curve keep one effect for all levels."""
        other, width = self.other, self.other.width
        shared = [other.base] if isinstance(other, LevelTerm) else range(other.degrees, width)
        places = [level * width + index for level in range(self.by.width) for index in shared]
        return dict.fromkeys([*places, *range(self.by.base * width, (self.by.base + 1) * width)], ("base", 0.0))

    def cells(self, data: Dataset) -> tuple[Grouping, Positions] | None:
        if not isinstance(self.other, LevelTerm):
            return None
        [block] = self.blocks(data)
        assert block.codes is not None
        return Grouping(block.codes, np.arange(self.width), self.labels), np.arange(self.width)

    def stand_in_rule(self) -> str:
        return "the product of the main effects"


def _crossed(levels: Block, block: Block) -> Block:
    table = sparse.kron(levels.table, block.table, format="csr")
    if block.codes is None:
        return Block(table, levels.codes, levels.cell_of_code, block.multiplier, block.centre)
    joint: Codes = np.zeros(len(block.codes), dtype=np.uint16)
    levels.add_cells_to(joint, block.cells)
    block.add_cells_to(joint, 1)
    return Block(table, joint, np.arange(table.shape[0]))


class InteractionSpec(TermSpec):
    """Of a factor or bands with any other term. Both must come earlier in the model."""

    kind: Literal["interaction"] = "interaction"
    of: tuple[str, str]
    """The two terms' names."""

    @property
    def title(self) -> str:
        return self.name or " × ".join(self.of)

    @property
    def builds_on(self) -> tuple[str, ...]:
        return self.of

    def describe(self) -> str:
        return "interaction"

    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Interaction:
        for name in self.of:
            if name not in others:
                raise unknown_name("earlier main term", name, others)
        first, second = (others[name] for name in self.of)
        factors = [term for term in (first, second) if isinstance(term, LevelTerm)]
        if not factors or first is second:
            cause = f"'{self.title}' needs two different terms, one of them a factor or bands."
            raise InvalidInput(cause, "Cut one of the curves into bands.")
        if any(getattr(term, "credibility", None) is not None for term in factors):
            raise InvalidInput(f"'{self.title}' has a term with credibility.", "Interact its parent level instead.")
        by = min(factors, key=lambda term: term.width)
        other = second if by is first else first
        if (count := (by.width - 1) * (other.width - 1)) > MOST_PARAMETERS:
            raise too_many_parameters(self.title, count)
        control = self.control or by.control or other.control
        return Interaction.model_validate({"name": self.title, "control": control, "by": by, "other": other})

"""What every kind of term provides: a spec that the user writes, and the term that it learns from the rows."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import ClassVar, Literal

from pydantic import Field

from app.data.columns import Flags, Floats, Positions
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.frozen import Frozen
from app.glm.design import Block
from app.glm.observations import Observations
from app.stats.prediction import Remark
from app.stats.totals import Grouping

MOST_PARAMETERS = 5_000
Status = Literal["base", "estimated", "fixed", "aliased", "no_claims"]


class Term(Frozen):
    """Plain data, enough to rate a row without the rows that it was learned from."""

    name: str
    control: bool = False

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def labels(self) -> list[str]:
        """One for each coefficient."""

    @property
    def width(self) -> int:
        return len(self.labels)

    @abstractmethod
    def blocks(self, data: Dataset) -> list[Block]:
        """Its columns of the design. Rows that it cannot rate hold any finite value."""

    @abstractmethod
    def remarks(self, data: Dataset) -> list[Remark]: ...

    def held(self, is_multiplicative: bool = True) -> dict[int, tuple[Status, float]]:
        """The coefficients that are not estimated, and their values."""
        return {}

    def cells(self, data: Dataset) -> tuple[Grouping, Positions] | None:
        """Groups of rows whose rate it can set freely, and the coefficient of each. One may have no claims."""
        return None

    def cell_totals(self, observations: Observations, cells: Grouping) -> tuple[Floats, Floats]:
        """The weight and the response in each cell."""
        return cells.totals(observations.weight, observations.actual)

    def stand_in(self, index: int, coefficients: Floats, has_estimate: Flags, is_multiplicative: bool) -> float:
        """The coefficient at which to price a cell that has no finite estimate."""
        return 0.0

    def stand_in_rule(self) -> str:
        return "the other terms' rate"


class ColumnTerm(Term):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


class TermSpec(Frozen):
    name: str | None = Field(default=None, min_length=1, max_length=200)
    """Its column's name unless given."""
    control: bool = False
    """Fitted but not rated, such as year. A plan holds it at one level."""

    @property
    def builds_on(self) -> tuple[str, ...]:
        """The names of the terms that it needs."""
        return ()

    @abstractmethod
    def describe(self) -> str:
        """Its treatment, in a few words."""

    @property
    @abstractmethod
    def title(self) -> str:
        """The name by which results and other terms know it."""

    @abstractmethod
    def learn(self, observations: Observations, others: Mapping[str, Term]) -> Term: ...


class ColumnTermSpec(TermSpec):
    menu_name: ClassVar[str]
    column: str

    @property
    def title(self) -> str:
        return self.name or self.column


def spans_of(terms: Sequence[Term]) -> list[slice]:
    """Where each term's coefficients are, after the intercept."""
    return [slice(*ends) for ends in pairwise(accumulate((term.width for term in terms), initial=1))]


def too_many_parameters(term: str, count: int) -> InvalidInput:
    return InvalidInput(
        f"'{term}' takes the model to {count:,} parameters, and the limit is {MOST_PARAMETERS:,}.",
        "Give it credibility, group its levels, cut it into bands, use a coarser column, or drop it.",
    )

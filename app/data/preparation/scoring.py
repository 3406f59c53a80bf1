"""Running a dataset's steps on rows sent for scoring, to make the columns that they lack."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from app.data.columns import ColumnType
from app.data.dataset import Dataset
from app.data.preparation.catalogue import AnyStep
from app.frozen import Frozen


@dataclass(frozen=True)
class Derivation:
    steps: list[AnyStep]
    sources: dict[str, list[str]]
    """For each wanted column, the given columns that it comes from: itself, unless a step makes it."""

    def run(self, data: Dataset) -> Dataset:
        for step in self.steps:
            data = data.with_columns(
                {name: column for name, column in step.columns_for_scoring(data).items() if name not in data.types}
            )
        return data


class ScoringSteps(Frozen):
    """The steps behind a model's or a plan's columns. They travel with it, so it never needs its dataset to rate."""

    steps: tuple[AnyStep, ...] = ()
    types: dict[str, ColumnType] = {}  # noqa: RUF012  pydantic copies defaults
    """Of the columns that the steps read."""

    @staticmethod
    def behind(columns: Collection[str], steps: Sequence[AnyStep], types: dict[str, ColumnType]) -> ScoringSteps:
        wanted, kept = set(columns), []
        for step in reversed(steps):
            if wanted & set(made := step.makes_for_scoring()):
                wanted.update(*made.values())
                kept.append(step)
        return ScoringSteps(steps=tuple(reversed(kept)), types={name: types[name] for name in types if name in wanted})

    def derivation(self, wanted: Collection[str], given: Collection[str]) -> Derivation:
        """A column that the rows bring is used as it is."""
        sources, usable = {name: [name] for name in given}, []
        for step in self.steps:
            made = {name: reads for name, reads in step.makes_for_scoring().items() if name not in sources}
            if made and all(read in sources for reads in step.makes_for_scoring().values() for read in reads):
                usable.append(step)
                sources |= {name: [each for read in reads for each in sources[read]] for name, reads in made.items()}
        return Derivation(usable, {name: sources.get(name, [name]) for name in wanted})

    def raw_columns(self, name: str) -> list[str]:
        """What a row can bring in place of this column."""
        for step in self.steps:
            if (reads := step.makes_for_scoring().get(name)) is not None:
                return list(dict.fromkeys(each for read in reads for each in self.raw_columns(read)))
        return [name]

"""Running an analysis from a catalogue."""

from typing import Protocol, TypeVar

from app import memory
from app.analyses.analysis import Analysis
from app.errors import InvalidInput
from app.frozen import Frozen
from app.result import Result


class Subject(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def cache_key(self) -> tuple[str, object] | None:
        """A stored object's id, and whatever else about it changes its results."""

    def choices(self, source: str) -> dict[str, str]:
        """The values that an option can take, with their labels."""


S = TypeVar("S", bound=Subject)


def analyse(subject: S, analysis: Analysis[S], options: Frozen) -> Result:
    if not analysis.applies(subject):
        raise InvalidInput(f"'{analysis.title}' does not apply here.", analysis.needs)
    if subject.cache_key is None:
        return analysis.compute(subject, options)
    owner, state = subject.cache_key
    return memory.remember(owner, (state, analysis.name, options), lambda: analysis.compute(subject, options))

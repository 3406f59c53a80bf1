"""Running an analysis from a catalogue."""

from typing import Protocol

from app import footprints, memory
from app.admission import one_turn, reserve
from app.analyses.analysis import Analysis
from app.analyses.dataset.subject import Book
from app.analyses.model.subject import ModelOnData
from app.errors import InvalidInput
from app.frozen import Frozen
from app.rating.on_book import PlanOnBook
from app.result import Result


class Subject(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def cache_key(self) -> tuple[str, object] | None:
        """A stored object's id, and whatever else about it changes its results."""

    def choices(self, source: str) -> dict[str, str]:
        """The values that an option can take, with their labels."""


def footprint_of(subject: object) -> int:
    match subject:
        case ModelOnData(model=model, dataset=dataset):
            return footprints.of_analysis(dataset.rows, len(model.terms), len(model.covariance))
        case Book(dataset=dataset):
            return footprints.of_fit(dataset.rows, len(dataset.types))
        case PlanOnBook(known_book=book) if book:
            return footprints.of_analysis(book.data.rows)
    return 0


@one_turn()
def analyse[S: Subject](subject: S, analysis: Analysis[S], options: Frozen) -> Result:
    if not analysis.applies(subject):
        raise InvalidInput(f"'{analysis.title}' does not apply here.", analysis.needs)
    owner, state = subject.cache_key or ("", None)
    what = (state, analysis.name, options)
    if analysis.reads_rows and not memory.knows(owner, what):
        reserve(footprint_of(subject), f"'{analysis.title}'")
    if not owner:
        return analysis.compute(subject, options)
    return memory.remember(owner, what, lambda: analysis.compute(subject, options))

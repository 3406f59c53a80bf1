"""Names of stored objects, and references to them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from app.errors import InvalidInput, NotFound
from app.frozen import Frozen

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("Use no control characters")
    return text


PrintableName = Annotated[Name, AfterValidator(_printable)]


class Rename(Frozen):
    name: Name


class NewNote(Frozen):
    note: Note = ""


class Reason(Frozen):
    reason: Note = ""


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    """The name, numbered if it is taken, so that lists and menus stay unambiguous."""
    names, stem = set(taken), wanted[:190]
    return next(name for number in count(1) if (name := stem if number == 1 else f"{stem} {number}") not in names)


@contextmanager
def referred_to_by(field: str | None, remedy: str) -> Iterator[None]:
    """An unknown id in a request's body is a fault of that field, where one in its address is a 404."""
    try:
        yield
    except NotFound as error:
        raise InvalidInput(error.cause, remedy, field=field) from None

"""Names of stored objects."""

from collections.abc import Iterable
from itertools import count
from typing import Annotated

from pydantic import StringConstraints

from app.frozen import Frozen

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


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

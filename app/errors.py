"""The few errors that users see. Pages, REST and the CLI each map them once."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError


class RatecraftError(Exception):
    """What went wrong and what to do next, each as whole sentences."""

    def __init__(
        self,
        cause: str,
        remedy: str = "",
        *,
        field: str | None = None,
        suggested_filter: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy
        self.field = field
        self.suggested_filter = suggested_filter


class InvalidInput(RatecraftError):
    """The request or its data cannot be used as it stands."""


class FitFailed(InvalidInput):
    """The model has no answer that can be trusted."""


class NotFound(RatecraftError):
    """No stored object has this id."""


class Conflict(RatecraftError):
    """The change would harm something else that is stored."""


def unknown_name(kind: str, name: str, known: Iterable[str], field: str | None = None) -> InvalidInput:
    """A refusal that suggests the nearest of the known names."""
    by_folded = {each.casefold(): each for each in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        remedy = f"Did you mean '{by_folded[nearest[0]]}'?"
    else:
        remedy = f"Choose from: {listed(by_folded.values(), 20)}." if by_folded else ""
    return InvalidInput(f"There is no {kind} '{name}'.", remedy, field=field)


def invalid_fields(problems: ValidationError | Iterable[Mapping[str, Any]]) -> InvalidInput:
    """Pydantic's complaints as one refusal, filed under the first field at fault."""
    found = problems.errors() if isinstance(problems, ValidationError) else problems
    named = [(".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")) for each in found]
    cause = " ".join(f"{field}: {text.rstrip('.')}.".removeprefix(": ") for field, text in named[:5])
    return InvalidInput(cause, "Correct it and try again.", field=named[0][0] or None)


def listed(items: Iterable[object], most: int = 5) -> str:
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

"""Forms parse into the same types as JSON bodies do: `terms.0.column` names a place in the nested value."""

import json
import re
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import TypeAdapter, ValidationError

from app.errors import InvalidInput, invalid_fields

_WITH_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def nest(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Empty fields are left out.

    A name ending in `[]` collects a list. One in `:list` holds values between semicolons, one in `:numbers` numbers
    between commas, one in `:percent` a share in hundredths, and one in `:json` JSON.
    """
    root: dict[str, Any] = {}
    try:
        for name, value in fields:
            if value == "":
                continue
            if name.endswith(":json"):
                name, value = name.removesuffix(":json"), json.loads(value)
            elif name.endswith(":percent"):
                name, value = name.removesuffix(":percent"), _share(value)
            elif name.endswith(":numbers"):
                name, value = name.removesuffix(":numbers"), number_list(value)
            elif name.endswith(":list"):
                name, value = name.removesuffix(":list"), _between_semicolons(value)
            *parents, last = name.split(".", 8)
            place = root
            for parent in parents:
                place = place.setdefault(parent, {})
            if last.endswith("[]"):
                place.setdefault(last.removesuffix("[]"), []).append(value)
            else:
                place[last] = value
    except ValueError, TypeError, AttributeError:
        raise InvalidInput("The form is damaged.", "Reload the page and try again.") from None
    return root


def rows_of(form: dict[str, Any], name: str) -> dict[str, dict[str, Any]]:
    """Takes out the repeated rows `name.0.…`, `name.1.…`, by their numbers in the form."""
    rows = form.pop(name, {})
    return {key: row for key, row in rows.items() if isinstance(row, dict)} if isinstance(rows, dict) else {}


def with_lists(value: Any) -> Any:
    """Numbered rows, at any depth, as lists."""
    if not isinstance(value, dict):
        return value
    converted = {key: with_lists(each) for key, each in value.items()}
    return list(converted.values()) if value and all(key.isdigit() for key in value) else converted


def condition_of(row: dict[str, Any]) -> dict[str, Any]:
    """A filter from its row of a form."""
    if row.get("op") in ("in", "not_in") and isinstance(row.get("value"), str):
        return row | {"value": _between_semicolons(row["value"])}
    return row


def _share(text: str) -> str:
    """As text still, so that a slip is refused beside its own field."""
    return f"{text.strip().removesuffix('%').strip()}e-2"


def _between_semicolons(text: str) -> list[str]:
    return [value.strip() for value in text.split(";") if value.strip()]


def parse[T](kind: type[T] | Any, value: Any) -> T:
    try:
        parsed: T = TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise invalid_fields(error) from None
    return parsed


def revision_of(form: dict[str, Any]) -> int | None:
    """Takes out the revision of the plan that the page showed."""
    revision: int | None = parse(int | None, form.pop("revision", None))
    return revision


def number_list(text: str) -> list[str]:
    """Numbers as typed between commas, semicolons or spaces. Bands are labelled 10,000, so people type that too."""
    words = [word.strip(",") for word in text.replace(";", " ").split()]
    # Alone, 100,200,300 is a list. No item of a list starts with a zero, as the end of 10,000 does.
    may_group = len(words) > 1 or re.fullmatch(r"[^,]*(,\d{3})?,0\d\d(\.\d+)?", text.strip())
    words = [word.replace(",", "") if may_group and _WITH_THOUSANDS.fullmatch(word) else word for word in words]
    numbers = [number for word in words for number in word.split(",") if number]
    if (";" in text and len(numbers) > len(words)) or any(re.match(r"0\d\d", number) for number in numbers):
        raise InvalidInput(
            f"It is unclear which numbers '{text[:80]}' means.", "Write the numbers like 2.5, 10000, 25000."
        )
    return numbers


async def _form(request: Request) -> dict[str, Any]:
    # A row for each of 2,000 columns has more fields than Starlette expects.
    return nest((await request.form(max_fields=50_000)).multi_items())


Form = Annotated[dict[str, Any], Depends(_form)]

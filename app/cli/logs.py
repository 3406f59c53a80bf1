"""The server's log, which shows where a fault happened and never the data that it happened to."""

import logging
import traceback
from typing import Any


class WithoutValues(logging.Formatter):
    """Leaves out each exception's message: pydantic, pandas and database drivers all quote their input there."""

    def formatException(self, ei: Any) -> str:
        return "".join(_lines(ei[1], set())).rstrip()


def _lines(error: BaseException | None, seen: set[int]) -> list[str]:
    if error is None or id(error) in seen:
        return []
    seen.add(id(error))
    earlier = [error.__cause__ or error.__context__, *getattr(error, "exceptions", ())]
    reason = f": {error.strerror}" if isinstance(error, OSError) and error.errno else ""
    return [
        *(line for each in earlier for line in _lines(each, seen)),
        "Traceback (most recent call last):\n",
        *traceback.format_tb(error.__traceback__),
        f"{type(error).__module__}.{type(error).__qualname__}{reason}\n",
    ]


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(WithoutValues("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])

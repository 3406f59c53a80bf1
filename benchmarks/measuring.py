"""Time and memory, for Ratecraft and its peers alike."""

import re
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple


class Run(NamedTuple):
    seconds: float
    deviance: float
    gigabytes: float


def timed(work: Callable[..., Any], *arguments: Any, **more: Any) -> tuple[float, Any]:
    start = perf_counter()
    answer = work(*arguments, **more)
    return perf_counter() - start, answer


def peak_gigabytes(process_id: int | str = "self") -> float:
    """Linux alone tells this of another process, and without the size of the parent that it was forked from."""
    status = Path(f"/proc/{process_id}/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return int(found[1]) * 1024 / 1e9 if found else float("nan")

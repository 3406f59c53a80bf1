"""Modules that load when they are first used. numba and its compiled loops would hold up the server's first page."""

from importlib import import_module
from typing import Any


class Deferred:
    """Unlike `importlib.util.LazyLoader` before Python 3.12, this is safe in threads."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)

"""How long work tells its job how far it has got, and learns that it was cancelled."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar

listener: ContextVar[Callable[[float, str], None] | None] = ContextVar("listener", default=None)


class Cancelled(Exception):
    """Raised by the listener, so that work stops at its next report."""


def report(fraction: float, doing: str) -> None:
    if listen := listener.get():
        listen(fraction, doing)


def tracked[Item](items: Sequence[Item], doing: str) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(done / len(items), doing)
        yield item

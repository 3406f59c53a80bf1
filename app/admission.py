"""Work takes its turn at the machine's memory, by an estimate made before it allocates anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from threading import Condition

import psutil

from app import progress
from app.errors import Conflict, InvalidInput
from app.settings import Limits

WAITING = "Waiting for other work to free memory"
# The rest is for the idle server, the cache, light work and the estimates' errors.
_SHARE_OF_MEMORY = 0.6
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_LIGHT_SHARE, _LIGHT_AT_ONCE = 1 / 128, 16
# Each that waits holds a thread. The server has 40 for requests, and quotes and pages need some.
MOST_WAITING_REQUESTS, MOST_WAITING_JOBS = 24, 200


@dataclass(eq=False)
class _Claim:
    is_job: bool
    held: float = 0
    wanted: float = 0
    """Above zero only while it waits."""


_own: ContextVar[_Claim | None] = ContextVar("claim", default=None)
_may_wait: ContextVar[bool] = ContextVar("may_wait", default=True)
_claims: list[_Claim] = []
_changed = Condition()


def _budget_of(limits: Limits) -> float:
    caps = (path.read_text().strip() for path in _CONTAINER_LIMITS if path.is_file())
    machine = min([int(psutil.virtual_memory().total), *(int(cap) for cap in caps if cap.isdigit())])
    return limits.work_bytes or _SHARE_OF_MEMORY * machine


_budget = _budget_of(Limits())


def use(limits: Limits) -> None:
    """The budget is the process's, as its memory is."""
    global _budget
    _budget = _budget_of(limits)


@contextmanager
def one_turn() -> Iterator[None]:
    """Whatever is reserved inside is held until the outermost of these ends."""
    if _own.get():
        yield
        return
    claim = _Claim(is_job=progress.listener.get() is not None)
    token = _own.set(claim)
    try:
        yield
    finally:
        _own.reset(token)
        with _changed:
            if claim in _claims:
                _claims.remove(claim)
                _changed.notify_all()


@contextmanager
def without_waiting() -> Iterator[None]:
    """Around work that admitted work may be waiting for. If it waited in its turn, neither would end."""
    token = _may_wait.set(False)
    try:
        yield
    finally:
        _may_wait.reset(token)


def reserve(size: float, work: str) -> None:
    """Raises this turn's memory to `size` bytes in all, once there is room. `work` begins a sentence."""
    if size > _budget:
        raise InvalidInput(
            f"{work} needs about {_in_words(size)} of memory, and this server allows {_in_words(_budget)}.",
            "Use fewer rows, columns or levels, or a machine with more memory. If this one has more to spare, "
            "raise RATECRAFT_WORK_BYTES.",
        )
    claim = _own.get()
    assert claim, "Memory is reserved inside one_turn()."
    with _changed:
        if size <= claim.held:
            return
        if claim in _claims:
            _claims.remove(claim)
        _claims.append(claim)
        claim.wanted = size
        try:
            if _may_wait.get() and not _may_start(claim):
                _wait(claim)
            claim.held = size
        finally:
            claim.wanted = 0
            _changed.notify_all()


def _wait(claim: _Claim) -> None:
    alike = sum(each.is_job == claim.is_job for each in _claims if each.wanted)
    if alike > (MOST_WAITING_JOBS if claim.is_job else MOST_WAITING_REQUESTS):
        raise Conflict("Too much work is already waiting for memory.", "Try again when some of it has ended.")
    _changed.notify_all()
    while not _may_start(claim):
        progress.report(0, WAITING)
        _changed.wait(0.2)
    progress.report(0, "Working")


def _may_start(claim: _Claim) -> bool:
    light, others = _LIGHT_SHARE * _budget, [each for each in _claims if each is not claim]
    if claim.wanted <= light:
        return sum(0 < each.held <= light and not each.wanted for each in others) < _LIGHT_AT_ONCE
    holders = [each for each in others if each.held > light]
    fits = claim.wanted + sum(each.held for each in holders) <= _budget
    if claim.held > light:
        # When all that hold memory want more, one must go on, or none would ever give any back.
        return fits or all(each.wanted for each in holders)
    ahead = [*_claims[: _claims.index(claim)], *holders]
    return fits and not any(each.wanted > light for each in ahead)


def _in_words(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"

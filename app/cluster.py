"""Independent tasks, on a Dask cluster if there is one and otherwise here."""

import pickle
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from contextvars import ContextVar, copy_context
from importlib.util import find_spec
from typing import Any

lazy import cloudpickle
lazy import dask
lazy from distributed import Client, KilledWorker

from app import __version__, progress
from app.errors import Conflict, InvalidInput
from app.settings import Limits

SECONDS_TO_CONNECT, SECONDS_WITHOUT_WORKERS = 10, 60
_REMEDY = "Start the cluster and try again, or unset RATECRAFT_SCHEDULER to work on this machine."

_scheduler = Limits().scheduler
_is_task: ContextVar[bool] = ContextVar("is_task", default=False)


def use(limits: Limits) -> None:
    global _scheduler
    _scheduler = limits.scheduler


def spread[Shared, Item, Answer](
    work: Callable[[Shared, Item], Answer],
    shared: Shared,
    items: Sequence[Item],
    doing: str,
    detached: Callable[[Shared], Shared] = lambda shared: shared,
) -> list[Answer]:
    """`work(shared, item)` for each item, in order. The earliest item's error is the one raised.

    Workers have no data folder. So stored rows go in `shared`, and `detached` gives a copy that holds what it needs.
    Here the tasks run one by one: each already uses the cores, and memory is reserved for one.
    """
    if _scheduler and len(items) > 1 and not _is_task.get():
        return _on_cluster((work, detached(shared)), items, doing)
    outer = progress.listener.get()

    def run(done: int) -> Answer:
        if outer:
            progress.listener.set(lambda fraction, _: outer((done + fraction) / len(items), doing))
        progress.report(0, doing)
        return _as_task(work, shared, items[done])

    return [copy_context().run(run, done) for done in range(len(items))]


def _as_task[Shared, Item, Answer](work: Callable[[Shared, Item], Answer], shared: Shared, item: Item) -> Answer:
    _is_task.set(True)
    return work(shared, item)


def _on_worker(release: str, common: bytes, item: bytes) -> Any:
    if release != __version__:
        raise Conflict(f"A worker has Ratecraft {__version__}, and the server has {release}.", "Install the same one.")
    work, shared = pickle.loads(common)
    return copy_context().run(_as_task, work, shared, pickle.loads(item))


def _on_cluster(common: object, items: Sequence[object], doing: str) -> list[Any]:
    if not find_spec("distributed"):
        cause = "RATECRAFT_SCHEDULER is set, but Dask is not installed."
        raise InvalidInput(cause, "Install Ratecraft with its `dask` extra, or unset it.")
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
    progress.report(0, doing)
    try:
        client = Client(_scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Conflict("The cluster's scheduler cannot be reached.", _REMEDY) from error
    try:
        # Submitted and not scattered, so that the scheduler can give it out again when a worker is lost.
        sent = client.submit(bytes, cloudpickle.dumps(common), pure=False)
        futures = [client.submit(_on_worker, __version__, sent, cloudpickle.dumps(each), pure=False) for each in items]
        return [_awaited(client, future, futures, doing) for future in futures]
    except KilledWorker as error:
        raise Conflict("One task ended several of the cluster's workers.", "Give each worker more memory.") from error
    except (OSError, CancelledError) as error:
        raise Conflict("The connection to the cluster was lost.", _REMEDY) from error
    finally:
        # This drops the tasks that have not begun, and the rows.
        client.close()


def _awaited(client: Any, future: Any, futures: Sequence[Any], doing: str) -> Any:
    has_workers, last_seen = True, time.monotonic()
    while True:
        done = sum(each.done() for each in futures) / len(futures)
        progress.report(done, doing if has_workers else "Waiting for the cluster's workers")
        with suppress(TimeoutError):
            future.exception(timeout=0.25)
        if future.done():
            return future.result()
        if has_workers := client.status == "running" and bool(client.nthreads()):
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > SECONDS_WITHOUT_WORKERS:
            raise Conflict("The cluster has no workers.", _REMEDY)

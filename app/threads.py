"""The thread pool for work that releases the GIL: compiled kernels, NumPy and Arrow."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
_NAME = "ratecraft-compute"
_pool = ThreadPoolExecutor(CORES, thread_name_prefix=_NAME)


def in_parallel(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` for each item, in order."""
    tasks = list(items)
    # A worker that waited for other workers could starve the pool.
    if len(tasks) < 2 or threading.current_thread().name.startswith(_NAME):
        return [work(task) for task in tasks]
    return list(_pool.map(work, tasks))

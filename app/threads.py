"""The thread pool for work that releases the GIL: compiled kernels, NumPy and Arrow."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

CORES = min(8, os.process_cpu_count() or 1)
_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="ratecraft-compute")


def in_parallel[Item, Answer](work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` for each item, in order.

    The caller takes every task that the pool has not begun, so a busy pool never holds it up and calls can nest.
    """
    tasks = list(items)
    futures = {index: _pool.submit(copy_context().run, work, task) for index, task in enumerate(tasks) if index}
    try:
        own = {index: work(task) for index, task in enumerate(tasks) if not index or futures[index].cancel()}
        return [own[index] if index in own else futures[index].result() for index in range(len(tasks))]
    finally:
        for future in futures.values():
            future.cancel()

"""Work that goes on after its request is answered, with progress and cancellation."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Event, Lock
from typing import Any, Literal

from cachetools import TTLCache

from app import admission, progress
from app.errors import RatecraftError
from app.store.jobs import JobStore
from app.store.schema import new_id

JobStatus = Literal["running", "done", "failed", "cancelled"]
KEPT_SECONDS = 3600


class Job:
    def __init__(self, describe: Callable[[Job], str] | None = None) -> None:
        self.id = new_id()
        self.describe = describe
        """For a recorded job: what is kept of it when it ends."""
        self.status: JobStatus = "running"
        self.progress = 0.0
        self.doing = "Working"
        self.result: Any = None
        self.error: Exception | None = None
        self._cancelled, self._ended = Event(), Event()

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def cancel(self) -> None:
        self._cancelled.set()

    def run(self, work: Callable[[], Any]) -> None:
        token = progress.listener.set(self._report)
        try:
            self._report(0, self.doing)
            self.result, self.progress, self.status = work(), 1.0, "done"
        except progress.Cancelled:
            self.status = "cancelled"
        except Exception as error:
            if not isinstance(error, RatecraftError):
                logging.getLogger(__name__).exception("A job failed")
            # The traceback would keep the work's arrays alive.
            self.error, self.status = error.with_traceback(None), "failed"
        finally:
            progress.listener.reset(token)
            self._ended.set()

    def _report(self, fraction: float, doing: str) -> None:
        if self._cancelled.is_set():
            raise progress.Cancelled
        self.progress, self.doing = fraction, doing


class Jobs:
    def __init__(self, records: JobStore) -> None:
        self.records = records
        # Made as needed. Memory limits the work, and light work must find a thread however much is waiting.
        self._pool = ThreadPoolExecutor(2 * admission.MOST_WAITING_JOBS, thread_name_prefix="ratecraft-job")
        self._running: dict[str, Job] = {}
        self._ended: TTLCache[str, Job] = TTLCache(500, KEPT_SECONDS)
        self._lock, self._is_closing = Lock(), False

    def start(self, work: Callable[[], Any], describe: Callable[[Job], str] | None = None) -> Job:
        """It is recorded if there is a way to `describe` it."""
        job = Job(describe)
        if describe:
            self.records.add(job.id)
        with self._lock:
            self._running[job.id] = job
        self._pool.submit(copy_context().run, self._run, job, work)
        return job

    def running(self, id: str) -> Job | None:
        """A recorded job counts as running until its end is recorded."""
        with self._lock:
            return self._running.get(id)

    def in_memory(self, id: str) -> Job | None:
        with self._lock:
            return self._running.get(id) or self._ended.get(id)

    def discard(self, job: Job) -> None:
        """For a job whose answer has been given and that nobody will ask about."""
        with self._lock:
            self._running.pop(job.id, None)
            self._ended.pop(job.id, None)

    def close(self) -> None:
        with self._lock:
            self._is_closing = True
            for job in self._running.values():
                job.cancel()
        self._pool.shutdown()
        self.records.close()

    def _run(self, job: Job, work: Callable[[], Any]) -> None:
        job.run(work)
        is_recorded = self._record(job)
        with self._lock:
            if self._running.pop(job.id, None) and not is_recorded:
                self._ended[job.id] = job

    def _record(self, job: Job) -> bool:
        if not job.describe:
            return False
        # No client cancelled it, so it is left to be found lost.
        if self._is_closing and job.status == "cancelled":
            return True
        try:
            self.records.end(job.id, job.describe(job))
        except Exception:
            logging.getLogger(__name__).exception("The end of a job could not be recorded")
            return False
        return True

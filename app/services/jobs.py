"""Work that goes on after its request is answered, with progress and cancellation."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock
from typing import Any, Literal

from cachetools import TTLCache

from app import progress
from app.errors import NotFound, RatecraftError
from app.store.schema import new_id

JobStatus = Literal["running", "done", "failed", "cancelled"]
KEPT_SECONDS = 3600


class Job:
    def __init__(self) -> None:
        self.id = new_id()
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
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(32, thread_name_prefix="ratecraft-job")
        self._running: dict[str, Job] = {}
        self._ended: TTLCache[str, Job] = TTLCache(500, KEPT_SECONDS)
        self._lock = Lock()

    def start(self, work: Callable[[], Any]) -> Job:
        job = Job()
        with self._lock:
            self._running[job.id] = job
        self._pool.submit(self._run, job, work)
        return job

    def get(self, id: str) -> Job:
        with self._lock:
            if job := self._running.get(id) or self._ended.get(id):
                return job
        raise NotFound(f"There is no job with the id '{id}'.", "Jobs are kept for an hour, and not over a restart.")

    def discard(self, job: Job) -> None:
        """For a job whose answer has been given and that nobody will ask about."""
        with self._lock:
            self._running.pop(job.id, None)
            self._ended.pop(job.id, None)

    def close(self) -> None:
        with self._lock:
            for job in self._running.values():
                job.cancel()
        self._pool.shutdown()

    def _run(self, job: Job, work: Callable[[], Any]) -> None:
        job.run(work)
        with self._lock:
            if self._running.pop(job.id, None):
                self._ended[job.id] = job

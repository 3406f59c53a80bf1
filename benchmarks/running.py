"""A server of the benchmark's own, and fresh processes for the peers."""

import json
import multiprocessing
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

import httpx2

RATECRAFT = [sys.executable, "-c", "from app.cli.main import cli; cli()"]


@dataclass(frozen=True)
class Server:
    client: httpx2.Client
    process_id: int
    data_dir: Path
    seconds_to_first_page: float

    def call(self, method: str, path: str, **arguments: Any) -> Any:
        reply = self.client.request(method, f"/api/v1{path}", **arguments)
        if reply.is_error:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text[:500]}")
        return reply.json() if reply.content and "json" in reply.headers.get("content-type", "") else reply

    def upload(self, file: Path) -> str:
        with file.open("rb") as content:
            return str(self.call("POST", "/datasets", files={"file": content})["id"])

    def fit(self, dataset: str, spec: dict[str, Any]) -> Any:
        return self.call("POST", "/models", json={**spec, "dataset": dataset})


@contextmanager
def running_server() -> Iterator[Server]:
    with TemporaryDirectory() as folder:
        command = [*RATECRAFT, "serve", "--no-browser", "--host", "127.0.0.1", "--port", "0", "--data-dir", folder]
        start = perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = process.stdout and re.search(r"http://\S+", process.stdout.readline())
                if not address:
                    sys.exit("The server did not start.")
                with httpx2.Client(base_url=address[0], timeout=900, trust_env=False, follow_redirects=True) as client:
                    client.get("/datasets").raise_for_status()
                    server = Server(client, process.pid, Path(folder), perf_counter() - start)
                    # As long as it takes a user to choose a file.
                    sleep(2)
                    yield server
            finally:
                process.terminate()


def in_fresh_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def by_peers(task: str, *arguments: object) -> Any:
    """A task of `peers.py`, in the environment that `make benchmark` makes for it."""
    root = Path(__file__).parent.parent
    command = [root / ".venv-peers/bin/python", "-m", "benchmarks.peers", task, json.dumps(arguments, default=str)]
    return json.loads(subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])

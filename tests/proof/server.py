"""A real server in a process of its own, on loopback."""

import multiprocessing
import os
import re
import sys
import tempfile

import httpx2

from app.cli.main import cli
from tests.conftest import Api

# Each server is forked from a process that has only imported the code, which saves seconds at every start.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["app.web.server", "statsmodels.genmod.families", "fastapi.testclient", "pytest"])


def _serve(data_dir, environment, output):
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    os.dup2(output.fileno(), sys.stdout.fileno())
    cli(["serve", "--no-browser", "--host", "127.0.0.1", "--port", "0", "--data-dir", str(data_dir)])


class Server:
    def __init__(self, data_dir, **environment):
        self._output, written = _FORKS.Pipe(duplex=False)
        self.process = _FORKS.Process(target=_serve, args=(data_dir, os.environ | environment, written), daemon=True)
        with written:
            self.process.start()
        with os.fdopen(self._output.fileno(), closefd=False) as lines:
            found = re.search(r"Ratecraft is at (\S+)", lines.readline())
        assert found, "The server did not start."
        self.api = Api(httpx2.Client(base_url=found[1], timeout=120, trust_env=False))

    def kill(self):
        self.process.kill()
        self.process.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._output.close()
        self.api.client.close()

"""A real server in a process of its own, on loopback."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2

from tests.conftest import Api


class Server:
    def __init__(self, data_dir, **environment):
        command = [sys.executable, "-c", "from app.cli.main import cli; cli()", "serve", "--no-browser"]
        self.process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", "0", "--data-dir", data_dir],
            cwd=Path(__file__).parents[2],
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        found = (re.search(r"Ratecraft is at (\S+)", line) for line in self.process.stdout)
        self.url = next(filter(None, found), [None, None])[1]
        assert self.url, "The server did not start."
        self.api = Api(httpx2.Client(base_url=self.url, timeout=120, trust_env=False))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.process.stdout.close()
        self.api.client.close()

"""The REST guide's examples run as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.running import running_server

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs" / "rest-api.md").read_text(encoding="utf-8")


def run_example(language, command, address):
    code = re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1].replace("http://127.0.0.1:8000", address)
    return float(subprocess.run([*command, code], cwd=ROOT, check=True, capture_output=True, text=True).stdout)


@pytest.mark.skipif(
    not (shutil.which("curl") and shutil.which("bash")), reason="The shell example needs bash and curl."
)
def test_python_and_curl_quote_the_same_premium():
    with running_server() as server:
        address = str(server.client.base_url).rstrip("/")
        by_python, by_curl = (
            run_example("python", [sys.executable, "-c"], address),
            run_example("sh", ["bash", "-ec"], address),
        )
    assert by_python == pytest.approx(by_curl)
    # Young drivers in the capital cost well above the book's average of about 460.
    assert 700 < by_python < 3000

import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import Error, expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        except Error:
            stop = pytest.fail if os.environ.get("RATECRAFT_REQUIRE_BROWSER") else pytest.skip
            stop("The browser tests need Chromium: put it on PATH, or run `playwright install chromium`.")
        yield browser


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    command = [sys.executable, "-c", "from app.cli.main import cli; cli()", "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(
        [*command, "--data-dir", tmp_path_factory.mktemp("data")], stdout=subprocess.PIPE, text=True
    ) as process:
        yield re.search(r"http://\S+", process.stdout.readline())[0]
        process.terminate()


@pytest.fixture(scope="session")
def window(browser, server):
    """Shared, so that Plotly is downloaded and compiled once."""
    return browser.new_context(base_url=server, viewport={"width": 1440, "height": 900})


@pytest.fixture
def page(window, server):
    """A page that fails its test on any script error, blocked resource, server fault or request to another host."""
    page, faults = window.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith((server, "blob:", "data:")) or faults.append(sent.url))
    page.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
    yield page
    page.close()
    assert faults == []

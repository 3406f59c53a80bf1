import subprocess
import sys
import time
from contextlib import closing
from contextvars import ContextVar
from threading import Condition

import pytest
from fastapi.testclient import TestClient

from app import admission
from app.services.workspace import Workspace
from app.web.server import create_app
from tests.conftest import Api
from tests.policies import FREQUENCY, policies

LATER = {"Prefer": "respond-async"}
HANGING = """
import sys, time
from app.services.workspace import Workspace
from app.settings import Settings
print(Workspace(Settings(data_dir=sys.argv[1])).jobs.start(lambda: time.sleep(100), repr).id, flush=True)
time.sleep(100)
"""


def until(api, job, condition=lambda job: job["status"] != "running"):
    for _ in range(3000):
        if condition(job := api.get(f"/jobs/{job['id']}")):
            return job
        time.sleep(0.02)
    raise AssertionError(job)


def serve(settings):
    return TestClient(create_app(settings), base_url="http://localhost")


def test_results_and_errors_outlast_a_restart(settings):
    with serve(settings) as client:
        api, files = Api(client), ({"file": ("a.csv", text)} for text in (b"a,b\n1,2\n", b""))
        ended = [until(api, api.call("POST", "/datasets", 202, files=each, headers=LATER)) for each in files]
    assert [job["status"] for job in ended] == ["done", "failed"]
    with serve(settings) as client:
        assert [Api(client).get(f"/jobs/{job['id']}") for job in ended] == ended


def test_a_job_fails_when_its_process_dies_and_not_before(api, settings):
    with subprocess.Popen([sys.executable, "-c", HANGING, settings.data_dir], stdout=subprocess.PIPE) as process:
        try:
            id = process.stdout.readline().decode().strip()
            Workspace(settings).close()
            assert api.get(f"/jobs/{id}")["status"] == "running"
        finally:
            process.kill()
    job = api.get(f"/jobs/{id}")
    assert (job["status"], job["error"]["cause"]) == ("failed", "The server stopped before this job ended.")


def test_a_page_job_sees_its_request_and_is_not_recorded(settings):
    user = ContextVar("user")
    user.set("ann")
    with closing(Workspace(settings)) as workspace:
        job = workspace.jobs.start(user.get)
        assert job.wait(10)
        assert (job.result, workspace.jobs.records.find(job.id)) == ("ann", None)


def test_a_page_says_that_its_job_was_lost(client, api):
    assert "This work was lost" in client.get("/jobs/0123456789ab").text
    api.get("/jobs/0123456789ab", 404)


@pytest.fixture
def small(settings):
    with serve(settings.model_copy(update={"work_bytes": 2_000_000})) as client:
        yield Api(client)
    admission.use(settings)


def test_a_fit_waits_its_turn_while_quotes_go_on(small):
    dataset = small.upload(policies())
    model, spec = small.fit(dataset), {**FREQUENCY, "dataset": dataset["id"]}
    release = Condition()
    workspace = small.client.app.state.workspace

    def hog():
        with admission.one_turn(), release:
            admission.reserve(2_000_000, "This")
            release.notify()
            release.wait(60)

    with release:
        workspace.jobs.start(hog)
        release.wait(10)
    first, second = (small.call("POST", "/models", 202, json=spec, headers=LATER) for _ in range(2))
    for job in (first, second):
        until(small, job, lambda job: job["doing"] == admission.WAITING)
    small.post(f"/models/{model['id']}/predict", {"rows": [{"area": "North", "age": 40, "value": 9000}]}, 200)
    small.get(f"/models/{model['id']}/relativities")
    small.call("DELETE", f"/jobs/{first['id']}", 202)
    assert until(small, first)["status"] == "cancelled"
    with release:
        release.notify()
    assert until(small, second)["result"]["fit"] == model["fit"]


def test_what_can_never_fit_is_refused(small):
    assert "Reading this file needs about" in small.upload(policies(40_000), status=422)["cause"]
    dataset = small.upload(policies().assign(zone=[f"z{row % 300}" for row in range(3000)]))
    refusal = small.fit(dataset, 422, terms=[{"column": "zone", "kind": "factor"}])
    assert "this server allows 2.0 MB" in refusal["cause"]
    assert "RATECRAFT_WORK_BYTES" in refusal["remedy"]

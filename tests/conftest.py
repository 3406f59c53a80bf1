import io

import pytest
from fastapi.testclient import TestClient

from app.settings import Settings
from app.web.server import create_app
from tests.policies import FREQUENCY, policies


class Api:
    """The REST API, failing the test on any status but the one expected."""

    def __init__(self, client):
        self.client = client

    def call(self, method, path, status, **arguments):
        reply = self.client.request(method, f"/api/v1{path}", **arguments)
        assert reply.status_code == status, reply.text
        return reply.json() if reply.content and "json" in reply.headers.get("content-type", "") else reply

    def get(self, path, status=200, **params):
        return self.call("GET", path, status, params=params)

    def post(self, path, body=None, status=201):
        return self.call("POST", path, status, json=body)

    def upload(self, content, name="book.csv", status=201, path="/datasets", **fields):
        content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
        return self.call("POST", path, status, files={"file": (name, io.BytesIO(content))}, data=fields)

    def fit(self, dataset, status=201, **spec):
        return self.post("/models", {**FREQUENCY, "dataset": dataset["id"], **spec}, status)


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data")


@pytest.fixture
def client(settings):
    with TestClient(create_app(settings), base_url="http://localhost") as client:
        yield client


@pytest.fixture
def api(client):
    return Api(client)


@pytest.fixture
def dataset(api):
    return api.upload(policies())


@pytest.fixture
def model(api, dataset):
    return api.fit(dataset)

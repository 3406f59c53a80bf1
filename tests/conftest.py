import io
import os
from secrets import token_hex

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import make_url

from app.settings import Settings
from app.store.database import engine_of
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


@pytest.fixture(scope="session", autouse=True)
def _away_from_real_databases():
    os.environ.pop("RATECRAFT_DATABASE_URL", None)


@pytest.fixture
def new_database():
    """Makes the URL of an empty database: a schema under `make test-postgresql`, or else none, for SQLite."""

    def new():
        if not (server := os.environ.get("TEST_POSTGRESQL_URL")):
            return ""
        schema, engine = f"test_{token_hex(6)}", engine_of(None, server)
        with engine.begin() as connection:
            connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
        engine.dispose()
        return make_url(server).update_query_dict({"options": f"-csearch_path={schema}"}).render_as_string(False)

    return new


@pytest.fixture
def settings(tmp_path, new_database, monkeypatch):
    # In the environment, so that commands find the same database.
    monkeypatch.setenv("RATECRAFT_DATABASE_URL", new_database())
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

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient

from app import memory
from app.store.database import open_database
from app.store.schema import Base
from app.web.server import create_app
from tests.conftest import Api
from tests.policies import policies


def test_everything_survives_a_restart(settings):
    book = policies().rename(columns={"policy_id": "area.code"}).assign(start="2024-02-29")

    def look(api, dataset, model):
        paths = [f"/datasets/{dataset}", f"/datasets/{dataset}/preview", f"/models/{model}"]
        return [api.get(path) for path in (*paths, f"/models/{model}/relativities", f"/models/{model}/lift")]

    with TestClient(create_app(settings), base_url="http://localhost") as client:
        api = Api(client)
        dataset = api.upload(book)
        ids = dataset["id"], api.fit(dataset, filter=[{"column": "start", "op": ">", "value": "2024-01-01"}])["id"]
        before = look(api, *ids)
    for id in ids:
        memory.forget(id)
    with TestClient(create_app(settings), base_url="http://localhost") as client:
        assert look(Api(client), *ids) == before


def test_the_migrations_build_the_schema(tmp_path, new_database):
    with open_database(tmp_path / "test.sqlite", new_database()).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []

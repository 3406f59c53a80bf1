import json
import random
from zipfile import ZipFile

import pytest
from alembic.script import ScriptDirectory
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from app import memory
from app.cli.main import cli
from app.errors import Conflict, InvalidInput
from app.settings import Settings
from app.store import backups, database
from app.store.backups import back_up, restore
from app.store.data_folder import DataFolder
from app.web.server import create_app
from tests.conftest import Api
from tests.policies import policies


@pytest.fixture
def archive(settings, model, tmp_path):
    back_up(settings, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.fixture
def elsewhere(tmp_path, new_database):
    return Settings(data_dir=tmp_path / "elsewhere", database_url=new_database())


def rewritten(archive, **changes):
    with ZipFile(archive) as source, ZipFile(archive.with_name("changed.zip"), "w") as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, json.dumps(json.loads(content) | changes) if name == "manifest.json" else content)
    return archive.with_name("changed.zip")


def test_a_workspace_in_use_moves_to_sqlite_and_back_unchanged(api, dataset, settings, elsewhere, tmp_path):
    split = api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [{"kind": "split"}]})["id"]
    model = api.fit({"id": split})["id"]
    plan = api.post("/plans", {"models": [model]})["id"]
    api.post(f"/plans/{plan}/lock", status=200)
    api.post(f"/models/{model}/openings", {"reason": "Sign-off"})
    paths = ["/datasets", "/models", "/plans", f"/models/{model}/relativities", f"/datasets/{split}/openings"]
    before = [api.get(path) for path in paths]

    def run(command, name, folder, url):
        arguments = [command, str(tmp_path / name), "--data-dir", str(folder)]
        result = CliRunner().invoke(cli, arguments, env={"RATECRAFT_DATABASE_URL": url}, catch_exceptions=False)
        assert result.exit_code == 0, result.output

    run("backup", "first.zip", settings.data_dir, settings.database_url.get_secret_value())
    run("restore", "first.zip", tmp_path / "sqlite", "")
    run("backup", "second.zip", tmp_path / "sqlite", "")
    run("restore", "second.zip", elsewhere.data_dir, elsewhere.database_url.get_secret_value())
    assert (tmp_path / "first.zip").stat().st_mode & 0o077 == 0
    for id in (split, model, plan):
        memory.forget(id)
    with TestClient(create_app(elsewhere), base_url="http://localhost") as client:
        assert [Api(client).get(path) for path in paths] == before
        Api(client).post(f"/models/{model}/openings", {"reason": "The counter carries on"})


def test_a_long_history_comes_back_whole(api, model, settings, elsewhere, tmp_path):
    for number in range(120):
        api.call("PATCH", f"/models/{model['id']}", 200, json={"name": f"Name {number}"})
    before = api.get("/audit", limit=500)
    assert len(before) > 120
    back_up(settings, tmp_path / "backup.zip")
    restore(elsewhere, tmp_path / "backup.zip")
    with TestClient(create_app(elsewhere), base_url="http://localhost") as client:
        assert Api(client).get("/audit", limit=500) == before


def test_changes_during_a_backup_leave_it_consistent(api, model, settings, elsewhere, tmp_path, monkeypatch):
    doomed, copy_out = [api.upload(policies(50))["id"]], backups.copy_out

    def meddling(connection, table):
        if table.name == "models":
            api.fit(api.upload(policies()))
            while doomed:
                api.call("DELETE", f"/datasets/{doomed.pop()}", 204)
        return copy_out(connection, table)

    monkeypatch.setattr(backups, "copy_out", meddling)
    assert len(back_up(settings, tmp_path / "backup.zip").datasets) == 2
    restore(elsewhere, tmp_path / "backup.zip")
    with TestClient(create_app(elsewhere), base_url="http://localhost") as client:
        assert len(Api(client).get("/models")) == 2


def test_nothing_is_overwritten(api, model, archive, settings, elsewhere):
    with pytest.raises(Conflict, match="not empty"):
        restore(settings, archive)
    with pytest.raises(Conflict, match="already exists"):
        back_up(settings, archive)
    if settings.database_url:
        with pytest.raises(Conflict, match="database is not empty"):
            restore(Settings(data_dir=elsewhere.data_dir), archive)
    with pytest.raises(InvalidInput, match="no workspace"):
        back_up(elsewhere, archive.with_name("other.zip"))
    assert api.get("/models") == [model]
    assert not elsewhere.data_dir.exists()


def test_a_damaged_or_newer_backup_leaves_nothing(archive, elsewhere):
    whole, moments, damaged = archive.read_bytes(), random.Random(1), archive.with_name("damaged.zip")
    flips = [moments.randrange(len(whole) // 4, len(whole) * 3 // 4) for _ in range(3)]
    for content in [b"", whole[:-30], *(whole[:at] + bytes(60) + whole[at + 60 :] for at in flips)]:
        damaged.write_bytes(content)
        with pytest.raises(InvalidInput, match="damaged"):
            restore(elsewhere, damaged)
        assert not elsewhere.data_dir.exists()
    for changes, cause in [
        ({"format_version": 2}, "newer release"),
        ({"revision": "future"}, "newer release"),
        ({"datasets": {"..": ["original"]}}, "damaged"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            restore(elsewhere, rewritten(archive, **changes))
    restore(elsewhere, archive)


def test_an_older_workspace_is_saved_as_it_is_and_upgraded_by_the_restore(settings, elsewhere, tmp_path):
    def revision(of):
        with database.engine_of(DataFolder(of).sqlite, DataFolder(of).url).connect() as connection:
            return database.revision_of(connection)

    folder = DataFolder(settings)
    folder.path.mkdir()
    folder.write_label()
    with database.changing_schema(database.engine_of(folder.sqlite, folder.url)) as connection:
        database.migrate(connection, "plans")
    back_up(settings, tmp_path / "backup.zip")
    restore(elsewhere, tmp_path / "backup.zip")
    assert revision(settings) == "plans"
    assert revision(elsewhere) == ScriptDirectory.from_config(database._migrations()).get_current_head()

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from app import memory
from app.errors import InvalidInput
from app.services.workspace import Workspace
from app.settings import Settings
from app.store.data_folder import DataFolder
from app.store.dataset_files import DatasetFolder
from app.store.models import Descent
from tests.policies import policies


@pytest.mark.parametrize("newer", ["database", "folder"])
def test_a_newer_workspace_is_refused_untouched(settings, newer):
    Workspace(settings).close()
    folder = DataFolder(settings)
    if newer == "folder":
        folder.label.write_text('{"format_version": 2}')
    else:
        engine = folder.open()
        with engine.begin() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
        engine.dispose()
    before = {file: file.read_bytes() for file in folder.path.iterdir() if file.is_file()}
    with pytest.raises(InvalidInput, match="newer release"):
        Workspace(settings)
    assert {file: file.read_bytes() for file in folder.path.iterdir() if file.is_file()} == before


def test_a_folder_is_not_opened_with_the_other_database(settings, tmp_path):
    Workspace(settings).close()
    other = "" if settings.database_url else f"postgresql:///none?host={tmp_path}"
    with pytest.raises(InvalidInput, match="keeps its records in"):
        Workspace(Settings(data_dir=settings.data_dir, database_url=other))


@pytest.mark.parametrize("url", ["secret", "mysql://me:secret@/none", "postgresql://me:secret@/none?host={}"])
def test_a_bad_url_is_explained_without_its_password(tmp_path, url):
    with pytest.raises(InvalidInput, match="RATECRAFT_DATABASE_URL") as refusal:
        Workspace(Settings(data_dir=tmp_path / "data", database_url=url.format(tmp_path / "nowhere")))
    assert "secret" not in str(refusal.value).replace(str(tmp_path), "")


def test_only_what_a_crash_left_is_swept(api, client, dataset, monkeypatch):
    store = client.app.state.workspace.datasets
    deleted = api.upload(policies(50))["id"]
    with monkeypatch.context() as crash:
        crash.setattr(DatasetFolder, "remove", lambda _: None)
        api.call("DELETE", f"/datasets/{deleted}", 204)
    for id in ("abandoned", "arriving", dataset["id"]):
        with store.folder(id).removed_on_failure():
            if id != "arriving":
                os.utime(store.folder(id).mark, (0, 0))
    store.folder("unknown").path.mkdir()
    store.sweep()
    assert {each.name for each in store.folder("unknown").path.parent.iterdir()} == {
        "arriving",
        "unknown",
        dataset["id"],
    }
    api.fit(dataset)


def test_versions_made_at_once_get_their_own_numbers(api, client, model):
    workspace = client.app.state.workspace
    parent, plan = (
        workspace.models.get(model["id"]),
        workspace.plans.get(api.post("/plans", {"models": [model["id"]]})["id"]),
    )
    for add in (
        lambda _: workspace.models.add(workspace.models.fitted(parent), "Next", Descent(parent, [], None)),
        lambda _: workspace.plans.add(plan.plan, "Next", plan),
    ):
        with ThreadPoolExecutor(8) as pool:
            assert sorted(each.version for each in pool.map(add, range(16))) == list(range(2, 18))


def test_nul_is_no_fault_and_levels_keep_it(api):
    rows = policies(600).replace({"area": {"South": "So\0uth"}}).to_dict("records")
    model = api.fit(api.post("/datasets/rows", {"name": "Book", "rows": rows}))["id"]
    before = api.post(f"/models/{model}/predict", {"rows": rows[:20]}, 200)
    memory.forget(model)
    assert api.post(f"/models/{model}/predict", {"rows": rows[:20]}, 200) == before
    api.call("PUT", f"/models/{model}/note", 200, json={"note": "a\0b"})
    assert api.get(f"/models/{model}")["note"] in ("a\0b", "a\ufffdb")
    api.get("/models/a%00b", 404)

"""What each release saved still opens, with the same numbers."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest
from fastapi.testclient import TestClient

from app import __version__, memory
from app.settings import Settings
from app.store.backups import restore
from app.web.server import create_app
from tests.conftest import Api
from tests.store.releases.save import ask

RELEASES = sorted((Path(__file__).parent / "releases").glob("*.zip"))


def assert_kept(then, now, where):
    """A later release may add fields, and reword its sentences."""
    if isinstance(then, dict):
        for name in then.keys() - {"title", "label", "note", "description"}:
            assert_kept(then[name], now[name], f"{where} {name}")
    elif isinstance(then, list):
        for old, new in zip(then, now, strict=True):
            assert_kept(old, new, where)
    else:
        assert now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then), where


def test_this_release_has_saved_a_workspace():
    assert __version__ in [release.stem for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.stem)
@pytest.mark.parametrize("source", ["folder", "backup"])
def test_a_released_workspace_gives_the_same_numbers(release, source, settings, tmp_path):
    saved = tmp_path / "saved"
    with ZipFile(release) as archive:
        archive.extractall(saved)
    if source == "backup":
        restore(settings, saved / "backup.zip")
    else:
        settings = Settings(data_dir=saved / "data", database_url="")
    answers = json.loads((saved / "answers.json").read_text())
    for (path, *_), _ in answers:
        memory.forget(path.split("/")[2])
    with TestClient(create_app(settings), base_url="http://localhost") as client:
        for question, answer in answers:
            assert_kept(answer, ask(Api(client), *question), question[0])

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from tests.policies import FREQUENCY, policies


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


@pytest.fixture
def files(tmp_path):
    policies().to_csv(tmp_path / "book.csv", index=False)
    (tmp_path / "spec.json").write_text(json.dumps(FREQUENCY))
    return tmp_path / "book.csv", tmp_path / "spec.json"


def test_fit_gives_the_numbers_that_rest_does(files, api, model):
    printed = json.loads(run("fit", *files, "--json", "--analysis", "lift").stdout)
    assert printed["fit"] == model["fit"]
    assert printed["lift"] == api.get(f"/models/{model['id']}/lift")


def test_fit_prints_tables(files, model):
    printed = run("fit", *files).stdout
    assert "South" in printed
    assert f"Residual deviance: {model['fit']['deviance']:,.2f}" in printed


def test_a_saved_and_a_stored_model_score_alike(files, tmp_path, settings, model):
    run("fit", *files, "--save", tmp_path / "model.json")
    run("score", tmp_path / "model.json", files[0], "-o", tmp_path / "saved.csv")
    run("score", model["id"], files[0], "-o", tmp_path / "stored.parquet", "--data-dir", settings.data_dir)
    saved, stored = pd.read_csv(tmp_path / "saved.csv"), pd.read_parquet(tmp_path / "stored.parquet")
    assert list(saved.rate) == pytest.approx(list(stored.rate))
    assert saved.expected.sum() == pytest.approx(saved.claim_count.sum())


def test_score_never_overwrites_its_input(files, tmp_path):
    run("fit", *files, "--save", tmp_path / "model.json")
    before = files[0].read_bytes()
    assert run("score", tmp_path / "model.json", files[0], "-o", files[0]).exit_code == 1
    assert files[0].read_bytes() == before


@pytest.mark.parametrize(
    ("spec", "words"), [("{", "not JSON"), (json.dumps(FREQUENCY | {"response": "claims"}), "claim_count")]
)
def test_bad_input_is_a_message(files, spec, words):
    files[1].write_text(spec)
    result = run("fit", *files)
    assert result.exit_code == 1
    assert words in result.stderr

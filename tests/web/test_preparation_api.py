import io

import pandas as pd
import pytest

from tests.policies import policies

ADULTS = {"kind": "filter", "conditions": [{"column": "age", "op": ">=", "value": 21}]}


@pytest.fixture
def split(api, dataset):
    return api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [ADULTS, {"kind": "split"}]})


def test_a_preview_stores_nothing_and_a_refusal_names_its_step(api, dataset):
    path = f"/datasets/{dataset['id']}/prepare"
    totals = api.post(f"{path}/preview", {"steps": [ADULTS]}, 200)["tables"]["totals"]["rows"]
    assert totals[-1]["rows"] == (policies().age >= 21).sum()
    assert (
        api.post(path, {"steps": [ADULTS, {"kind": "split", "by": "date", "column": "age"}]}, 422)["field"]
        == "steps.1.column"
    )
    assert len(api.get("/datasets")) == 1


def test_a_filter_cannot_show_the_test_rows_claims(api, split):
    step = {"kind": "filter", "conditions": [{"column": "split", "op": "==", "value": "test"}]}
    preview = api.post(f"/datasets/{split['id']}/prepare/preview", {"steps": [step]}, 200)
    assert set(preview["tables"]["totals"]["rows"][0]) == {"group", "rows", "exposure"}


def test_models_fit_on_training_rows_and_are_judged_on_validation_rows(api, split):
    parts = api.get(f"/datasets/{split['id']}/history")["steps"][-1]["report"]["tables"]["parts"]["rows"]
    model = api.fit(split)
    lift = api.get(f"/models/{model['id']}/lift")
    assert model["fit"]["rows"] == parts[0]["rows"]
    assert sum(row["exposure"] for row in lift["tables"]["lift"]["rows"]) == pytest.approx(parts[1]["exposure"])


def test_test_rows_are_sealed_and_each_opening_is_recorded(api, split):
    model, other = api.fit(split), api.fit(split)
    assert "sealed" in api.get(f"/models/{model['id']}/lift", 422, rows="test")["cause"]
    api.post(f"/models/{model['id']}/openings", {"reason": "Sign-off"})
    assert api.get(f"/models/{model['id']}/lift", rows="test")["summary"]["rows"] == "test rows"
    api.get(f"/models/{other['id']}/lift", 422, rows="test")
    assert api.fit(split, fit_on="all")["fit"]["rows"] == split["rows"]
    api.call("DELETE", f"/models/{model['id']}", 204)
    copy = api.post(f"/datasets/{split['id']}/copy")
    assert [each["reason"] for each in api.get(f"/datasets/{copy['id']}/openings")] == [
        "Sign-off",
        "Fitted on all rows",
    ]


def test_steps_replay_on_another_extract_after_their_source_is_gone(api, dataset, split):
    api.call("DELETE", f"/datasets/{dataset['id']}", 204)
    later = policies(seed=2)
    replayed = api.post(f"/datasets/{api.upload(later)['id']}/replay", {"like": split["id"]})
    assert (replayed["rows"], replayed["steps"]) == ((later.age >= 21).sum(), split["steps"])


def test_scoring_works_out_prepared_columns_from_raw_ones(api, dataset):
    steps = [
        {"kind": "derive", "name": "thousands", "expression": "value / 1000"},
        {"kind": "derive", "name": "squared", "expression": "thousands * thousands"},
    ]
    prepared = api.post(f"/datasets/{dataset['id']}/prepare", {"steps": steps})
    path = f"/models/{api.fit(prepared, terms=[{'column': 'squared', 'kind': 'linear'}])['id']}"

    def rated(row):
        return api.post(f"{path}/predict", {"rows": [row]}, 200)["rows"][0]

    assert rated({"value": 20_000}) == rated({"thousands": 20}) == rated({"squared": 400}) != rated({"squared": 100})
    assert "or value" in rated({"age": 30})["error"]
    scored = pd.read_csv(io.BytesIO(api.upload(policies(), status=200, path=f"{path}/score").content))
    assert scored.expected.sum() == pytest.approx(scored.claim_count.sum())


def test_a_new_level_is_rated_as_other_and_the_row_says_so(api, dataset):
    groups = [{"name": "North", "levels": ["North"]}, {"name": "Other", "levels": ["South", "West"]}]
    step = {"kind": "group_levels", "column": "area", "groups": groups}
    grouped = api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [step]})
    model = api.fit(grouped, terms=[{"column": "zone", "kind": "factor"}])["id"]
    plan = api.post("/plans", {"models": [model]})["id"]
    for path in (f"/models/{model}/predict", f"/plans/{plan}/quote"):
        known, new, missing = api.post(path, {"rows": [{"area": each} for each in ("West", "East", None)]}, 200)["rows"]
        assert (new["rate"], "note" in known, "rate" in missing) == (known["rate"], False, False)
        assert "'East'" in new["note"]
        assert api.post(path, {"rows": [{"area": "East"}]}, 200)["rows"] == [new]
    file = policies(5).assign(area="East")
    scored = pd.read_csv(io.BytesIO(api.upload(file, status=200, path=f"/plans/{plan}/score").content))
    assert set(scored.note) == {new["note"]}


def test_a_prepared_dataset_downloads_whole_and_that_opens_its_test_rows(api, split):
    rows = pd.read_csv(io.BytesIO(api.client.get(f"/api/v1/datasets/{split['id']}/export").content))
    adults = policies().query("age >= 21")
    assert rows.exposure.tolist() == pytest.approx(adults.exposure.tolist())
    assert set(rows.split) == {"training", "validation", "test"}
    assert len(api.get(f"/datasets/{split['id']}/openings")) == 1

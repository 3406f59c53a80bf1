import io

import numpy as np
import pandas as pd
import pytest

from tests.policies import FREQUENCY, policies


def test_two_versions_compare_over_rest_and_on_a_page(api, client, model):
    edited = api.post(f"/models/{model['id']}/edits", {"kind": "drop_term", "term": "area"})
    ids = [model["id"], edited["id"]]
    result = api.get("/models/compare", model=ids)
    assert result["summary"]["column"] == "area"
    assert result["tables"]["nested"]["rows"][0]["df"] == 2
    assert len(api.get("/models/compare", model=ids, column="", format="csv").text.splitlines()) == 3
    page = client.get("/models/compare", params={"model": [*ids, ""], "column": "gone"}).raise_for_status().text
    assert "Relativities of" in page
    assert 'class="problem"' not in page


def test_bad_comparisons_are_refused(api, client, dataset, model):
    api.get("/models/compare", 422)
    api.get("/models/compare", 422, model=[model["id"]] * 2)
    api.get("/models/compare", 404, model=[model["id"], "unknown"])
    api.get("/models/compare", 422, model=[model["id"], api.fit(dataset)["id"]], column="unknown")
    assert "Choose two or more" in client.get("/models/compare").text


def test_suggested_edits_can_be_sent_as_they_are(api, dataset):
    id = api.fit(dataset, terms=FREQUENCY["terms"][1:])["id"]
    suggestions = api.get(f"/models/{id}/suggestions")
    added = api.post(f"/models/{id}/edits", suggestions["actions"][0]["edit"])
    assert added["spec"]["terms"][-1]["column"] == "area"
    for name, table in (("suggested-interactions", "suggestions"), ("level-differences", "alike")):
        edit = api.get(f"/models/{added['id']}/{name}")["tables"][table]["row_actions"][0][0]["edit"]
        assert api.post(f"/models/{added['id']}/edits", edit)["fit"]["parameters"] != added["fit"]["parameters"]


def test_a_model_compares_with_one_on_the_same_rows_with_a_column_added(api):
    book = policies()
    first = api.fit(api.upload(book), terms=FREQUENCY["terms"][:1])
    terms = [*FREQUENCY["terms"][:1], {"kind": "factor", "column": "is_young"}]
    wider = book.assign(is_young=(book.age < 30).astype(int))
    second = api.fit(api.upload(wider), terms=terms)
    for pair in ((first, second), (second, first)):
        tables = api.get("/models/compare", model=[each["id"] for each in pair])["tables"]
        assert [row["deviance"] for row in tables["models"]["rows"]] == [each["fit"]["deviance"] for each in pair]
        assert tables["nested"]["rows"][0]["df"] == 1

    for other in (wider[::-1], wider.assign(area=wider.area[::-1].to_numpy())):
        result = api.get("/models/compare", model=[first["id"], api.fit(api.upload(other), terms=terms)["id"]])
        assert result["tables"]["models"]["rows"][1]["deviance"] is None


def test_frequency_times_severity_is_judged_as_a_model_of_pure_premium(api, client):
    book = policies().assign(part=lambda book: np.where(book.index % 3, "fit", "check"))
    split = {"kind": "split", "by": "column", "column": "part", "validation_levels": ["check"]}
    dataset = api.post(f"/datasets/{api.upload(book)['id']}/prepare", {"steps": [split]})
    frequency = api.fit(dataset)["id"]
    severity = api.fit(dataset, family="gamma", response="claim_amount", exposure="claim_count")["id"]
    tweedie = api.fit(dataset, family="tweedie", power=1.6, response="claim_amount")["id"]
    held = book[book.part == "check"]
    rate = np.prod(
        [
            [row["rate"] for row in api.post(f"/models/{id}/predict", {"rows": held.to_dict("records")}, 200)["rows"]]
            for id in (frequency, severity)
        ],
        axis=0,
    )
    observed = held.claim_amount / held.exposure
    deviance = 2 * held.exposure @ (observed**0.4 / -0.24 + observed * rate**-0.6 / 0.6 + rate**0.4 / 0.4)
    result = api.get("/models/compare", model=[f"{frequency}*{severity}", tweedie])
    product, pure = result["tables"]["models"]["rows"]
    assert product["validation_deviance"] == pytest.approx(deviance)
    assert pure["validation_deviance"] == api.get(f"/models/{tweedie}/figures")["summary"]["validation_deviance"]
    predicted = api.post(f"/models/{tweedie}/predict", {"rows": held.to_dict("records")}, 200)["rows"]
    other = np.array([row["rate"] for row in predicted])
    gaps = 2 * held.exposure * (observed * (other**-0.6 - rate**-0.6) / 0.6 + (other**0.4 - rate**0.4) / 0.4)
    assert pure["deviance_difference"] == pytest.approx(gaps.sum())
    assert pure["deviance_margin"] == pytest.approx(1.96 * gaps.std() * np.sqrt(len(gaps)))
    assert "is within noise" in result["conclusion"]
    flat = api.fit(dataset, terms=[])["id"]
    assert "is more than noise" in api.get("/models/compare", model=[flat, frequency])["conclusion"]
    assert "Poisson × Gamma" in client.get("/models/compare", params={"model": [severity, tweedie, frequency]}).text
    api.get("/models/compare", 422, model=[f"{severity}*{frequency}", tweedie])


def test_a_product_takes_a_severity_with_its_own_zones_and_no_split(api, dataset, model):
    step = {"kind": "group_levels", "column": "area", "groups": [{"name": "Rest", "levels": ["South", "West"]}]}
    zoned, terms = (
        api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [step]}),
        [{"column": "zone", "kind": "factor"}],
    )
    severity = api.fit(zoned, family="gamma", response="claim_amount", exposure="claim_count", terms=terms)
    tweedie = api.fit(dataset, family="tweedie", power=1.5, response="claim_amount")
    result = api.get("/models/compare", model=[tweedie["id"], f"{model['id']}*{severity['id']}"])
    assert result["tables"]["models"]["rows"][1]["actual_over_expected"] == pytest.approx(1, abs=0.01)


def test_a_boosted_pure_premium_adds_up_to_its_training_rows(api, dataset):
    model = api.fit(dataset, family="tweedie", power=1.5, response="claim_amount")
    id = api.post("/challengers", {"model": model["id"], "trees": 30})["id"]
    rows = pd.read_csv(io.BytesIO(api.get(f"/challengers/{id}/rows").content))
    assert rows.actual.tolist() == policies().claim_amount.tolist()
    assert rows.rate @ rows.exposure == pytest.approx(rows.actual.sum())

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.policies import policies
from tests.rating.test_plan_files import recalculated


def mapped_book():
    """64 postcodes on a grid, whose east has twice the claims. One more, in the east, has no exposure."""
    book, random = policies(12_000), np.random.default_rng(3)
    place = random.integers(0, 64, len(book))
    book = book.assign(postcode=1000 + place, lon=place % 8 / 10, lat=50 + place // 8 / 10)
    book["colour"] = random.choice(list("abcdefghijklmnopqrst"), len(book))
    book["claim_count"] = random.poisson(book.exposure * np.where(book.lon > 0.35, 0.6, 0.3))
    book["claim_amount"] = random.gamma(2 * book.claim_count, 500).round(2)
    book.loc[0, ["postcode", "lon", "lat", "exposure", "claim_count", "claim_amount"]] = 2000, 0.72, 50.3, 0, 0, 0
    return book


def split(api, book):
    return api.post(f"/datasets/{api.upload(book)['id']}/prepare", {"steps": [{"kind": "split"}]})


AREA = [{"kind": "factor", "column": "area"}]


@pytest.fixture
def model(api):
    return api.fit(split(api, mapped_book()), terms=AREA)


def levels_of(result):
    return pd.DataFrame(result["tables"]["levels"]["rows"]).set_index("level")


def test_zones_find_the_truth_and_reach_scoring_and_the_workbook(api, model, tmp_path):
    result = api.get(f"/models/{model['id']}/zones")
    levels = levels_of(result)
    assert result["summary"]["column"] == "postcode"
    assert levels[levels.east > 0.35].zone.min() > levels[levels.east < 0.35].zone.max()
    assert levels.credibility["2000"] == 0

    zoned = api.post(f"/models/{model['id']}/zones", {})
    before, after = (api.get(f"/models/{each['id']}/figures")["summary"] for each in (model, zoned))
    assert before["validation_deviance"] == pytest.approx(result["summary"]["deviance_without"])
    assert after["validation_deviance"] == pytest.approx(result["summary"]["deviance_with"], abs=2)
    assert after["validation_deviance"] < before["validation_deviance"] - 30
    assert levels_of(api.get(f"/models/{zoned['id']}/zones")).zone.equals(levels.zone)

    plan = api.post("/plans", {"models": [zoned["id"]]})
    rows = [{"area": "North", "postcode": each} for each in (1000, 1007, 2000, 9999)]
    (replies,) = api.post(f"/plans/{plan['id']}/quote", {"rows": rows}, 200).values()
    assert replies[1]["rate"] / replies[0]["rate"] == pytest.approx(2, rel=0.2)
    assert "rate" not in replies[3]
    content = api.get(f"/plans/{plan['id']}/export", format="xlsx").content
    sheet = openpyxl.load_workbook(io.BytesIO(content))["postcode groups"]
    assert {str(code): zone for code, zone in sheet.iter_rows(5, max_col=2, values_only=True)} == dict(levels.zone)
    assert recalculated(content, rows, tmp_path) == pytest.approx([each.get("rate", "#N/A") for each in replies])


def test_held_out_claims_do_not_form_zones(api):
    book = mapped_book()
    found = []
    for _ in range(2):
        dataset = split(api, book)
        found.append(levels_of(api.get(f"/models/{api.fit(dataset, terms=AREA)['id']}/zones", zones=4)))
        parts = api.client.app.state.workspace.datasets
        is_held_out = parts.open(parts.get(dataset["id"])).series(dataset["split"]) != "training"
        book.loc[is_held_out & (book.lat > 50.4), "claim_count"] *= 3
    pd.testing.assert_frame_equal(*found)


def test_noise_gets_no_zones_and_leaves_nothing_behind(api, model):
    datasets = api.get("/datasets")
    assert "No grouping" in api.post(f"/models/{model['id']}/zones", {"column": "colour"}, 422)["cause"]
    assert api.get("/datasets") == datasets


@pytest.mark.parametrize(
    "target",
    [
        {"family": "negative_binomial"},
        {"family": "tweedie", "power": 1.5, "response": "claim_amount"},
        {"family": "lognormal", "response": "claim_amount", "exposure": "claim_count"},
        {"terms": [{"kind": "factor", "column": "postcode"}, {"kind": "factor", "column": "area", "credibility": 0.1}]},
    ],
)
def test_other_models_take_zones(api, target):
    model = api.fit(split(api, mapped_book()), **{"terms": AREA} | target)
    zoned = api.post(f"/models/{model['id']}/zones", {"zones": 2, "contiguous": True, "attributes": "value"})
    assert [term["column"] for term in zoned["spec"]["terms"]] == ["area", "postcode_zone"]


def test_bad_options_are_refused(api, model):
    for field, options in [
        ("column", {"column": "claim_count"}),
        ("column", {"column": "nothing"}),
        ("attributes", {"attributes": "claim_amount"}),
        ("attributes", {"attributes": "area"}),
        ("contiguous", {"column": "colour", "contiguous": True}),
        ("neighbours", {"column": "colour", "neighbours": 3}),
        ("latitude", {"longitude": "lat"}),
        ("zones", {"zones": 99}),
    ]:
        assert api.get(f"/models/{model['id']}/zones", 422, **options)["field"] == field


def test_components_are_worked_out_in_scoring(api, dataset):
    assert api.get(f"/datasets/{dataset['id']}/components")["tables"]["loadings"]["rows"][0]["column"] == "age"
    step = {"kind": "components", "columns": ["age", "value"], "count": 1}
    prepared = api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [step]})
    model = api.fit(prepared, terms=[{"kind": "linear", "column": "pc1"}])
    book = policies()
    rows = [{"age": book.age.mean(), "value": book.value.mean()}], [{"pc1": 0}]
    (raw,), (given,) = (api.post(f"/models/{model['id']}/predict", {"rows": each}, 200).values() for each in rows)
    assert raw[0]["rate"] == pytest.approx(given[0]["rate"])


def test_frequency_and_severity_each_keep_their_own_zones_in_a_plan(api, model):
    book = {"id": model["spec"]["dataset"]}
    severity = api.fit(book, terms=AREA, family="gamma", response="claim_amount", exposure="claim_count")
    ids = [api.post(f"/models/{each['id']}/zones", {"zones": 3})["id"] for each in (model, severity)]
    body = {"rows": [{"area": "North", "postcode": code} for code in range(1000, 1064)]}
    paths = [*(f"/models/{id}/predict" for id in ids), f"/plans/{api.post('/plans', {'models': ids})['id']}/quote"]
    frequency, cost, quoted = (np.array([row["rate"] for row in api.post(path, body, 200)["rows"]]) for path in paths)
    assert quoted == pytest.approx(frequency * cost)

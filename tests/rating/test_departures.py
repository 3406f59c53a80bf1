import numpy as np
import pytest

from tests.policies import policies


def test_the_model_departs_only_where_the_plan_is_wrong_and_its_plan_needs_no_offset(api):
    book = policies(20_000)
    dataset, rows = api.upload(book), book.head(200).to_dict("records")
    # The plan knows the areas, and nothing of the young drivers' 80% higher rate.
    model = api.fit(
        dataset, family="tweedie", power=1.5, response="claim_amount", terms=[{"column": "area", "kind": "factor"}]
    )
    current = api.post("/plans", {"models": [model["id"]]})
    departures = api.post(f"/plans/{current['id']}/departures")
    found = api.get(f"/models/{departures['id']}/relativities")["tables"]["relativities"]["rows"]
    assert {row["term"] for row in found if abs(row["estimate"]) > 1e-9} == {"age"}

    def quoted(plan):
        return np.array([row["rate"] for row in api.post(f"/plans/{plan['id']}/quote", {"rows": rows}, 200)["rows"]])

    with_offset = [row | {"plan_rate": rate} for row, rate in zip(rows, quoted(current), strict=True)]
    expected = [
        row["rate"] for row in api.post(f"/models/{departures['id']}/predict", {"rows": with_offset}, 200)["rows"]
    ]
    assert quoted(api.post("/plans", {"models": [departures["id"]]})) == pytest.approx(expected)


def test_a_level_on_the_old_plans_fallback_keeps_that_rate(api):
    dataset = api.upload(policies())
    model = api.fit(
        dataset,
        family="tweedie",
        power=1.5,
        response="claim_amount",
        terms=[{"column": "area", "kind": "factor"}],
        filter=[{"column": "area", "op": "!=", "value": "West"}],
    )
    current = api.post("/plans", {"models": [model["id"]]})
    api.post(f"/plans/{current['id']}/edits", {"kind": "fallback", "table": "area", "relativity": 0.7}, 200)
    departures = api.post(f"/plans/{current['id']}/departures")
    row = {"area": "West", "age": 40, "value": 10_000}

    def rate(path, **more):
        return api.post(path, {"rows": [row | more]}, 200)["rows"][0]["rate"]

    expected = rate(f"/models/{departures['id']}/predict", plan_rate=rate(f"/plans/{current['id']}/quote"))
    plan = api.post("/plans", {"models": [departures["id"]]})
    assert rate(f"/plans/{plan['id']}/quote") == pytest.approx(expected)

import io

import openpyxl
import pandas as pd
import plotly.graph_objects as go
import pytest

from app.analyses.model.catalogue import MODEL_ANALYSES
from app.result import Result
from app.services import models
from tests.policies import policies

ROW = {"area": "South", "age": 25, "value": 12_000}


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"response": "claim_cuont"}, "response", "claim_count"),
        ({"response": "policy_id"}, "response", "text"),
        ({"family": "gamma"}, "response", "zero or negative"),
        ({"family": "tweedie"}, "power", "needs its power"),
        ({"family": "normal"}, "family", "poisson"),
        ({"exposur": "exposure"}, "exposur", "not permitted"),
        ({"offsets": [{"column": "exposure"}]}, "offsets.0.column", "count twice"),
        ({"filter": [{"column": "area", "op": "!=", "value": "Nort"}]}, "filter.0.column", "North"),
        ({"terms": [{"column": "area", "kind": "linear"}]}, "terms.0", "numbers are needed"),
        ({"terms": [{"column": "area", "kind": "factor", "base": "East"}]}, "terms.0", "East"),
    ],
)
def test_a_bad_spec_is_refused_and_does_not_block_the_next(api, dataset, change, field, words):
    problem = api.fit(dataset, 422, **change)
    assert problem["field"] == field
    assert words in problem["detail"]
    assert api.get("/models") == []
    assert api.fit(dataset)["fit"]["rows"] == dataset["rows"]


def test_a_refusal_is_a_problem_document(client):
    reply = client.post("/api/v1/models", content=b"{", headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")


def test_a_rate_is_the_product_of_what_the_tables_show(api, model):
    result = api.get(f"/models/{model['id']}/relativities")
    relativity = {(row["term"], row["level"]): row["relativity"] for row in result["tables"]["relativities"]["rows"]}
    point = result["tables"]["curves"]["rows"][5]
    rate = result["summary"]["base_rate"] * relativity["area", "South"] * relativity["age", "<30"] * point["relativity"]
    rows = [ROW | {"value": point["value"], "exposure": 0.5}]
    [rated] = api.post(f"/models/{model['id']}/predict", {"rows": rows}, 200)["rows"]
    assert rated == {"rate": pytest.approx(rate), "expected": pytest.approx(rate / 2)}


def test_rows_that_cannot_be_rated_say_why(api, model):
    rows = [
        ROW,
        ROW | {"area": " south ", "age": "25"},
        ROW | {"area": "East"},
        ROW | {"age": None},
        ROW | {"age": "young"},
        {"Area": "South", "age": 25, "value": 12_000},
        ROW | {"exposure": -1},
        ROW | {"value": 1e9},
    ]
    clean, respelt, *refused, held = api.post(f"/models/{model['id']}/predict", {"rows": rows}, 200)["rows"]
    assert respelt == clean
    for reply, word in zip(refused, ["East", "missing", "number", "no 'area'", "negative"], strict=True):
        assert list(reply) == ["error"]
        assert word in reply["error"]
    assert "held at" in held["note"]


def test_a_scored_file_balances_to_the_claims(api, model):
    book = policies().rename(columns={"area": "AREA"})
    reply = api.upload(book, status=200, path=f"/models/{model['id']}/score")
    assert pd.read_csv(io.BytesIO(reply.content)).expected.sum() == pytest.approx(book.claim_count.sum())
    assert reply.headers["unrated-rows"] == "0"
    assert "'age'" in api.upload(book.drop(columns="age"), status=422, path=f"/models/{model['id']}/score")["cause"]


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"terms": []},
        {"family": "quasi_poisson"},
        {"family": "gamma", "response": "claim_amount", "exposure": "claim_count"},
        {"family": "tweedie", "power": 1.5, "response": "claim_amount"},
    ],
)
def test_every_analysis_is_a_result_a_valid_chart_and_a_page(api, client, dataset, spec):
    id = api.fit(dataset, **spec)["id"]
    subject = models.open_model(client.app.state.workspace, id)
    for analysis in MODEL_ANALYSES:
        if not analysis.applies(subject):
            api.get(f"/models/{id}/{analysis.name}", 422)
            continue
        result = Result.model_validate(api.get(f"/models/{id}/{analysis.name}"))
        assert result.conclusion
        for chart in analysis.draw(result):
            assert go.Figure(chart.figure).data
        assert 'class="problem"' not in client.get(f"/models/{id}/{analysis.name}").raise_for_status().text


def test_downloads_hold_the_unrounded_numbers(api, model):
    path = f"/models/{model['id']}/deviance"
    expected = [row["deviance_change"] for row in api.get(path)["tables"]["sequential"]["rows"]]
    from_csv = pd.read_csv(io.BytesIO(api.get(path, format="csv", table="sequential").content))
    sheet = openpyxl.load_workbook(io.BytesIO(api.get(path, format="xlsx").content))["Adding terms in order"]
    assert list(from_csv.deviance_change) == pytest.approx(expected, rel=1e-14)
    assert [cell.value for cell in sheet["C"][1:]] == pytest.approx(expected, rel=1e-14)


def test_the_overdispersion_action_refits_as_the_next_version(api, model):
    result = api.get(f"/models/{model['id']}/overdispersion")
    assert result["summary"]["overdispersed"]
    refit = api.post(f"/models/{model['id']}/edits", result["actions"][0]["edit"])
    assert (refit["spec"]["family"], refit["version"]) == ("quasi_poisson", 2)
    assert refit["fit"]["dispersion"] == pytest.approx(result["summary"]["pearson_ratio"])
    assert [each["id"] for each in api.get("/models")] == [refit["id"]]


def test_a_copy_outlives_its_source(api, model):
    copy = api.post(f"/models/{model['id']}/copy")
    api.call("PATCH", f"/models/{copy['id']}", 200, json={"name": "Kept"})
    api.call("DELETE", f"/models/{model['id']}", 204)
    assert [(each["name"], each["fit"]) for each in api.get("/models")] == [("Kept", model["fit"])]


def test_the_documented_examples_fit_the_sample(api, client):
    body = client.get("/openapi.json").json()["paths"]["/api/v1/models"]["post"]["requestBody"]
    sample = api.post("/datasets/sample")
    for example in body["content"]["application/json"]["examples"].values():
        fit = api.post("/models", example["value"] | {"dataset": sample["id"]})["fit"]
        assert fit["deviance"] < fit["null_deviance"]

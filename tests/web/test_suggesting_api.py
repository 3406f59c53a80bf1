from tests.policies import FREQUENCY


def test_a_suggestion_is_an_ordinary_model_that_keeps_its_reasons(api, client, dataset):
    body = {**FREQUENCY, "dataset": dataset["id"], "penalty": {"lambda": 1}}
    first, second = api.post("/models/suggest", body), api.post("/models/suggest", body)
    model = first["model"]
    assert first["choices"] == second["choices"]
    assert {term["column"] for term in model["spec"]["terms"]} == {"area", "age"}
    assert model["spec"]["penalty"] is None
    edited = api.post(f"/models/{model['id']}/edits", {"kind": "drop_term", "term": "age"})
    assert "value. Given the chosen terms" in client.get(f"/models/{edited['id']}/reasons").text


def test_a_refused_suggestion_stores_nothing(api, dataset):
    api.post("/models/suggest", {**FREQUENCY, "dataset": "nowhere"}, 422)
    api.post("/models/suggest", {**FREQUENCY, "dataset": dataset["id"], "response": "area", "terms": []}, 422)
    assert api.get("/models") == []


def test_a_model_made_by_hand_has_no_reasons(client, model):
    assert client.get(f"/models/{model['id']}/reasons").status_code == 404


def test_the_end_of_a_stepwise_trail_becomes_the_next_version(api, dataset):
    model = api.fit(dataset, terms=FREQUENCY["terms"][2:])
    result = api.get(f"/models/{model['id']}/stepwise")
    taken = api.post(f"/models/{model['id']}/edits", result["actions"][0]["edit"])
    assert {term["column"] for term in taken["spec"]["terms"]} >= {"area", "age"}
    assert round(taken["fit"]["deviance"], 4) == round(result["tables"]["trail"]["rows"][-1]["deviance"], 4)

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

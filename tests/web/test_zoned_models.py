from tests.segments.test_zones_api import AREA, mapped_book, split


def test_a_zoned_model_is_suggested_compared_and_joined_by_its_severity(api, client):
    dataset = split(api, mapped_book())
    frequency = api.fit(dataset, terms=AREA)
    severity = api.fit(dataset, terms=AREA, family="gamma", response="claim_amount", exposure="claim_count")
    assert api.get(f"/models/{frequency['id']}/suggestions")["actions"][-1]["view"] == "zones?column=postcode"

    zoned = api.post(f"/models/{frequency['id']}/zones", {})
    ids = [frequency["id"], zoned["id"]]
    result = api.get("/models/compare", model=ids)
    assert [row["validation_deviance"] for row in result["tables"]["models"]["rows"]] == [
        api.get(f"/models/{id}/figures")["summary"]["validation_deviance"] for id in ids
    ]
    assert [notice["code"] for notice in result["notices"]] == ["fixed_levels"]
    assert api.get(f"/models/{zoned['id']}/cross-validation")["notices"][0]["code"] == "fixed_levels"
    significance, fixed, _ = api.get(f"/models/{zoned['id']}/deviance")["conclusion"].split(". ")
    assert "postcode_zone" not in significance
    assert fixed == "There is no test of the fixed relativities in postcode_zone"

    assert f'value="{severity["id"]}" selected' in client.get("/plans/new", params={"model": zoned["id"]}).text
    moved = client.get("/models/new", params={"like": severity["id"], "dataset": zoned["spec"]["dataset"]})
    assert "postcode_zone" in moved.text
    assert 'name="like" value=""' in moved.text
    assert client.get("/models/new", params={"like": zoned["id"], "dataset": dataset["id"]}).status_code == 422

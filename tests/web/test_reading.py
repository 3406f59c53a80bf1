import os

from tests.policies import policies

AMBIGUOUS = b"policy;start_date;zone\nA;01/02/2024;1\nB;03/04/2024;2\n"


def column(dataset, name):
    return next(each for each in dataset["columns"] if each["name"] == name)


def test_options_come_with_the_file(api):
    dataset = api.upload(AMBIGUOUS, date_order="month_first", types='{"zone": "text"}', sheet="")
    assert (column(dataset, "start_date")["min"], column(dataset, "zone")["type"]) == ("2024-01-02", "text")
    assert api.upload(AMBIGUOUS, status=422, seperator=";")["field"] == "seperator"
    assert api.upload(AMBIGUOUS, status=422, types="{")["field"] == "types"


def test_an_answer_replaces_the_dataset_and_keeps_earlier_choices(api):
    old = api.upload(AMBIGUOUS, types='{"zone": "text"}')
    assert [each["option"] for each in api.get(f"/datasets/{old['id']}/reading")["questions"]] == ["date_order"]
    new = api.post(f"/datasets/{old['id']}/reading", {"date_order": "day_first"})
    assert (column(new, "start_date")["min"], column(new, "zone")["type"]) == ("2024-02-01", "text")
    assert (new["name"], new["roles"]["date"]) == ("book", "start_date")
    api.get(f"/datasets/{old['id']}", 404)


def test_a_refused_reading_loses_nothing(api, settings):
    old = api.upload(AMBIGUOUS)
    api.post(f"/datasets/{old['id']}/reading", {"header_line": 99}, 422)
    api.post(f"/datasets/{old['id']}/reading", {"types": {"zon": "text"}}, 422)
    assert [path.name for path in (settings.data_dir / "datasets").iterdir()] == [old["id"]]


def test_a_dataset_with_a_model_stays_and_roles_that_fit_are_kept(api, dataset, model):
    roles = dataset["roles"]
    api.call("PUT", f"/datasets/{dataset['id']}/roles", 200, json=roles)
    new = api.post(f"/datasets/{dataset['id']}/reading", {"types": {roles["exposure"]: "text"}})
    assert (new["roles"], new["roles_confirmed"]) == (roles | {"exposure": None}, False)
    assert api.get(f"/datasets/{dataset['id']}")["rows"] == new["rows"] == len(policies())


def test_json_rows(api):
    rows = [{"zone": 1, "premium": "1,200.50"}, {"zone": 2, "premium": 100}, {"zone": 2}]
    dataset = api.post("/datasets/rows", {"rows": rows, "types": {"zone": "text"}})
    assert (column(dataset, "premium")["sum"], column(dataset, "zone")["type"]) == (1300.5, "text")
    api.post("/datasets/rows", {"rows": []}, 422)
    api.get(f"/datasets/{dataset['id']}/reading", 404)


def landing(client, reply):
    while "HX-Redirect" not in reply.headers:
        reply = client.get("/jobs/" + reply.text.split("/jobs/")[1].split('"')[0])
    return reply.headers["HX-Redirect"]


def test_an_upload_lands_on_its_question(client):
    url = landing(client, client.post("/datasets", files={"file": ("book.csv", AMBIGUOUS)}))
    assert "Does the day or the month come first?" in client.get(url).text
    assert landing(client, client.post(f"{url}/answer", data={"date_order": "day_first"})).endswith("/preview")


def test_a_refused_file_is_mended_or_swept_away(client, settings):
    file = {"file": ("book.csv", "zone,claims\nŤažká,1\nBrno,2\n".encode("cp1250"))}
    url = landing(client, client.post("/datasets", files=file))
    assert "name its encoding" in client.get(url).text
    assert (
        "Ťažká"
        in client.get(landing(client, client.post(url, data={"encoding": "cp1250"})).replace("preview", "reading")).text
    )
    assert client.get(url).status_code == 404
    stale = landing(client, client.post("/datasets", files=file))
    os.utime(settings.data_dir / "refused" / stale.rsplit("/")[-1], (0, 0))
    client.post("/datasets/sample")
    assert client.get(stale).status_code == 404

import time

import pytest

from tests.policies import policies


def test_an_upload_is_profiled_and_its_roles_are_proposed(dataset):
    book, columns = policies(), {column["name"]: column for column in dataset["columns"]}
    assert dataset["rows"] == len(book)
    assert columns["claim_amount"]["sum"] == pytest.approx(book.claim_amount.sum())
    assert [columns["area"][key] for key in ("type", "distinct", "min", "max")] == ["text", 3, "North", "West"]
    assert sum(columns["age"]["histogram"]) == len(book)
    assert dataset["roles"]["claim_count"] == "claim_count"
    assert not dataset["roles_confirmed"]


def test_a_large_file_is_profiled_exactly(api):
    book = policies(70_000)
    book.loc[:9, "value"] = None
    columns = {column["name"]: column for column in api.upload(book.to_parquet(), "book.parquet")["columns"]}
    value = columns["value"]
    assert (value["missing"], value["distinct"], value["max"]) == (10, book.value.nunique(), book.value.max())
    assert sum(value["histogram"]) == len(book) - 10
    assert (columns["policy_id"]["distinct"], columns["policy_id"]["min"]) == (70_000, "P00000")


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7 not a table", b"a,b\n1,2\n3,4,5\n6,7\n"])
def test_a_bad_file_is_refused_and_leaves_nothing(api, settings, content):
    problem = api.upload(content, status=422)
    assert problem["field"] == "file"
    assert problem["remedy"]
    assert api.get("/datasets") == []
    assert list((settings.data_dir / "datasets").iterdir()) == []


def test_roles_are_checked(api, dataset):
    problem = api.call("PUT", f"/datasets/{dataset['id']}/roles", 422, json={"exposure": "area"})
    assert problem["field"] == "exposure"


@pytest.mark.parametrize(
    ("goal", "family", "exposure"),
    [
        ("frequency", "poisson", "exposure"),
        ("severity", "gamma", "claim_count"),
        ("pure_premium", "tweedie", "exposure"),
    ],
)
def test_each_proposal_fits_and_never_uses_an_outcome(api, goal, family, exposure):
    book = policies()
    book["had_one"] = (book.claim_count > 0) * 1
    book.loc[book.index[book.claim_count > 0][:3], "claim_amount"] = 0
    spec = api.get(f"/datasets/{api.upload(book)['id']}/proposal", goal=goal)["spec"]
    assert (spec["family"], spec["exposure"]) == (family, exposure)
    # The sizes of this book's claims depend on nothing.
    assert {term["column"] for term in spec["terms"]} == (set() if goal == "severity" else {"area", "age", "value"})
    expected_rows = (book.claim_amount > 0).sum() if goal == "severity" else len(book)
    assert api.post("/models", spec)["fit"]["rows"] == expected_rows


def test_a_calendar_year_is_proposed_as_a_control_once(api):
    book = policies().assign(year=lambda book: 2020 + book.index % 4, policy_year=lambda book: book.index % 3)
    spec = api.get(f"/datasets/{api.upload(book.assign(AccidentYear=book.year))['id']}/proposal", goal="frequency")[
        "spec"
    ]
    controls = {term["column"]: term["control"] for term in spec["terms"] if "year" in term["column"].lower()}
    assert controls == {"policy_year": False, "AccidentYear": True}


def test_the_years_that_exposure_is_split_into_are_a_control(api):
    book = policies().assign(start_date="2023-07-01", end_date="2024-07-01")
    step = {"kind": "exposure", "start": "start_date", "end": "end_date", "by_year": True, "name": "earned"}
    by_year = api.post(f"/datasets/{api.upload(book)['id']}/prepare", {"steps": [step]})
    terms = api.get(f"/datasets/{by_year['id']}/proposal", goal="frequency")["spec"]["terms"]
    assert [term["column"] for term in terms if term["control"]] == ["earned_calendar_year"]


def test_sex_is_offered_but_not_rated_by_default(api):
    names = ["drv_sex1", "PolicyholderGender", "Kön", "Geschlecht", "in_essex"]
    book = policies().assign(**dict.fromkeys(names, lambda book: book.index % 2))
    offers = api.get(f"/datasets/{api.upload(book)['id']}/proposal", goal="frequency")["candidates"]
    proposed = {offer["term"]["column"]: offer["proposed"] for offer in offers}
    assert [proposed[name] for name in names] == [False, False, False, False, True]


def test_deleting_names_what_depends_on_it(api, settings, dataset, model):
    copy = api.post(f"/datasets/{dataset['id']}/copy")
    assert model["name"] in api.call("DELETE", f"/datasets/{dataset['id']}", 409)["cause"]
    api.call("DELETE", f"/datasets/{dataset['id']}?cascade=true", 204)
    api.get(f"/models/{model['id']}", 404)
    assert [folder.name for folder in (settings.data_dir / "datasets").iterdir()] == [copy["id"]]
    assert api.fit(copy)["fit"]["deviance"] == pytest.approx(model["fit"]["deviance"])


def test_renaming(api, dataset):
    api.call("PATCH", f"/datasets/{dataset['id']}", 200, json={"name": " Motor "})
    assert api.get(f"/datasets/{dataset['id']}")["name"] == "Motor"
    api.call("PATCH", f"/datasets/{dataset['id']}", 422, json={"name": " "})


@pytest.mark.parametrize(("content", "status"), [(b"a,b\n1,2\n", "done"), (b"", "failed")])
def test_an_upload_can_be_a_job(api, content, status):
    job = api.call("POST", "/datasets", 202, files={"file": ("a.csv", content)}, headers={"Prefer": "respond-async"})
    for _ in range(500):
        if (job := api.get(f"/jobs/{job['id']}"))["status"] != "running":
            break
        time.sleep(0.02)
    assert job["status"] == status
    assert job["result"]["rows"] == 1 if status == "done" else job["error"]["status"] == 422

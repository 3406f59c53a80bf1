"""The steps that are set up on a Prepare page, and what the page suggests."""

import pytest

POLICIES = "policy,make\n" + "".join(f"P{n},{'Ford' if n > 2 else ['Kia', 'Saab', ''][n]}\n" for n in range(200))
CLAIMS = b"policy;claim_amount\nP1;1,200\nP1;0,300\nP2;2,500\n"


@pytest.fixture
def book(api):
    return api.upload(POLICIES.encode())["id"]


@pytest.fixture
def claims(api):
    return api.upload(CLAIMS, "claims.csv", decimal=".")["id"]


def join(client, book, claims):
    keys = {"keys.0.policy": "policy", "keys.0.claim": "policy"}
    form = {"kind": "join_claims", "dataset": claims, "amount": "claim_amount", **keys}
    client.post(f"/datasets/{book}/prepare/steps/0", data=form)


def save(api, client, book):
    client.post(f"/datasets/{book}/prepare", data={"name": "Joined"})
    return next(each for each in api.get("/datasets") if each["name"] == "Joined")


def test_steps_follow_both_files_when_they_are_read_again(api, client, book, claims):
    join(client, book, claims)
    api.post(f"/datasets/{claims}/reading", {"decimal": ","})
    book = api.post(f"/datasets/{book}/reading", {"encoding": "utf_8"})["id"]
    amounts = next(each for each in save(api, client, book)["columns"] if each["name"] == "claim_amount")
    assert amounts["sum"] == pytest.approx(1.2 + 0.3 + 2.5)


def test_a_cap_after_saving_still_holds_each_claim(api, client, book):
    claims = api.upload(b"policy,claim_amount\nP0,5000\nP1,900\nP1,100\nP2,700\n", "claims.csv")["id"]
    join(client, book, claims)
    later = {"kind": "filter", "conditions": [{"column": "policy", "op": "!=", "value": "P0"}]}
    saved = api.post(f"/datasets/{save(api, client, book)['id']}/prepare", {"steps": [later]})
    api.call("DELETE", f"/datasets/{claims}", 204)
    copy = api.post(f"/datasets/{saved['id']}/copy")
    capped = api.post(f"/datasets/{copy['id']}/prepare", {"steps": [{"kind": "cap", "cap": 500}]})
    assert (capped["columns"][-1]["sum"], capped["notices"]) == (500 + 100 + 500, saved["notices"])


def test_a_new_level_goes_to_other_on_replay_and_says_so(api, book):
    groups = [{"name": "Ford", "levels": ["Ford"]}, {"name": "other", "levels": ["Kia", "Saab"]}]
    step = {"kind": "group_levels", "column": "make", "groups": groups}
    grouped = api.post(f"/datasets/{book}/prepare", {"steps": [step]})
    later = api.upload(POLICIES.replace("Kia", "Tesla").encode())
    replayed = api.post(f"/datasets/{later['id']}/replay", {"like": grouped["id"]})
    said = {notice["code"]: notice["message"] for notice in replayed["notices"]}
    assert "Tesla" in said["levels_sent_to_other"]
    assert replayed["columns"][-1]["missing"] == 1


def test_a_claims_file_is_explored_by_its_amounts_not_its_ids(api):
    claims = "claim_id,year,claim_amount\n" + "".join(f"C{n},2020,{100 + 7 * n}\n" for n in range(50))
    assert api.get(f"/datasets/{api.upload(claims.encode())['id']}/one-way")["summary"]["column"] == "claim_amount"


def test_suggested_steps_run_as_they_come(api, book, claims):
    steps = []
    for wanted in (
        {"kind": "join_claims", "dataset": claims},
        {"kind": "cap"},
        {"kind": "group_levels", "column": "make"},
    ):
        steps.append(api.post(f"/datasets/{book}/prepare/suggest", {"after": steps, **wanted}, 200))
    prepared = api.post(f"/datasets/{book}/prepare", {"steps": steps})
    assert prepared["uncapped"] == {"claim_amount_capped": "claim_amount"}
    assert prepared["columns"][-1]["distinct"] == 2
    for wanted in ({"kind": "capp"}, {"kind": "cap", "column": "none"}, {"kind": "lookup", "dataset": "none"}):
        assert api.post(f"/datasets/{book}/prepare/suggest", wanted, 422)["field"] == list(wanted)[-1]


def test_claims_uploaded_from_the_step_come_back_to_it(client, book):
    file = {"file": ("claims.csv", b"policy,claim_amount\nP1,100\n")}
    reply = client.post(f"/datasets?prepare={book}&add=join_claims", files=file)
    assert reply.headers["HX-Redirect"].startswith(f"/datasets/{book}/prepare?add=join_claims&dataset=")


def test_a_claims_file_leads_to_its_policies(client, book, claims):
    assert (
        f"/datasets/{book}/prepare?add=join_claims&dataset={claims}" in client.get(f"/datasets/{claims}/preview").text
    )


def test_roles_confirmed_before_the_join_do_not_skip_the_split(api, client, book, claims):
    client.post(f"/datasets/{book}/roles", data={"policy_id": "policy"})
    join(client, book, claims)
    assert not save(api, client, book)["roles_confirmed"]


def test_the_only_claims_file_comes_chosen(client, book, claims):
    assert f'value="{claims}" selected' in client.get(f"/datasets/{book}/prepare?add=join_claims").text


def test_last_years_claims_do_not_come_chosen(api, client, book, claims):
    join(client, book, claims)
    later = api.upload(POLICIES.encode())["id"]
    assert f'value="{claims}" selected' not in client.get(f"/datasets/{later}/prepare?add=join_claims").text


def test_rare_levels_come_grouped(client, book):
    form = client.get(f"/datasets/{book}/prepare?add=group_levels&column=make").text
    assert all(f'value="{text}"' in form for text in ("make_group", "Ford", "Other", "Kia; Saab"))


def test_the_whole_amounts_behind_a_cap_are_no_leak(api, dataset):
    capped = api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [{"kind": "cap", "cap": 500}]})
    assert "leaks the outcome" not in str(api.get(f"/datasets/{capped['id']}/quality")["tables"])

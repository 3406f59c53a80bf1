import pytest

SPLINE = {"kind": "change_term", "term": "age", "changes": {"kind": "spline", "knots": [18, 40, 79]}}
CROSSED = {"kind": "add_term", "term": {"kind": "interaction", "of": ["area", "age"]}}


@pytest.fixture
def edit(api):
    return lambda model, body, status=201: api.post(f"/models/{model['id']}/edits", body, status)


@pytest.mark.parametrize(
    ("body", "parameters", "change"),
    [
        ({"kind": "group", "term": "area", "levels": ["west", "South"]}, 5, "area: grouped South, West"),
        ({"kind": "group", "term": "age", "levels": ["30–49", "50+"]}, 5, "age: removed cut at 50"),
        ({"kind": "change_term", "term": "age", "changes": {"cuts": [25, 50]}}, 6, "age: moved the cut at 30 to 25"),
        ({"kind": "set_base", "term": "area", "levels": ["West"]}, 6, "area: base automatic → West"),
        ({"kind": "fix", "term": "area", "levels": ["West"], "relativity": 0.8}, 5, "area: fixed West at 0.8"),
        ({"kind": "change_term", "term": "area", "changes": {"control": True}}, 6, "area: now a control"),
        ({"kind": "drop_term", "term": "value"}, 5, "Dropped value"),
        (SPLINE, 6, "age: bands cut at 30, 50 → spline with knots at 18, 40, 79"),
        (CROSSED, 10, "Added area × age (interaction)"),
        ({"kind": "change", "changes": {"family": "negative_binomial"}}, 6, "Family: Poisson → Negative binomial"),
    ],
)
def test_an_edit_is_described_and_equals_a_fresh_fit(api, client, model, edit, body, parameters, change):
    edited = edit(model, body | {"note": "Why"})
    assert (edited["version"], edited["note"], edited["fit"]["parameters"]) == (2, "Why", parameters)
    assert change in edited["changes"]
    assert edited["fit"]["deviance"] == pytest.approx(api.post("/models", edited["spec"])["fit"]["deviance"], rel=1e-6)
    for term in edited["spec"]["terms"]:
        reply = client.get(f"/models/{edited['id']}/relativities", params={"term": term.get("column", "area × age")})
        assert 'class="problem"' not in reply.raise_for_status().text


def test_groups_merge_and_come_apart(model, edit):
    two = edit(model, {"kind": "group", "term": "area", "levels": ["North", "West"], "name": "Low"})
    three = edit(two, {"kind": "group", "term": "area", "levels": ["Low", "South"], "name": "All"})
    assert three["spec"]["terms"][0]["groups"] == {"All": ["North", "West", "South"]}
    apart = edit(three, {"kind": "ungroup", "term": "area", "levels": ["All"]})
    assert apart["fit"]["deviance"] == pytest.approx(model["fit"]["deviance"])


def test_a_chosen_base_follows_its_band_when_cuts_move(model, edit):
    based = edit(model, {"kind": "set_base", "term": "age", "levels": ["30–49"]})
    moved = edit(based, {"kind": "change_term", "term": "age", "changes": {"cuts": [30, 45]}})
    assert moved["spec"]["terms"][1]["base"] == "30–44"


def test_dropping_a_term_drops_its_interactions(model, edit):
    dropped = edit(edit(model, CROSSED), {"kind": "drop_term", "term": "age"})
    assert [term["column"] for term in dropped["spec"]["terms"]] == ["area", "value"]


def test_a_refused_edit_makes_no_version(api, model, edit):
    assert "neighbouring" in edit(model, {"kind": "group", "term": "age", "levels": ["<30", "50+"]}, 422)["cause"]
    assert len(api.get(f"/models/{model['id']}/versions")) == 1


def test_undo_walks_back_and_restore_brings_any_version_forward(api, model, edit):
    second = edit(model, SPLINE)
    third = edit(second, CROSSED)
    once = api.post(f"/models/{third['id']}/undo")
    twice = api.post(f"/models/{once['id']}/undo")
    api.post(f"/models/{twice['id']}/undo", status=422)
    restored = api.post(f"/models/{third['id']}/restore")
    assert [each["fit"] for each in (once, twice, restored)] == [each["fit"] for each in (second, model, third)]
    assert [each["version"] for each in api.get(f"/models/{model['id']}/versions")] == [6, 5, 4, 3, 2, 1]


def test_changes_are_shown_only_where_figures_compare(api, dataset, edit):
    model = api.fit(api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [{"kind": "split"}]}))

    def figures(body):
        return api.get(f"/models/{edit(model, body)['id']}/figures")["summary"]

    dropped = figures({"kind": "drop_term", "term": "area"})
    [row] = [
        row for row in api.get(f"/models/{model['id']}/deviance")["tables"]["drop_one"]["rows"] if row["term"] == "area"
    ]
    assert [dropped["deviance_change"], dropped["p_value"]] == pytest.approx([row["deviance_change"], row["p_value"]])
    assert dropped["aic_change"] == pytest.approx(dropped["deviance_change"] - 4)
    assert dropped["validation_deviance_change"] > 0

    family = figures({"kind": "change", "changes": {"family": "negative_binomial"}})
    assert (family["deviance_change"], family["p_value"]) == (None, None)
    assert family["aic_change"] < 0
    filtered = figures({"kind": "change", "changes": {"filter": [{"column": "age", "op": ">", "value": 20}]}})
    assert [filtered[f"{name}_change"] for name in ("deviance", "aic", "validation_deviance", "gini")] == [None] * 4

"""A plan meets the right rows, losses and derived columns, whichever datasets its models come from."""

import numpy as np
import pytest

from tests.policies import policies
from tests.rating.test_building import SEVERITY, build, product, rates, term

BOOK = policies().assign(
    town=lambda book: np.array(list("ABCD"))[book.index % 4],
    theft_count=lambda book: book.claim_count * (book.index % 3 == 0),
    theft=lambda book: book.claim_amount * (book.index % 3 == 0),
)
ROWS = BOOK.to_dict("records")
PURE = {"family": "tweedie", "power": 1.5, "response": "claim_amount"}


@pytest.fixture
def book(api):
    uploaded = api.upload(BOOK)
    roles = {"exposure": "exposure", "claim_count": "claim_count", "claim_amount": "claim_amount"}
    api.call("PUT", f"/datasets/{uploaded['id']}/roles", 200, json=roles)
    return prepared(api, uploaded, {"kind": "split"})


def prepared(api, dataset, step):
    return api.post(f"/datasets/{dataset['id']}/prepare", {"steps": [step]})


def zoned(api, book, *zones, name="zone"):
    groups = [{"name": f"Zone {number}", "levels": list(towns)} for number, towns in enumerate(zones)]
    return prepared(api, book, {"kind": "group_levels", "column": "town", "name": name, "groups": groups})


def premiums(api, plan):
    return rates(api, f"/plans/{plan['id']}/quote", ROWS) * BOOK.exposure


def selected(api, plan, table, column="selected"):
    return [row[column] for row in api.get(f"/plans/{plan['id']}/tables", name=table)["tables"]["relativities"]["rows"]]


@pytest.mark.parametrize("frequency_is_zoned", [False, True])
def test_a_severity_brings_its_own_zones(api, book, frequency_is_zoned):
    own = zoned(api, book, "AC", "BD", name="district") if frequency_is_zoned else book
    models = [
        api.fit(own, terms=[term("district" if frequency_is_zoned else "area")]),
        api.fit(zoned(api, book, "AB", "CD"), terms=[term("zone")], **SEVERITY),
    ]
    plan = build(api, models)
    assert rates(api, f"/plans/{plan['id']}/quote", ROWS) == pytest.approx(product(api, models, ROWS))
    assert api.get(f"/plans/{plan['id']}/totals")["summary"]["premium"] == pytest.approx(premiums(api, plan).sum())


def test_two_zone_maps_of_one_name_are_never_taken_for_each_other(api, book):
    first, second = zoned(api, book, "AB", "CD"), zoned(api, book, "A", "BCD")
    models = [api.fit(first, terms=[term("zone")]), api.fit(second, terms=[term("zone")], **SEVERITY)]
    assert "form it differently" in build(api, models, 422)["cause"]
    old, new = (build(api, [api.fit(each, terms=[term("zone")], **PURE)]) for each in (first, second))
    summary = api.get(f"/plans/{new['id']}/compare", against=old["id"])["summary"]
    assert summary["premium_against"] == pytest.approx(premiums(api, old).sum())


def test_a_column_that_two_datasets_derive_differently_is_pointed_out(api, book):
    old, new = (
        build(api, [api.fit(dataset, terms=[term("size", "linear")], **PURE)])
        for unit in (100, 1000)
        for dataset in [prepared(api, book, {"kind": "derive", "name": "size", "expression": f"value / {unit}"})]
    )
    assert "works out size in another way" in str(api.get(f"/plans/{new['id']}/compare", against=old["id"])["notices"])


def test_zones_move_from_the_current_rates_of_their_towns(api, book):
    manual = b"item,column,level,value\nbase_rate,,,100\n,town,A,1\n,town,B,1\n,town,C,2\n,town,D,2\n"
    current = api.upload(manual, path="/plans/import", dataset=book["id"])
    model = api.fit(zoned(api, book, "AB", "CD"), terms=[term("zone", base="Zone 0")], **PURE)
    plan = build(api, [model], current=current["id"])
    api.post(f"/plans/{plan['id']}/edits", {"kind": "cap_move", "table": "zone", "most": 0.1}, 200)
    assert selected(api, plan, "zone") == pytest.approx([1, 1.8])


def test_a_peril_moves_from_the_same_peril_of_the_current_plan(api, book):
    perils = [
        {"name": column, "models": [api.fit(book, terms=[term("town")], **PURE | {"response": column})["id"]]}
        for column in ("claim_amount", "theft")
    ]
    plan = api.post("/plans", {"perils": perils, "current": api.post("/plans", {"perils": perils})["id"]})
    assert selected(api, plan, "theft: town", "current") == pytest.approx(selected(api, plan, "theft: town"))


def test_one_peril_is_balanced_and_judged_on_its_own_losses(api, book):
    models = [
        api.fit(zoned(api, book, "AB", "CD"), terms=[term("zone")], response="theft_count"),
        api.fit(book, terms=[], family="gamma", response="theft", exposure="theft_count"),
    ]
    plan = build(api, models, balance=True)
    assert premiums(api, plan).sum() == pytest.approx(BOOK.theft.sum())
    assert sum(selected(api, plan, "zone", "claims")) == BOOK.theft_count.sum()
    compared = api.get(f"/plans/{plan['id']}/compare", against=plan["id"], dataset=book["id"])
    own = api.get(f"/plans/{plan['id']}/compare", against=plan["id"])
    assert compared["tables"]["accuracy"] == own["tables"]["accuracy"]


def test_a_model_of_one_segment_is_balanced_to_that_segment(api, book):
    conditions = [{"column": "area", "op": "==", "value": "West"}, {"column": "claim_amount", "op": "<", "value": 2000}]
    plan = build(api, [api.fit(book, terms=[], filter=conditions, **PURE)], balance=True)
    west = BOOK.area == "West"
    assert premiums(api, plan)[west].sum() == pytest.approx(BOOK.claim_amount[west].sum())
    compared = api.get(f"/plans/{plan['id']}/compare", against=plan["id"])
    assert compared["summary"]["rows"] == west.sum()
    assert "outside the book's segment" in str(compared["notices"])


def test_exposure_that_was_an_offset_is_not_balanced_into_the_base_rate(api, book):
    spec = {"family": "quasi_poisson", "response": "claim_amount", "exposure": None, "terms": [], "fit_on": "all"}
    model = api.fit(book, offsets=[{"column": "exposure"}], **spec)
    plan = build(api, [model], without_offsets=["exposure"], balance=True)
    assert premiums(api, plan).sum() == pytest.approx(BOOK.claim_amount.sum())


def test_two_rates_are_not_multiplied_because_one_dataset_is_zoned_or_has_no_exposure(api, book):
    frequency, other = api.fit(book), zoned(api, book, "AB", "CD")
    for models in ([frequency, api.fit(other)], [frequency, api.fit(other, **PURE)]):
        assert "not a rate" in build(api, models, 422)["cause"]
    build(api, [api.fit(book, exposure=None), api.fit(book, exposure=None, **PURE)], 422)


def test_a_plan_that_holds_a_trend_is_not_offered_the_balance_that_removes_it(api):
    book = api.upload(policies().assign(year=2020))
    later = prepared(api, book, {"kind": "trend", "year": "year", "rate": 0.1, "to_year": 2026})
    models = [api.fit(book), api.fit(later, **SEVERITY | {"response": "claim_amount_adjusted"})]
    assert not api.get(f"/plans/{build(api, models, balance=True)['id']}/totals")["actions"]


def test_a_frequency_is_called_claims_until_it_is_priced(api, book):
    plan = build(api, [api.fit(book)], balance=True)
    compared = api.get(f"/plans/{plan['id']}/compare", against=plan["id"])
    totals = api.get(f"/plans/{plan['id']}/totals")
    for result in (totals, compared):
        labels = [each["label"] for each in result["figures"] if each["shown"]]
        labels += [each["label"] for table in result["tables"].values() for each in table["columns"]]
        assert not [label for label in labels if "premium" in label.lower() or "loss" in label.lower()]
    assert "expected claim count" in totals["conclusion"]
    api.post(f"/plans/{plan['id']}/edits", {"kind": "peril", "base_rate": 300}, 200)
    assert "The premium on the book" in api.get(f"/plans/{plan['id']}/totals")["conclusion"]


def test_a_quote_beyond_the_fitted_range_says_so(api, book):
    plan = build(api, [api.fit(book, terms=[term("age", "spline")])])
    usual, slip = api.post(f"/plans/{plan['id']}/quote", {"rows": [{"age": 45}, {"age": 450}]}, 200)["rows"]
    assert "note" not in usual
    assert "above the range" in slip["note"]


@pytest.mark.parametrize("target", [{"response": "theft_count"}, PURE | {"response": "theft"}])
def test_departures_are_fitted_to_the_plans_own_losses(api, book, target):
    plan = build(api, [api.fit(book, terms=[term("area")], **target)])
    assert api.post(f"/plans/{plan['id']}/departures")["spec"]["response"] == target["response"]

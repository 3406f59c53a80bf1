"""A plan's rates against the product of its models' own predictions."""

import numpy as np
import pytest

from tests.policies import policies

SEVERITY = {"family": "gamma", "response": "claim_amount", "exposure": "claim_count"}
BOOK = policies().assign(
    zone=lambda book: np.array(list("ABCDE"))[book.index % 5],
    year=lambda book: 2021 + book.index % 3,
    deductible=lambda book: np.where(book.index % 2, 0.9, 1.0),
    start=lambda book: (np.datetime64("2021-01-01") + book.index.to_numpy() % 900).astype(str),
)
BOOK.loc[::40, "age"] = None
ROWS = BOOK.head(400).astype(object).where(BOOK.head(400).notna(), None).to_dict("records")


def term(column, kind="factor", **more):
    return {"column": column, "kind": kind, **more}


def crossed(*names):
    return {"kind": "interaction", "of": names}


@pytest.fixture
def book(api):
    return api.upload(BOOK)


def rates(api, path, rows=ROWS):
    return np.array([row["rate"] for row in api.post(path, {"rows": rows}, 200)["rows"]])


def product(api, models, rows=ROWS):
    return np.prod([rates(api, f"/models/{model['id']}/predict", rows) for model in models], axis=0)


def build(api, models, status=201, **more):
    return api.post("/plans", {"models": [model["id"] for model in models], **more}, status)


@pytest.mark.parametrize(
    ("frequency", "severity"),
    [
        ([term("age", "bands", cuts=[25, 50])], [term("age", "bands", cuts=[10, 30, 50, 99])]),
        ([term("zone", groups={"x": ["A", "B", "C"]})], [term("zone", groups={"x": ["B", "C"], "y": ["A", "E"]})]),
        ([term("age", "spline"), term("area"), crossed("area", "age")], [term("age", "bands", cuts=[40])]),
        ([term("year"), term("start", "bands", cuts=[2022])], [term("year", "linear")]),
        ([term("area"), term("zone"), crossed("area", "zone")], [term("zone"), term("area"), crossed("zone", "area")]),
        ([], []),
    ],
)
def test_the_tables_are_exactly_the_product_of_the_models(api, book, frequency, severity):
    models = [
        api.fit(book, terms=severity, **SEVERITY),
        api.fit(book, terms=frequency, offsets=[{"column": "deductible"}]),
    ]
    plan = build(api, models)
    assert rates(api, f"/plans/{plan['id']}/quote") == pytest.approx(product(api, models), rel=1e-12)
    assert plan["plan"]["book"]["exposure"] == "exposure"
    rows = api.get(f"/plans/{plan['id']}/tables")["tables"]["relativities"]["rows"]
    assert all(row["selected"] == 1 for row in rows if row["status"] == "base")


@pytest.mark.parametrize("curve", [term("value", "linear", transform="log"), term("value", "polynomial", degree=3)])
def test_a_curve_becomes_bands_and_the_error_shown_is_the_error_made(api, book, curve):
    model = api.fit(book, terms=[curve], response="claim_amount", family="tweedie", power=1.5)
    plan, rows = build(api, [model]), BOOK[["value"]].to_dict("records")
    errors = np.abs(rates(api, f"/plans/{plan['id']}/quote", rows) / product(api, [model], rows) - 1)
    assert plan["plan"]["tabulation_error"]["largest"] == pytest.approx(errors.max())
    assert errors.max() < 0.02
    assert "curves_tabled" in [notice["code"] for notice in api.get(f"/plans/{plan['id']}/totals")["notices"]]


@pytest.mark.parametrize(("controls", "year"), [({}, 2023), ({"year": "2022"}, 2022)])
@pytest.mark.parametrize("kind", ["factor", "linear"])
def test_a_control_is_held_and_not_asked_for(api, book, kind, controls, year):
    model = api.fit(book, terms=[term("area"), term("year", kind, control=True), crossed("area", "year")])
    plan = build(api, [model], controls=controls)
    quoted = rates(api, f"/plans/{plan['id']}/quote", [{"area": row["area"]} for row in ROWS])
    assert quoted == pytest.approx(product(api, [model], [row | {"year": year} for row in ROWS]))


def test_a_level_that_severity_never_saw_takes_its_average(api):
    book = api.upload(BOOK.assign(zone=BOOK.zone.where((BOOK.claim_count > 0) | (BOOK.index % 50 > 0), "Rare")))
    models = [api.fit(book, terms=[term("zone")]), api.fit(book, terms=[term("zone")], **SEVERITY)]
    plan = build(api, models)
    [rare] = rates(api, f"/plans/{plan['id']}/quote", [{"zone": "Rare"}])
    [frequency] = product(api, models[:1], [{"zone": "Rare"}])
    assert rare / frequency == pytest.approx(BOOK.claim_amount.sum() / BOOK.claim_count.sum())
    assert plan["plan"]["notices"][0]["code"] == "level_not_in_every_model"


def test_perils_add_up(api):
    book = api.upload(BOOK.assign(theft=np.roll(BOOK.claim_amount, 1) / 3))
    models = [
        api.fit(book, family="tweedie", power=1.5, response=column, terms=[term("area")])
        for column in ("claim_amount", "theft")
    ]
    plan = api.post("/plans", {"perils": [{"name": str(n), "models": [model["id"]]} for n, model in enumerate(models)]})
    assert rates(api, f"/plans/{plan['id']}/quote") == pytest.approx(
        product(api, models[:1]) + product(api, models[1:])
    )
    assert api.get(f"/plans/{plan['id']}/totals")["summary"]["actual_losses"] == pytest.approx(
        BOOK.claim_amount.sum() * 4 / 3
    )


def test_capped_and_left_out_claims_cannot_make_a_plan_quietly_cheap(api):
    frame = BOOK.assign(exposure=BOOK.exposure.where(BOOK.index % 25 > 0, 0))
    book = api.post(
        f"/datasets/{api.upload(frame)['id']}/prepare",
        {"steps": [{"kind": "cap", "column": "claim_amount", "cap": 1000}]},
    )
    models = [
        api.fit(book, terms=[term("area")]),
        api.fit(book, terms=[], **SEVERITY | {"response": book["roles"]["claim_amount"]}),
    ]
    plain = api.get(f"/plans/{build(api, models)['id']}/totals")
    assert plain["summary"]["actual_losses"] == pytest.approx(frame.claim_amount.sum())
    assert "below the actual losses" in plain["conclusion"]
    balanced = build(api, models, balance=True)
    assert [step["request"]["kind"] for step in balanced["plan"]["steps"]] == ["peril", "balance"]
    assert rates(
        api, f"/plans/{balanced['id']}/quote", frame[["area"]].to_dict("records")
    ) @ frame.exposure == pytest.approx(frame.claim_amount.sum())


def test_products_that_are_not_rates_are_refused(api, book):
    frequency, pure = api.fit(book), api.fit(book, family="tweedie", power=1.5, response="claim_amount")
    assert "same exposure" in build(api, [frequency, pure], 422)["cause"]
    assert "identity link" in build(api, [api.fit(book, family="gaussian")], 422)["cause"]


def test_a_plan_quotes_after_its_models_and_data_are_gone(api, book):
    model = api.fit(book, terms=[term("area")])
    plan, expected = build(api, [model]), product(api, [model])
    assert plan["name"] in api.call("DELETE", f"/models/{model['id']}", 409)["cause"]
    api.call("DELETE", f"/datasets/{book['id']}?cascade=true", 204)
    assert rates(api, f"/plans/{plan['id']}/quote") == pytest.approx(expected)
    for view in ("totals", "tables", "quote"):
        assert api.client.get(f"/plans/{plan['id']}/{view}").status_code == 200


@pytest.mark.parametrize("frequency", [term("power", "linear"), term("power", "bands", cuts=[2])])
def test_a_number_that_a_severity_factor_never_saw_is_still_rated(api, frequency):
    power = np.where((BOOK.claim_count == 0) & (BOOK.index % 50 == 0), 9, BOOK.index % 3)
    book, rows = api.upload(BOOK.assign(power=power)), [{"power": 9}]
    models = [api.fit(book, terms=[frequency]), api.fit(book, terms=[term("power")], **SEVERITY)]
    severity = BOOK.claim_amount.sum() / BOOK.claim_count.sum()
    quoted = rates(api, f"/plans/{build(api, models)['id']}/quote", rows)
    assert quoted == pytest.approx(product(api, models[:1], rows) * severity)


@pytest.mark.parametrize(("controls", "year"), [({}, 2023), ({"year": "2023"}, 2023), ({"year": "2022"}, 2022)])
def test_a_control_in_a_group_is_held_at_its_own_value(api, book, controls, year):
    models = [
        api.fit(book, terms=[term("year", control=True, groups={"recent": ["2022", "2023"]})]),
        api.fit(book, terms=[term("year", "linear", control=True)], **SEVERITY),
    ]
    quoted = rates(api, f"/plans/{build(api, models, controls=controls)['id']}/quote", [{"year": 0}])
    assert quoted == pytest.approx(product(api, models, [{"year": year}]))


def test_models_of_averages_are_balanced_to_the_totals(api):
    book = api.upload(
        BOOK.assign(per_year=BOOK.claim_count / BOOK.exposure, per_claim=BOOK.claim_amount / BOOK.claim_count)
    )
    models = [
        api.fit(book, terms=[], response="per_year", exposure=None, weights="exposure"),
        api.fit(book, terms=[], family="gamma", response="per_claim", exposure=None, weights="claim_count"),
    ]
    quoted = rates(api, f"/plans/{build(api, models, balance=True)['id']}/quote", ROWS[:1])
    assert quoted == pytest.approx([BOOK.claim_amount.sum() / BOOK.exposure.sum()])


def test_balancing_keeps_the_trend_and_large_losses_of_a_severity_prepared_later(api, book):
    steps = [{"kind": "cap", "cap": 1000}, {"kind": "trend", "year": "year", "rate": 0.1, "to_year": 2026}]
    later = api.post(f"/datasets/{book['id']}/prepare", {"steps": steps})
    models = [api.fit(book, terms=[]), api.fit(later, terms=[], **SEVERITY | {"response": "claim_amount_adjusted"})]
    plan = build(api, models, balance=True)
    trended = BOOK.claim_amount @ 1.1 ** (2026 - BOOK.year)
    assert rates(api, f"/plans/{plan['id']}/quote", ROWS[:1]) == pytest.approx([trended / BOOK.exposure.sum()])
    assert [notice["code"] for notice in plan["plan"]["notices"]] == ["not_balanced"]


def test_a_column_that_only_one_model_controls_for_is_no_tabulation_error(api, book):
    models = [
        api.fit(book, terms=[term("year", control=True), term("age", "linear")]),
        api.fit(book, terms=[term("year")], **SEVERITY),
    ]
    assert build(api, models)["plan"]["tabulation_error"]["largest"] < 1e-12


def test_banding_a_curve_keeps_the_total_when_policies_crowd_at_a_bands_end(api):
    bonus = np.where(BOOK.index % 4, 0.5, 0.5 + BOOK.index % 97 / 97)
    book = api.upload(BOOK.assign(bonus=bonus, claim_count=np.random.default_rng(0).poisson(bonus * BOOK.exposure)))
    plan = build(api, [api.fit(book, terms=[term("bonus", "linear", transform="log")])])
    assert abs(plan["plan"]["tabulation_error"]["total"]) < 1e-4

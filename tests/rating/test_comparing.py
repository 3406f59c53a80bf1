"""Comparisons against slow sums over the plans' own quotes."""

import io

import numpy as np
import pandas as pd
import pytest

from app.stats.gini_bootstrap import gini_replicates
from app.stats.ranking import Ranking
from tests.policies import policies

AREA, AGE = {"column": "area", "kind": "factor"}, {"column": "age", "kind": "bands", "cuts": [30, 50]}
BOOK = policies(6000).assign(
    zone=lambda book: np.array(list("ABC"))[book.index % 3],
    part=lambda book: np.array(["fit", "fit", "check", "check", "sealed"])[book.index % 5],
    premium=lambda book: 400 * book.area.map({"North": 1, "South": 1.2, "West": 0.9}) * book.exposure,
)
SPLIT = {"kind": "split", "by": "column", "column": "part", "validation_levels": ["check"], "test_levels": ["sealed"]}


def split(api, frame):
    return api.post(f"/datasets/{api.upload(frame)['id']}/prepare", {"steps": [SPLIT]})


def model(api, book, terms, **spec):
    return api.fit(book, **{"family": "tweedie", "power": 1.5, "response": "claim_amount", "terms": terms, **spec})[
        "id"
    ]


def plan(api, book, terms, name, current=None, **spec):
    return api.post("/plans", {"name": name, "models": [model(api, book, terms, **spec)], "current": current})["id"]


def quoted(api, id):
    rows = api.post(f"/plans/{id}/quote", {"rows": BOOK[["area", "age", "zone"]].to_dict("records")}, 200)["rows"]
    return np.array([row["rate"] for row in rows])


def table(result, name):
    return pd.DataFrame(result["tables"][name]["rows"])


def codes(result):
    return {notice["code"] for notice in result["notices"]}


def slow_gini(rate, losses, exposure):
    pools = pd.DataFrame({"losses": losses, "exposure": exposure}).groupby(np.round(rate, 8)).sum()
    shares = pools / pools.sum()
    return 1 - (shares.exposure * (2 * shares.losses.cumsum() - shares.losses)).sum()


@pytest.fixture
def book(api):
    return split(api, BOOK)


@pytest.fixture
def old(api, book):
    return plan(api, book, [AGE | {"cuts": [50]}, {"column": "zone", "kind": "factor"}], "Old")


@pytest.fixture
def new(api, book, old):
    return plan(api, book, [AREA, AGE], "New", old)


def test_figures_match_the_quotes_and_accuracy_uses_only_validation_rows(api, new, old):
    result, after, before = api.get(f"/plans/{new}/compare"), quoted(api, new), quoted(api, old)
    summary, check = result["summary"], (BOOK.part == "check").to_numpy()
    losses, exposure = BOOK.claim_amount.to_numpy()[check], BOOK.exposure.to_numpy()[check]
    assert summary["premium_change"] == pytest.approx(after @ BOOK.exposure / (before @ BOOK.exposure) - 1)
    assert summary["largest_increase"] == pytest.approx(max(after / before) - 1)
    assert summary["gini"] == pytest.approx(slow_gini(after[check], losses, exposure))
    assert summary["gini_against"] == pytest.approx(slow_gini(before[check], losses, exposure))
    assert "On validation rows, New ranks risks better than Old" in result["conclusion"]
    assert not result["notices"]
    assert table(result, "double_lift_1")[["actual", "first", "second"]].mean().tolist() == pytest.approx([1, 1, 1])
    assert table(result, "loss_ratio").losses.sum() == pytest.approx(losses.sum())
    bands = table(result, "dislocation").set_index("change").policies
    assert bands.sum() == len(BOOK)
    assert bands["+30% to +40%"] == np.sum((after / before > 1.3) & (after / before <= 1.4)) > 0
    by_area = BOOK.assign(after=after * BOOK.exposure, before=before * BOOK.exposure).groupby("area")
    expected = (by_area.after.sum() / by_area.before.sum() - 1).to_dict()
    assert table(result, "levels_1").set_index("level").change.to_dict() == pytest.approx(expected)
    statuses = table(result, "factors").set_index("factor").status.to_dict()
    assert statuses == {"area": "added", "age": "changed", "zone": "dropped"}

    other = split(api, BOOK.assign(claim_amount=BOOK.claim_amount.where(BOOK.part != "sealed", 1e6)))
    elsewhere = api.get(f"/plans/{new}/compare", dataset=other["id"])
    assert elsewhere["tables"] == result["tables"]
    assert codes(elsewhere) == {"not_held_out"}


def test_the_waterfall_adds_up_and_the_reasons_multiply_to_the_change(api, book, new, old):
    assert table(api.get(f"/plans/{new}/compare"), "waterfall").step.tolist() == [
        *("Old", "Base rate", "area", "age", "zone", "New")
    ]
    frequency = model(api, book, [AGE | {"cuts": [25]}, AREA], family="poisson", power=None, response="claim_count")
    perils = [{"name": "A", "models": [model(api, book, [AGE])]}, {"name": "B", "models": [frequency]}]
    mixed = api.post("/plans", {"perils": perils})["id"]
    changes = {"fixed_expense": 40, "profit": 0.1, "minimum_premium": 350, "rounding": 5}
    api.post(f"/plans/{mixed}/edits", {"kind": "pricing", "changes": changes}, 200)
    premiums = api.post("/plans/premiums", {"dataset": book["id"], "column": "premium"})["id"]
    for proposed, current in ((new, old), (mixed, old), (mixed, premiums), (premiums, new)):
        result = api.get(f"/plans/{proposed}/compare", against=current)
        steps = table(result, "waterfall").premium.to_numpy()
        assert steps[:-1].sum() == pytest.approx(steps[-1], rel=1e-12)
        for row in result["tables"]["largest_rises"]["rows"] + result["tables"]["largest_falls"]["rows"]:
            reasons = [1 + float(reason.rsplit(": ")[-1][:-1]) / 100 for reason in row["why"].split("; ")]
            assert np.prod(reasons) == pytest.approx(1 + row["change"], rel=0.005)


def test_a_premium_column_has_its_relativities_recovered(api, book, new):
    premiums = api.post("/plans/premiums", {"dataset": book["id"], "column": "premium"})["id"]
    result = api.get(f"/plans/{new}/compare", against=premiums)
    assert table(result, "levels_1").relativity_against.tolist() == pytest.approx([1, 1.2, 0.9])
    assert codes(result) == {"implied_relativities", "levels_differ"}


def test_the_unsplit_source_does_not_open_the_test_rows(api, book, new):
    summary = api.get(f"/plans/{new}/compare", dataset=book["source"])["summary"]
    assert (summary["gini"], summary["rows"]) == (None, len(BOOK))


def test_a_change_of_level_is_all_base_rate(api, new):
    dearer = api.post(f"/plans/{new}/copy")["id"]
    api.post(f"/plans/{dearer}/edits", {"kind": "pricing", "changes": {"profit": 0.2}}, 200)
    result = api.get(f"/plans/{dearer}/compare", against=[new, dearer])
    assert table(result, "waterfall").share[1:-1].tolist() == pytest.approx([0.25, 0, 0])
    assert table(result, "totals").premium_change.tolist() == pytest.approx([0.25, 0])
    assert "equally well" in result["conclusion"]
    assert "cannot_rebalance" in codes(api.get(f"/plans/{dearer}/compare", against=new, cap=0.1))


def test_noise_and_fitted_rows_are_called_what_they_are(api, book, new):
    larger = plan(api, book, [AREA, AGE, {"column": "zone", "kind": "factor"}], "Larger", new, fit_on="all")
    result = api.get(f"/plans/{larger}/compare")
    assert "within noise" in result["conclusion"]
    assert "Larger was fitted on the rows that judge it" in result["notices"][0]["message"]


def test_the_limits_hold_and_the_solved_base_rate_restores_the_total(api, new, old):
    api.post(f"/plans/{new}/edits", {"kind": "pricing", "changes": {"fixed_expense": 10}}, 200)
    after, before = quoted(api, new), quoted(api, old)
    summary = api.get(f"/plans/{new}/compare", cap=0.15, floor=-0.2)["summary"]
    rows = pd.read_csv(io.BytesIO(api.get(f"/plans/{new}/compare/premiums", cap=0.15, floor=-0.2).content))
    capped, solved = (
        np.clip((after - 10) * scale + 10, 0.8 * before, 1.15 * before) * BOOK.exposure.to_numpy()
        for scale in (1, summary["base_rate_scale"])
    )
    np.testing.assert_allclose(rows.capped_premium, capped)
    np.testing.assert_allclose(rows.capped_rebalanced_premium, solved)
    assert summary["capping_cost"] == pytest.approx(after @ BOOK.exposure - capped.sum())
    assert solved.sum() == pytest.approx(after @ BOOK.exposure, rel=1e-9)


def test_rows_that_cannot_be_rated_are_counted(api, new):
    frame = BOOK.copy()
    frame.loc[:4, "area"], frame.loc[3:6, "zone"], frame.loc[10, "exposure"] = "Moon", "Z", 0
    dataset = api.upload(frame)["id"]
    result = api.get(f"/plans/{new}/compare", dataset=dataset)
    assert (result["summary"]["rows"], result["summary"]["rows_left_out"]) == (len(BOOK) - 8, 8)
    assert "1 with no exposure; 5 that New cannot rate" in str(result["notices"])
    rows = pd.read_csv(io.BytesIO(api.get(f"/plans/{new}/compare/premiums", dataset=dataset).content))
    assert rows.row[rows.left_out.notna()].tolist() == [1, 2, 3, 4, 5, 6, 7, 11]
    lone = api.upload(BOOK.head(1).drop(columns="claim_amount"))["id"]
    assert api.get(f"/plans/{new}/compare", dataset=lone, exposure="exposure")["summary"]["gini"] is None


def test_bad_requests_are_refused_and_tables_download(api, client, new, old):
    assert api.get(f"/plans/{old}/compare", 422)["field"] == "against"
    for field, value in {"against": "x", "dataset": "x", "exposure": "area", "losses": "x", "cap": "nan"}.items():
        assert api.get(f"/plans/{new}/compare", 422, **{field: value})["field"].endswith(field)
    for unratable in (BOOK.drop(columns="zone"), BOOK.assign(zone="Z")):
        dataset = api.upload(unratable)["id"]
        api.get(f"/plans/{new}/compare", 422, dataset=dataset)
        assert client.get("/compare", params={"dataset": dataset}).status_code == 200
    assert "Base rate" in api.get(f"/plans/{new}/compare", format="csv", table="waterfall").text
    assert api.get(f"/plans/{new}/compare", format="xlsx", cap=0.2).content.startswith(b"PK")


def test_the_grouped_bootstrap_agrees_with_resampling_rows():
    random, rows = np.random.default_rng(3), 8000
    rate, exposure = random.lognormal(0, 0.5, rows), random.uniform(0.1, 1, rows)
    rival = rate * random.lognormal(0, 0.4, rows)
    losses = random.gamma(2 * random.poisson(0.2 * rate * exposure), 500)
    first, second = gini_replicates([Ranking.by(each, exposure) for each in (rate, rival)], losses, exposure)
    slow = [
        np.subtract(*(Ranking.by(each[drawn], exposure[drawn]).gini(losses[drawn]) for each in (rate, rival)))
        for drawn in random.integers(rows, size=(500, rows))
    ]
    assert np.std(first - second) == pytest.approx(np.std(slow), rel=0.1)
    assert np.mean(first - second) == pytest.approx(np.mean(slow), abs=0.2 * np.std(slow))

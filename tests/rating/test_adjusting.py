import io

import numpy as np
import pandas as pd
import pytest

from tests.policies import policies

AREA_NOW = {"North": 1.0, "South": 1.1, "West": 0.95}
BOOK = policies().assign(annual=lambda book: 400 * book.area.map(AREA_NOW) * np.where(book.age < 30, 1.2, 1))
BOOK["earned"] = BOOK.annual * BOOK.exposure
TERMS = [{"column": "area", "kind": "factor"}, {"column": "age", "kind": "bands", "cuts": [30, 40, 50, 60, 70]}]


class Plan:
    def __init__(self, api):
        self.api, self.book = api, api.upload(BOOK)
        model = api.fit(self.book, family="tweedie", power=1.5, response="claim_amount", terms=TERMS)
        current = api.post("/plans/premiums", {"dataset": self.book["id"], "column": "annual"})
        self.id = api.post("/plans", {"models": [model["id"]], "current": current["id"]})["id"]

    def adjust(self, kind, status=200, **fields):
        return self.api.post(f"/plans/{self.id}/edits", {"kind": kind, **fields}, status)

    def table(self, name, column="selected"):
        return np.array(
            [
                row[column]
                for row in self.api.get(f"/plans/{self.id}/tables", name=name)["tables"]["relativities"]["rows"]
            ]
        )

    def quote(self, rows=None, query=""):
        return self.api.post(
            f"/plans/{self.id}/quote{query}", {"rows": rows or BOOK[["area", "age"]].to_dict("records")}, 200
        )["rows"]

    def rates(self):
        return np.array([row["rate"] for row in self.quote()])


@pytest.fixture
def plan(api):
    return Plan(api)


@pytest.mark.parametrize("column", ["annual", "earned"])
def test_a_premium_column_is_recognised_as_annual_or_earned(api, plan, column):
    id = api.post("/plans/premiums", {"dataset": plan.book["id"], "column": column})["id"]
    assert api.get(f"/plans/{id}/totals")["summary"]["premium"] == pytest.approx(BOOK.earned.sum())
    api.post(f"/plans/{id}/quote", {"rows": [{}]}, 422)


def test_current_relativities_are_recovered_from_premiums_and_read_from_tables(api, plan):
    assert plan.table("area", "current") == pytest.approx(list(AREA_NOW.values()))
    copy, before = api.post(f"/plans/{plan.id}/copy"), plan.table("age")
    api.call("PUT", f"/plans/{plan.id}/basis", 200, json={"book": copy["plan"]["book"], "current": copy["id"]})
    assert plan.table("age", "current") == pytest.approx(before)


@pytest.mark.parametrize("level", ["South", "North"])
def test_an_override_moves_only_its_level_as_previewed_and_can_be_undone(api, plan, level):
    before, old = plan.rates(), plan.table("area")[list(AREA_NOW).index(level)]
    body = {"table": "area", "relativities": {level: 1.3}, "reason": "Market"}
    preview = api.post(f"/plans/{plan.id}/edits/preview", {"kind": "override", **body}, 200)["summary"]
    plan.adjust("override", **body)
    assert plan.rates() / before == pytest.approx(np.where(BOOK.area == level, 1.3 / old, 1))
    assert preview["premium_change"] == pytest.approx(plan.rates() @ BOOK.exposure / (before @ BOOK.exposure) - 1)
    api.post(f"/plans/{plan.id}/undo", status=200)
    assert list(plan.rates()) == list(before)
    assert plan.adjust("override", 422, table="area", relativities={level: 1.3})["field"].endswith("reason")


def test_strong_smoothing_is_a_weighted_straight_line(plan):
    logs, exposure = np.log(plan.table("age")), plan.table("age", "exposure")
    plan.adjust("smooth", table="age", strength=1e6)
    slope = np.polyfit(np.arange(6), logs, 1, w=np.sqrt(exposure))[0]
    assert np.diff(np.log(plan.table("age"))) == pytest.approx(slope, abs=1e-4)


def test_monotone_pools_at_the_weighted_average(plan):
    plan.adjust("override", table="age", relativities={"70+": 3}, reason="A bump")
    exposure, base_rate = (
        plan.table("age", "exposure"),
        lambda: plan.api.get(f"/plans/{plan.id}/tables")["summary"]["base_rate"],
    )
    average = base_rate() * plan.table("age") @ exposure
    plan.adjust("monotone", table="age", direction="decreasing")
    assert (np.diff(plan.table("age")) <= 1e-12).all()
    assert base_rate() * plan.table("age") @ exposure == pytest.approx(average)


def test_capping_the_move(plan):
    plan.adjust("cap_move", table="area", most=0.05)
    assert plan.table("area") == pytest.approx([1, 1.1 * 1.05, 0.95 * 0.95])


@pytest.mark.parametrize(("standard", "column"), [(1, "indicated"), (1e18, "current")])
def test_blending_runs_from_indicated_to_current(plan, standard, column):
    plan.adjust("blend", table="area", full_credibility_claims=standard)
    assert plan.table("area") == pytest.approx(plan.table("area", column))


def test_pricing_the_build_up_and_a_rebalance_under_a_minimum(api, plan):
    cost = plan.rates()
    pricing = {
        "trend": 1.1,
        "fixed_expense": 30,
        "variable_expense": 0.15,
        "profit": 0.05,
        "minimum_premium": 350,
        "rounding": 0.05,
    }
    plan.adjust("peril", large_loss_loading=0.08)
    plan.adjust("pricing", changes=pricing)
    assert plan.rates() == pytest.approx(np.round(np.maximum((cost * 1.08 * 1.1 + 30) / 0.8, 350) * 20) / 20)
    [quoted] = plan.quote([{"area": "South", "age": 22}], "?explain=true")
    assert quoted["build_up"][-1]["running"] == quoted["rate"]
    plan.adjust("balance", to="current", change=0.04)
    assert plan.rates().min() == 350
    assert plan.rates() @ BOOK.exposure == pytest.approx(1.04 * BOOK.earned.sum(), rel=1e-4)
    *parts, total = (row["total"] for row in api.get(f"/plans/{plan.id}/totals")["tables"]["build_up"]["rows"])
    assert sum(parts) == pytest.approx(total)
    assert "No base rate" in plan.adjust("balance", 422, to="current", change=-0.9)["cause"]


def test_an_unknown_level_is_an_error_until_the_table_has_a_fallback(plan):
    rows = [{"area": "Mars", "age": 40}, {"area": "North", "age": 40}, {"area": "Mars", "age": None}]
    assert "Mars" in plan.quote(rows, "?explain=true")[0]["error"]
    plan.adjust("fallback", table="area", relativity=1.5)
    unknown, base, incomplete = plan.quote(rows)
    assert unknown["rate"] == pytest.approx(1.5 * base["rate"])
    assert "fallback" in unknown["note"]
    assert "'age' is missing" in incomplete["error"]


def test_a_locked_plan_never_changes(api, plan):
    before = plan.rates()
    api.post(f"/plans/{plan.id}/lock", status=200)
    later = plan.adjust("pricing", changes={"trend": 1.2})
    assert (later["version"], later["locked_at"]) == (2, None)
    assert list(plan.rates()) == list(before)
    api.call("DELETE", f"/plans/{plan.id}", 409)


def test_a_change_made_on_a_stale_view_is_refused(api, plan):
    seen = api.get(f"/plans/{plan.id}")["revision"]
    plan.adjust("pricing", changes={"trend": 1.2})
    api.post(f"/plans/{plan.id}/undo?revision={seen}", status=409)


def test_flattening_pools_a_run_of_levels_and_keeps_the_total(plan):
    before = plan.rates()
    plan.adjust("flatten", table="age", first="50–59", last="70+")
    assert len(set(plan.table("age")[3:].round(12))) == 1
    assert plan.rates()[BOOK.age < 50] == pytest.approx(before[BOOK.age < 50])
    assert plan.rates() @ BOOK.exposure == pytest.approx(before @ BOOK.exposure, rel=0.01)


def test_a_missing_level_is_no_part_of_the_order_wherever_a_manual_lists_it(api):
    manual = b"item,column,level,value\nbase_rate,,,100\n,group,(missing),3\n,group,a,1\n,group,b,2\n"
    id = api.upload(manual, path="/plans/import")["id"]
    api.post(f"/plans/{id}/edits", {"kind": "monotone", "table": "group", "direction": "increasing"}, 200)
    rows = api.post(f"/plans/{id}/quote", {"rows": [{"group": each} for each in (None, "a", "b")]}, 200)["rows"]
    assert [row["rate"] for row in rows] == pytest.approx([300, 100, 200])


def test_the_trend_keeps_its_source_when_a_form_sends_it_back_rounded(plan):
    plan.adjust("pricing", changes={"trend": 1.05**2.5, "trend_source": "Claims trend"})
    later = plan.adjust("pricing", changes={"trend": f"{1.05**2.5:.12g}", "profit": 0.05})
    assert later["plan"]["steps"][-1]["patch"]["pricing"]["trend_source"] == "Claims trend"


def test_kept_limits_reach_renewals_and_only_their_base_rate_reaches_quotes(api, plan):
    def renewals():
        return pd.read_csv(io.BytesIO(api.get(f"/plans/{plan.id}/compare/premiums").content)).capped_premium

    plan.adjust("balance", to="current", change=0.02)
    before = plan.rates()
    plan.adjust("limits", cap=0.1, floor=-0.2)
    assert list(plan.rates()) == list(before)
    np.testing.assert_allclose(renewals(), np.clip(before * BOOK.exposure, 0.8 * BOOK.earned, 1.1 * BOOK.earned))
    for cap in (0.1, 0.25):
        plan.adjust("limits", cap=cap, floor=-0.2, rebalance=True)
        assert renewals().sum() == pytest.approx(1.02 * BOOK.earned.sum())
        assert np.ptp(plan.rates() / before) < 1e-9
    assert "already allows" in api.get(f"/plans/{plan.id}/compare")["conclusion"]
    plan.adjust("balance", to="current", change=0.05)
    assert api.get(f"/plans/{plan.id}/totals")["summary"]["capped_change"] == pytest.approx(0.05)
    plan.adjust("limits", rebalance=True)
    assert plan.rates() == pytest.approx(before * 1.05 / 1.02)

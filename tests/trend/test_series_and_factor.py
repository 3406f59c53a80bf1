import numpy as np
import pandas as pd
import pytest

from app import progress
from app.trend.backtest import backtest
from app.trend.history import History
from app.trend.series import Series
from app.trend.settings import METHODS, TrendSettings
from sample_data.simulate import FREQUENCY_TREND, SEVERITY_TREND

YEAR = {"column": "year", "kind": "factor", "control": True}
COLUMNS = {"date": "start_date", "response": "claims", "exposure": "exposure"}


def drifting_book():
    """No noise: each class's rate rises by 5% a year, while the dearer class grows."""
    days = pd.date_range("2020-01-01", "2023-12-31")
    years = np.arange(len(days)) / 365.25
    classes = [("low", 10 - 2 * years, 0.1), ("high", 2 * years + 1e-3, 0.3)]
    return pd.concat(
        pd.DataFrame({"start_date": days, "year": days.year, "kind": kind, "exposure": exposure}).assign(
            claims=exposure * rate * 1.05**years
        )
        for kind, exposure, rate in classes
    )


@pytest.fixture
def book(api):
    return api.upload(drifting_book())["id"]


def fit(api, dataset, *terms, **spec):
    spec = {"family": "poisson", "response": "claims", "exposure": "exposure", "terms": terms} | spec
    return api.post("/models", {"dataset": dataset, **spec})["id"]


def history_of(rates):
    ones = [1] * len(rates)
    series = Series(period="quarter", first=8000, totals=list(rates), volumes=ones, dated_by="accident", average_date=0)
    return History.of(series, TrendSettings())


def test_a_model_removes_the_mix_and_leaves_the_trend(api, book):
    model = fit(api, book, {"column": "kind", "kind": "factor"}, YEAR)
    raw, adjusted = (api.post("/trends", {"dataset": book, **COLUMNS, "models": each}) for each in ([], [model]))
    assert raw["summary"]["annual_trend"] > 0.25
    assert adjusted["summary"]["annual_trend"] == pytest.approx(0.05, abs=2e-3)
    assert "policy_periods" in [notice["code"] for notice in raw["notices"]]
    api.post("/trends", {"dataset": book, **COLUMNS, "exposure": None, "models": [model]}, 422)


def test_the_samples_true_trends_are_recovered(api):
    sample = api.post("/datasets/sample")["id"]
    terms = [{"column": column, "kind": "factor"} for column in ("vehicle_group", "cover", "region", "no_claims_years")]
    terms += [{"column": "driver_age", "kind": "bands"}, {"column": "vehicle_age", "kind": "linear"}, YEAR]
    for measure, truth, spec in [
        ("frequency", FREQUENCY_TREND, {"response": "claim_count"}),
        ("severity", SEVERITY_TREND, {"family": "gamma", "response": "claim_amount", "exposure": "claim_count"}),
    ]:
        for models in ([], [fit(api, sample, *terms, **spec)]):
            found = api.post("/trends", {"dataset": sample, "measure": measure, "models": models})["summary"]
            assert found["lower"] < truth < found["upper"] or not models
            assert found["annual_trend"] == pytest.approx(truth, abs=0.03)


def test_gaps_and_an_incomplete_end_are_named_and_the_trend_outlives_its_dataset(api):
    rows = drifting_book().query("kind == 'low' and start_date < '2023-11-10'")
    dataset = api.upload(rows[~rows.start_date.between("2021-04-01", "2021-06-30")])["id"]
    made = api.post("/trends", {"dataset": dataset, **COLUMNS})
    notices = {notice["code"]: notice["message"] for notice in made["notices"]}
    assert "2021 Q2" in notices["gaps"]
    assert "2023 Q4" in notices["incomplete"]
    assert made["summary"]["periods"] == 14
    api.call("DELETE", f"/datasets/{dataset}", 204)
    assert api.post(f"/trends/{made['id']}/edits", {"exclude": []}, 200)["summary"]["periods"] == 15
    api.post(f"/trends/{made['id']}/edits", {"exclude": ["1999 Q1"]}, 422)


def test_the_factor_runs_from_where_the_plan_stands(api):
    rows = drifting_book().query("kind == 'low'").assign(exposure=1.0)
    book = api.upload(rows.assign(claims=0.1 * 1.05 ** (np.arange(len(rows)) / 365.25)))["id"]
    trend = api.post("/trends", {"dataset": book, **COLUMNS})["id"]
    model, trended = fit(api, book, YEAR), []
    for balance, years in ((True, 3.5), (False, 2)):
        plan = api.post("/plans", {"models": [model], "balance": balance})["id"]
        request = {"plan": plan, "effective": "2025-01-01"}
        assert api.get(f"/trends/{trend}/factor", **request)["summary"]["years"] == pytest.approx(years, abs=0.005)
        step = api.post(f"/trends/{trend}/apply", request, 200)["plan"]["steps"][-1]
        assert "Exponential trend" in step["patch"]["pricing"]["trend_source"]
        trended += [api.post(f"/plans/{plan}/quote", {"rows": [{}]}, 200)["rows"][0]["rate"]]
    # Both reach the true rate of a policy that starts in the middle of 2025.
    assert trended == pytest.approx([0.1 * 1.05**5.5] * 2, rel=3e-3)

    rated_by_year = api.post("/plans", {"models": [fit(api, book, YEAR | {"control": False})]})["id"]
    assert api.get(f"/trends/{trend}/factor", 422, **request | {"plan": rated_by_year})["field"] == "experience_date"


def test_a_calendar_series_stands_at_its_middle_and_takes_the_selected_trend(api):
    series = pd.DataFrame({"month": pd.date_range("2022-01-01", periods=24, freq="MS"), "cost": np.arange(24) + 100})
    trend = api.post("/trends", {"dataset": api.upload(series)["id"], "response": "cost", "selected": 0.1})["id"]
    found = api.get(f"/trends/{trend}/factor", effective="2025-01-01", term_months=6)["summary"]
    assert found["factor"] == pytest.approx(1.1**2.75, rel=5e-4)


@pytest.mark.parametrize("values", [[5] * 12, [1, 2], [3, 0, 4] * 4, [1, 9] * 4])
def test_awkward_series_are_answered_or_refused(api, client, values):
    dataset = api.upload(pd.DataFrame({"year": 2000 + np.arange(len(values)), "cost": values}))["id"]
    for method in METHODS:
        reply = client.post("/api/v1/trends", json={"dataset": dataset, "response": "cost", "method": method})
        assert reply.status_code in (201, 422)
        for name in ("spans", "stationarity", "residuals") if reply.status_code == 201 else ():
            assert client.get(f"/api/v1/trends/{reply.json()['id']}/{name}").status_code in (200, 422)


def test_the_backtest_prefers_the_true_method_and_can_be_cancelled():
    noise = np.random.default_rng(1).normal(0, 0.01, 28)
    history = history_of(np.exp(0.05 * np.arange(28) + np.tile([0.2, 0, -0.2, 0], 7) + noise))
    errors = {score.method: score.error for score in backtest(history, TrendSettings(method="arima", order=(0, 1, 1)))}
    assert errors["exponential"] < 0.02 < 0.1 < errors["random_walk"]

    def cancel(*_):
        raise progress.Cancelled

    token = progress.listener.set(cancel)
    with pytest.raises(progress.Cancelled):
        backtest(history, TrendSettings())
    progress.listener.reset(token)

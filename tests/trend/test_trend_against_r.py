import numpy as np
import pandas as pd
import pytest

from tests.references.stored import from_r

R = from_r("trend")


@pytest.fixture
def trend(api):
    dataset = api.upload(pd.DataFrame(R["belts"]))
    series = {"dataset": dataset["id"], "date": "month", "response": "drivers", "exposure": "kms", "horizon": 12}
    return lambda status=201, **settings: api.post("/trends", series | settings, status)


def bands(result):
    return pd.DataFrame(result["tables"]["forecast"]["rows"])[["rate", "lower", "upper"]].to_numpy()


def test_the_trend_table(api, trend):
    for name in ("weighted", "unweighted"):
        rows = api.get(f"/trends/{trend(weighted=name == 'weighted')['id']}/spans")["tables"]["trends"]["rows"]
        for row, expected in zip(rows, R[name], strict=True):
            assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-7)


def test_forecasts_and_their_intervals(trend):
    np.testing.assert_allclose(bands(trend()), R["line"], rtol=1e-8)
    np.testing.assert_allclose(bands(trend(method="simple")), R["simple"], rtol=0.01)
    np.testing.assert_allclose(bands(trend(method="holt"))[:, 0], R["holt"], rtol=0.01)
    np.testing.assert_allclose(bands(trend(method="holt_winters")), R["holt_winters"], rtol=0.015)
    holed = trend(method="arima", order=[1, 1, 0], exclude=["1977-04", "1977-05", "1984-10"])
    np.testing.assert_allclose(bands(holed), R["holed"], rtol=1e-3)


def test_seasonal_arima_and_its_residuals(api, trend):
    airline = trend(method="arima", order=[0, 1, 1], seasonal_order=[0, 1, 1])
    np.testing.assert_allclose(bands(airline), R["airline"], rtol=1e-3)
    assert api.get(f"/trends/{airline['id']}/residuals")["summary"]["p_value"] == pytest.approx(
        R["airline_p"], abs=0.02
    )


def test_correlations_and_tests(api, trend):
    url = f"/trends/{trend()['id']}"
    found = pd.DataFrame(api.get(f"{url}/stationarity", differences=1)["tables"]["correlations"]["rows"])
    np.testing.assert_allclose(found[["acf", "pacf"]].T, [R["acf"], R["pacf"]], atol=1e-9)
    assert api.get(f"{url}/stationarity", seasonal_difference=True)["summary"]["adf"] == pytest.approx(R["adf"])
    assert api.get(f"{url}/residuals")["summary"]["ljung_box"] == pytest.approx(R["ljung_box"])


def test_a_short_series_is_refused_with_the_length_that_it_needs(trend):
    assert "needs 36 months of data, and there are 20" in trend(422, method="holt_winters", last=20)["cause"]


def test_the_orders_chosen_by_aic(api):
    lake = api.upload(pd.DataFrame({"year": range(1875, 1973), "level": R["lake"]["level"]}))
    made = api.post("/trends", {"dataset": lake["id"], "date": "year", "response": "level", "method": "arima"})
    assert api.get(f"/trends/{made['id']}")["trend"]["fitted_as"]["order"] == R["lake"]["order"]

"""The sample is what its README says, as judged by stock statsmodels."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from app.data.candidates import unfit_as_factors
from app.data.dataset import Dataset
from app.data.role_proposal import propose_roles
from app.resources import SAMPLE_DATA
from sample_data import simulate as truth

GROUP = "C(vehicle_group, Treatment('B'))"
REGION = "C(region, Treatment('Central'))"
COVER = "C(cover, Treatment('Standard'))"


@pytest.fixture(scope="module")
def policies():
    return pd.read_csv(SAMPLE_DATA / "motor_policies.csv.gz", parse_dates=["start_date", "end_date"])


@pytest.fixture(scope="module")
def frequency_fit(policies):
    rows = policies.assign(
        age_curve=np.log(truth.age_curve(policies["driver_age"])),
        young_and_powerful=truth.is_young_and_powerful(policies).astype(float),
    )
    formula = (
        f"claim_count ~ {GROUP} + {REGION} + {COVER} + age_curve + young_and_powerful + vehicle_age"
        " + no_claims_years + np.log(annual_mileage) + year + colour"
    )
    return smf.glm(formula, rows, family=sm.families.Poisson(), exposure=rows["exposure"]).fit(scale="X2")


def levels(term, relativities):
    return {f"{term}[T.{level}]": relativity for level, relativity in relativities.items() if relativity != 1}


def assert_recovered(fit, relativities):
    errors = (fit.params[list(relativities)] - np.log(pd.Series(relativities))) / fit.bse[list(relativities)]
    assert errors.abs().max() < 3, errors
    assert fit.wald_test_terms(scalar=True).table["pvalue"][truth.NOISE_FACTOR] > 0.1


def test_the_script_writes_the_shipped_files(tmp_path: Path):
    truth.write_files(tmp_path)
    for name in ("motor_policies.csv.gz", "motor_claims.csv.gz"):
        written, shipped = (tmp_path / name).read_bytes(), (SAMPLE_DATA / name).read_bytes()
        assert written[4:8] == bytes(4), "the header holds a time stamp"
        # Compared unpacked, since zlib builds compress differently.
        is_same = gzip.decompress(written) == gzip.decompress(shipped)
        assert is_same, "run sample_data/simulate.py"


def test_claims_reconcile_with_policies(policies):
    claims = pd.read_csv(SAMPLE_DATA / "motor_claims.csv.gz", parse_dates=["loss_date"])
    joined = claims.merge(policies.reset_index(names="row"), on="policy_id")
    covered = joined[joined["loss_date"].between(joined["start_date"], joined["end_date"])]
    assert sorted(covered["claim_id"]) == list(claims["claim_id"])
    totals = covered.groupby("row")["amount"].agg(["size", "sum"]).reindex(policies.index, fill_value=0)
    np.testing.assert_array_equal(totals["size"], policies["claim_count"])
    np.testing.assert_allclose(totals["sum"], policies["claim_amount"], rtol=0, atol=1e-6)


def test_a_policy_renews_the_next_day_unless_it_lapsed(policies):
    next_start = policies.groupby("policy_id")["start_date"].shift(-1)
    renews = (policies["lapsed"] == 0) & (policies["year"] < truth.YEARS[-1])
    assert (next_start.notna() == renews).all()
    assert ((next_start - policies["end_date"])[renews] == pd.Timedelta(days=1)).all()


def test_frequency_relativities_interaction_and_trend_are_recovered(frequency_fit):
    relativities = {
        **levels(GROUP, truth.FREQUENCY_BY_VEHICLE_GROUP),
        **levels(REGION, truth.FREQUENCY_BY_REGION),
        **levels(COVER, truth.FREQUENCY_BY_COVER),
        "age_curve": np.e,
        "young_and_powerful": truth.YOUNG_AND_POWERFUL,
        "vehicle_age": truth.FREQUENCY_PER_VEHICLE_YEAR,
        "no_claims_years": truth.FREQUENCY_PER_NO_CLAIMS_YEAR,
        "np.log(annual_mileage)": np.exp(truth.FREQUENCY_MILEAGE_POWER),
        "year": 1 + truth.FREQUENCY_TREND,
    }
    assert_recovered(frequency_fit, relativities)
    assert frequency_fit.tvalues[["young_and_powerful", "year"]].abs().min() > 4


def test_severity_relativities_and_trend_are_recovered(policies):
    rows = policies[policies["claim_count"] > 0]
    formula = f"I(claim_amount / claim_count) ~ {GROUP} + {COVER} + vehicle_age + year + colour"
    gamma = sm.families.Gamma(sm.families.links.Log())
    fit = smf.glm(formula, rows, family=gamma, var_weights=rows["claim_count"]).fit()
    relativities = {
        **levels(GROUP, truth.SEVERITY_BY_VEHICLE_GROUP),
        **levels(COVER, truth.SEVERITY_BY_COVER),
        "vehicle_age": truth.SEVERITY_PER_VEHICLE_YEAR,
        "year": 1 + truth.SEVERITY_TREND,
    }
    assert_recovered(fit, relativities)
    assert fit.tvalues["year"] > 3


def test_counts_are_overdispersed(policies, frequency_fit):
    claims, expected = policies["claim_count"].to_numpy(), frequency_fit.fittedvalues.to_numpy()
    cameron_trivedi = sm.OLS(((claims - expected) ** 2 - claims) / expected, expected).fit()
    assert cameron_trivedi.tvalues[0] > 5
    assert cameron_trivedi.params[0] == pytest.approx(truth.OVERDISPERSION_ALPHA, abs=0.15)


def test_the_true_rates_give_the_books_totals(policies):
    claims = truth.true_frequency(policies) * policies["exposure"]
    assert claims.sum() == pytest.approx(policies["claim_count"].sum(), rel=0.03)
    assert (claims * truth.true_severity(policies)).sum() == pytest.approx(policies["claim_amount"].sum(), rel=0.06)


def test_the_current_premium_misprices_some_segments(policies):
    def loss_ratio(rows):
        return rows["claim_amount"].sum() / rows["current_premium"].sum()

    assert 0.65 < loss_ratio(policies) < 0.78
    assert loss_ratio(policies[truth.is_young_and_powerful(policies)]) > 1.2
    assert loss_ratio(policies[policies["region"] == "North"]) < 0.6


def test_the_proposed_roles_and_factors_suit_the_example_spec(policies):
    dataset = Dataset.of(policies.astype(dict.fromkeys(policies.select_dtypes("integer"), float)))
    roles = propose_roles(dataset)
    spec = json.loads((SAMPLE_DATA / "motor_frequency.json").read_text())
    assert len(roles.assigned()) == 6
    assert (roles.claim_count, roles.exposure) == (spec["response"], spec["exposure"])
    unfit = set(unfit_as_factors(dataset, roles))
    assert unfit == {*roles.assigned().values(), "end_date", "lapsed"}
    assert {term["column"] for term in spec["terms"]} <= set(dataset.types) - unfit

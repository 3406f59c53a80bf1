import numpy as np
import pytest

from sample_data import simulate as truth
from tests.glm.books import factor, fit, linear

GROUP, COVER = factor("vehicle_group", base="B"), factor("cover", base="Standard")


@pytest.fixture(scope="module")
def policies():
    frame, _ = truth.simulate()
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))
    return frame.assign(age_effect=truth.age_curve(frame.driver_age), pair=truth.is_young_and_powerful(frame) * 1.0)


def assert_recovers(model, levels, slopes):
    for name, expected in (levels | slopes).items():
        term, span = model.term_named(name)
        if name in levels:
            contrasts = np.eye(term.width)[[term.find(level) for level in expected if expected[level] != 1]]
            expected = np.log([value for value in expected.values() if value != 1])
        else:
            contrasts = np.array(list(term.per_unit().values()))
        found = model.infer(span, contrasts)
        assert np.all(np.abs(found.estimate - expected) < 3 * found.std_error), name
        assert np.all(found.std_error < 0.2), name


def test_frequency_relativities_are_recovered(policies):
    levels = {
        "vehicle_group": truth.FREQUENCY_BY_VEHICLE_GROUP,
        "region": truth.FREQUENCY_BY_REGION,
        "cover": truth.FREQUENCY_BY_COVER,
    }
    slopes = {
        "vehicle_age": np.log(truth.FREQUENCY_PER_VEHICLE_YEAR),
        "no_claims_years": np.log(truth.FREQUENCY_PER_NO_CLAIMS_YEAR),
        "year": np.log1p(truth.FREQUENCY_TREND),
        "pair": np.log(truth.YOUNG_AND_POWERFUL),
    }
    powers = {"annual_mileage": truth.FREQUENCY_MILEAGE_POWER, "age_effect": 1}
    terms = [GROUP, COVER, factor("region", base="Central"), *map(linear, slopes)]
    terms += [linear(column, transform="log") for column in powers]
    model = fit(policies, terms, "quasi_poisson", response="claim_count", exposure="exposure")
    assert_recovers(model, levels, slopes | powers)


def test_severity_relativities_are_recovered(policies):
    levels = {"vehicle_group": truth.SEVERITY_BY_VEHICLE_GROUP, "cover": truth.SEVERITY_BY_COVER}
    slopes = {"vehicle_age": np.log(truth.SEVERITY_PER_VEHICLE_YEAR), "year": np.log1p(truth.SEVERITY_TREND)}
    terms = [GROUP, COVER, *map(linear, slopes)]
    assert_recovers(fit(policies, terms, "gamma", response="claim_amount", exposure="claim_count"), levels, slopes)

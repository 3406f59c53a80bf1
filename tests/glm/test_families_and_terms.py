import numpy as np
import pytest

from app.analyses.analysis import NoOptions
from app.analyses.model.overdispersion import overdispersion
from app.analyses.model.relativities import Options, relativities
from app.analyses.model.subject import ModelOnData
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.glm.comparison import nested_test
from app.glm.likelihood import criteria
from app.glm.predict import predict
from app.glm.terms.main_effects import TERM_KINDS
from tests.glm.books import bands, by_level, factor, fit, linear, rates, statuses, table
from tests.references.stored import BOOKS, from_r

BOOK = BOOKS["large"]().head(3000).assign(claimed=lambda book: np.where(book.claims > 0, "Yes", "No"))
ZONE, AGE = factor("zone", base="a"), bands("age", [30, 50], base="<30")
SEVERITY = {"target": "gamma", "terms": [ZONE, AGE]}
BINARY = {"family": "binomial", "response": "claimed", "exposure": None, "terms": [ZONE, AGE]}


def curve(kind, column, **more):
    return {"kind": kind, "column": column, **more}


def crossed(*names):
    return {"kind": "interaction", "of": names}


CASES = {
    "polynomial": {"terms": [ZONE, curve("polynomial", "value", degree=4)]},
    "spline": {"terms": [ZONE, curve("spline", "age", knots=[25, 35, 50, 70])]},
    "log_spline": {"terms": [ZONE, curve("spline", "value", knots=[3, 10, 25], transform="log")]},
    "piecewise": {"terms": [ZONE, curve("piecewise", "age", knots=[30, 55])]},
    "factor_by_bands": {"terms": [ZONE, AGE, crossed("zone", "age")]},
    "factor_by_spline": {"terms": [ZONE, curve("spline", "age", knots=[18, 45, 79], base=18), crossed("age", "zone")]},
    "factor_by_line": {"terms": [ZONE, linear("value", base=10), crossed("zone", "value")]},
    "fixed": {"terms": [ZONE | {"fixed": {"d": 1.5}}]},
    "negative_binomial": {"family": "negative_binomial", "terms": [ZONE, AGE]},
    "gamma_identity": SEVERITY | {"link": "identity"},
    "gamma_reciprocal": SEVERITY | {"link": "reciprocal"},
    "inverse_gaussian": SEVERITY | {"family": "inverse_gaussian"},
    "gaussian_log": SEVERITY | {"family": "gaussian", "link": "log"},
    "gaussian": SEVERITY | {"family": "gaussian"},
    "lognormal": SEVERITY | {"family": "lognormal"},
    "logit": BINARY,
    "binomial_log": BINARY | {"link": "log"},
}


def subject_of(frame=BOOK, **spec):
    return ModelOnData(fit(frame, **spec), Dataset.of(frame))


@pytest.mark.parametrize("case", CASES)
def test_against_r(case):
    expected, subject = from_r("families")[case], subject_of(**CASES[case])
    model = subject.model
    assert model.fit.parameters == expected["parameters"]
    assert model.fit.deviance == pytest.approx(expected["deviance"], rel=1e-5 if model.fit.alpha else 1e-9)
    assert subject.judged().scored.rate[:20] == pytest.approx(expected["rates"], rel=1e-6)
    zone_b = next(row for row in relativities(subject, Options()).tables["relativities"].rows if row["level"] == "b")
    assert [zone_b["estimate"], zone_b["std_error"]] == pytest.approx(expected["zone_b"], rel=1e-5)
    if expected["aic"]:
        found = criteria(subject.observations, model.distribution, model.fit.deviance, model.fit.parameters)
        assert found.aic == pytest.approx(expected["aic"], rel=1e-9)


def test_alpha_and_its_likelihood_ratio():
    summary = overdispersion(subject_of(**CASES["negative_binomial"]), NoOptions()).summary
    assert summary["alpha"] == pytest.approx(from_r("families")["alpha"], rel=1e-4)
    assert summary["likelihood_ratio"] == pytest.approx(from_r("families")["likelihood_ratio"], rel=1e-6)


def test_the_true_tweedie_power_is_recovered():
    # Poisson counts of Gamma amounts with shape 1.5 are Tweedie with power (1.5 + 2) / (1.5 + 1).
    random = np.random.default_rng(3)
    frame = table(years=np.ones(20_000), amount=random.gamma(1.5 * random.poisson(0.5, 20_000), 700))
    assert fit(frame, [], "tweedie", power="estimate").fit.power == pytest.approx(1.4, abs=0.01)


def test_an_interactions_curves_are_the_rates_over_the_base_rate():
    subject = subject_of(**CASES["factor_by_spline"])
    result = relativities(subject, Options(term="age × zone"))
    curves = result.tables["curves"]
    priced = rates(subject.model, table(zone=curves.values("by"), age=curves.values("value")))
    assert curves.values("relativity") == pytest.approx(priced / result.summary["base_rate"])


def test_under_the_identity_link_there_are_effects_and_no_relativities():
    rows = relativities(subject_of(**CASES["gaussian"]), Options(term="zone")).tables["relativities"]
    assert rows.values("relativity") == [None] * 4
    assert rows.rows[1]["lower"] < rows.rows[1]["estimate"] < rows.rows[1]["upper"]


@pytest.mark.parametrize("outcome", ["Yes", "No"])
def test_a_binomial_level_with_one_outcome_is_priced_at_the_average(outcome):
    frame = BOOK.assign(claimed=BOOK.claimed.where(BOOK.zone != "d", outcome))
    model, without = fit(frame, **BINARY), fit(frame[frame.zone != "d"], **BINARY)
    odds = by_level(model, "zone", np.exp(model.coefficients))
    assert statuses(model, "zone")["d"] == "no_claims"
    assert odds["d"] == pytest.approx(frame.zone[frame.zone != "d"].map(odds).mean())
    assert model.fit.deviance == pytest.approx(without.fit.deviance)


def test_an_interaction_cell_with_no_claims_is_priced_at_its_main_effects():
    frame = BOOK.assign(claims=BOOK.claims.where((BOOK.zone != "d") | (BOOK.age < 50), 0))
    model = fit(frame, **CASES["factor_by_bands"])
    assert statuses(model, "zone × age")["50+ × d"] == "no_claims"
    assert by_level(model, "zone × age", model.coefficients)["50+ × d"] == 0


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (BINARY | {"response": "zone", "terms": []}, "which is the event"),
        (BINARY | {"response": "claims"}, "cannot outnumber"),
        (BINARY | {"terms": [linear("amount")]}, "converge|exactly|cannot tell"),
        ({"link": "logit"}, "does not take"),
        ({"terms": [crossed("zone", "age"), ZONE, AGE]}, "no earlier"),
        ({"terms": [linear("age"), linear("value"), crossed("age", "value")]}, "one of them a factor"),
        ({"terms": [curve("polynomial", "prior", degree=3)]}, "too few distinct"),
        ({"terms": [factor("value"), factor("age"), crossed("age", "value")]}, "'age × value' takes the model to"),
        ({"terms": [ZONE | {"fixed": {"b": 0}}]}, "not positive"),
    ],
)
def test_refusals(spec, words):
    with pytest.raises(InvalidInput, match=words):
        fit(BOOK, **spec)


def test_a_control_is_held_at_its_last_level_where_a_row_has_a_new_one():
    model = fit(BOOK, [factor("prior", control=True)])
    prediction = predict(model, Dataset.of(table(prior=[3, 4])))
    assert prediction.rate[1] == prediction.rate[0]
    assert "held at 3" in prediction.messages(errors=False)[1]


@pytest.mark.parametrize(
    ("smaller", "larger", "is_nested"),
    [
        ([ZONE], [ZONE, AGE], True),
        ([bands("age", [30])], [AGE], True),
        ([bands("age", [31])], [AGE], False),
        ([linear("age")], [curve("spline", "age")], True),
        ([linear("age", transform="log")], [curve("spline", "age")], False),
        ([curve("spline", "age")], [factor("age")], True),
        ([AGE], [curve("spline", "age")], False),
        ([ZONE | {"fixed": {"d": 1.5}}], [ZONE], True),
        ([AGE], [AGE, ZONE | {"fixed": {"d": 1.5}}], False),
        ([linear("value")], [ZONE], False),
    ],
)
def test_models_are_tested_only_when_nested(smaller, larger, is_nested):
    subject = subject_of(terms=larger)
    assert (nested_test(fit(BOOK, smaller), subject.model, subject.observations) is not None) == is_nested


def test_the_test_of_a_grouping_is_rs():
    subject = subject_of(terms=[ZONE, AGE])
    grouped = fit(BOOK, [ZONE | {"groups": {"bd": ["b", "d"]}}, AGE])
    assert nested_test(subject.model, grouped, subject.observations).p_value == pytest.approx(
        from_r("families")["grouping_p_value"]
    )


@pytest.mark.parametrize("unit", [1, 250.5])
def test_counts_have_no_likeliest_tweedie_power_but_rounded_amounts_do(unit):
    random = np.random.default_rng(3)
    counts = random.poisson(0.5, 3000)
    with pytest.raises(InvalidInput, match=f"multiples of {unit}"):
        fit(table(years=np.ones(3000), amount=counts * unit), [], "tweedie", power="estimate")
    frame = table(years=np.ones(3000), amount=random.gamma(9 * counts, 10).round() * unit)
    assert fit(frame, [], "tweedie", power="estimate").fit.power == pytest.approx(1.1, abs=0.01)


def test_a_splines_own_knots_follow_a_steep_fall_among_the_young():
    random = np.random.default_rng(0)
    age = (18 + 72 * random.beta(2.2, 3.2, 30_000)).round()
    truth = 0.3 * (1 + 4 * np.exp((18 - age) / 4))
    frame = table(age=age, years=np.ones(len(age)), claims=random.poisson(truth))
    model = fit(frame, [curve("spline", "age")])
    at_quartiles = fit(frame, [curve("spline", "age", knots=np.quantile(age, [0, 0.25, 0.5, 0.75, 1]).tolist())])
    own, other = (np.mean(np.log(rates(each, frame) / truth)[age < 30] ** 2) for each in (model, at_quartiles))
    assert own < other / 2
    assert fit(frame.head(100), [curve("spline", "age")]).terms[0].width <= 3


def test_a_spline_on_a_few_values_has_a_knot_at_each():
    assert fit(BOOK, [curve("spline", "discount")]).terms[0].knots == [0.8, 1, 1.25]


@pytest.mark.parametrize("kind", TERM_KINDS)
def test_every_listed_kind_fits_with_its_defaults_and_survives_storage(kind):
    model = fit(BOOK, [{"kind": kind, "column": "age"}])
    stored = model.model_validate(model.model_dump(mode="json") | {"covariance": model.covariance})
    assert rates(stored, BOOK) @ BOOK.years == pytest.approx(BOOK.claims.sum())

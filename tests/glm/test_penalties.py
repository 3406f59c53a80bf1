import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from app.data.dataset import Dataset
from app.errors import FitFailed, InvalidInput
from app.glm.folds import deal_folds
from app.glm.observations import observe
from app.glm.penalties import layout
from app.glm.penalties.path import cross_validated_path
from app.glm.penalties.settling import settled_terms
from tests.glm.books import TERMS, bands, by_level, factor, fit, linear, rates, relativities, statuses, table
from tests.references.stored import BOOKS, from_r

BOOK = BOOKS["large"]().head(3000).assign(claimed=lambda book: (book.claims > 0) * 1.0)
CUTS = [25, 30, 35, 40, 50, 60, 70]
CASES = {
    "poisson": {},
    "gamma": {"target": "gamma"},
    "tweedie": {"target": "tweedie"},
    "binomial": {"family": "binomial", "response": "claimed", "exposure": None},
    "fused": {"terms": [bands("age", CUTS, fused=True)]},
}


@pytest.mark.parametrize("case", CASES)
def test_against_glmnet(case):
    expected = from_r("penalties")[case]
    model = fit(BOOK, **CASES[case], penalty={name: expected[name] for name in ("alpha", "lambda")})
    rows = BOOK[BOOK.claims > 0] if case == "gamma" else BOOK
    assert rates(model, rows.head(30)) == pytest.approx(expected["rates"], rel=1e-5)


def test_estimated_credibility_is_mgcvs_random_effect():
    expected, model = (
        from_r("penalties")["credibility"],
        fit(BOOK, [factor("zone"), factor("age", credibility="estimate")]),
    )
    assert model.fit.spreads["age"] == pytest.approx(expected["spread"], rel=0.02)
    assert rates(model, BOOK.head(30)) == pytest.approx(expected["rates"], rel=5e-3)


@pytest.mark.parametrize("penalty", [{"alpha": 1, "lambda": 1e-3}, {"alpha": 0, "lambda": 1e-2}])
def test_a_factor_as_the_diagonal_block_gives_the_dense_answer(monkeypatch, penalty):
    terms = [factor("zone"), factor("age"), TERMS[2], factor("prior", control=True)]
    dense = fit(BOOK, terms, penalty=penalty)
    monkeypatch.setattr(layout, "_WORTH_A_BLOCK", 10)
    bordered = fit(BOOK, terms, penalty=penalty)
    assert bordered.coefficients == pytest.approx(dense.coefficients, abs=1e-7)
    assert bordered.fit.parameters == dense.fit.parameters


def test_credibility_lifts_the_limit_finds_the_spread_and_shrinks_toward_the_parent():
    random = np.random.default_rng(0)
    commune = random.integers(0, 8000, 100_000)
    truth = 0.3 * np.where(commune % 2, 2, 1) * np.exp(random.normal(0, 0.3, 8000))[commune]
    frame = table(commune=commune, region=commune % 2, years=np.ones(len(truth)), claims=random.poisson(truth))
    with pytest.raises(InvalidInput, match="Give it credibility"):
        fit(frame, [factor("commune")])
    model = fit(frame, [factor("region"), factor("commune", credibility="estimate")])
    assert model.fit.spreads["commune"] == pytest.approx(0.3, abs=0.02)
    assert np.std(np.log(rates(model, frame) / truth)) < 0.26
    unseen = rates(model, table(commune=[-1, -1], region=[0, 1]))
    assert unseen == pytest.approx([0.3, 0.6], rel=0.05)


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_one_monotone_term_is_isotonic_regression(direction):
    model = fit(BOOK, [bands("age", CUTS, monotone=direction)])
    totals = BOOK.groupby(np.searchsorted(CUTS, BOOK.age, side="right"))[["claims", "years"]].sum()
    expected = isotonic_regression(
        totals.claims / totals.years, weights=totals.years, increasing=direction == "increasing"
    )
    assert rates(model, table(age=[18, *CUTS])) == pytest.approx(expected.x, rel=1e-7)


def test_a_term_that_nothing_shrinks_still_has_its_no_claims_rule():
    frame = BOOK.assign(claims=BOOK.claims.where(BOOK.zone != "d", 0))
    model = fit(frame, [factor("zone"), bands("age", CUTS, monotone="decreasing")])
    assert statuses(model, "zone")["d"] == "no_claims"
    assert relativities(model, "zone")["d"] > 0.5


def test_fusing_finds_the_true_cut_and_the_true_groups():
    random = np.random.default_rng(1)
    age, make = random.integers(18, 80, 60_000), random.integers(0, 9, 60_000)
    rate = 0.3 * np.where(age < 30, 1.8, 1) * np.array([1, 1.5, 2.2])[make % 3]
    frame = table(age=age, make=make, noise=age % 2, years=np.ones(len(age)), claims=random.poisson(rate))
    terms = [bands("age", CUTS, fused=True), factor("make", fused=True), factor("noise")]
    model = fit(frame, terms, penalty={"lambda": 0.008})
    age_term, make_term = settled_terms(model)
    assert age_term["cuts"] == [30]
    assert sorted(make_term["groups"].values()) == [["0", "3", "6"], ["1", "4", "7"], ["2", "5", "8"]]
    assert by_level(model, "noise", model.coefficients) == {"0": 0, "1": 0}


def test_the_path_starts_empty_and_agrees_with_separate_fits():
    model = fit(BOOK)
    rows = observe(Dataset.of(BOOK), model.spec, ("training",))
    folds = deal_folds(rows.data, 3, None)
    path = cross_validated_path(rows, model.distribution, model.terms, folds, 1, 12)
    assert list(path.nonzero[:2] > 1) == [False, True]
    assert path.within_one_error <= path.best
    penalty, deviances = {"lambda": path.lambdas[4]}, []
    assert path.coefficients[4] == pytest.approx(fit(BOOK, penalty=penalty).coefficients, abs=1e-3)
    for fold in range(3):
        held = BOOK[folds == fold]
        mean = rates(fit(BOOK[folds != fold], penalty=penalty), held)
        deviances.append(
            model.distribution.build().deviance(held.claims / held.years, mean, held.years) / held.years.sum()
        )
    assert path.held_out[4] == pytest.approx(np.mean(deviances), rel=1e-4)


@pytest.mark.parametrize(("control", "penalty"), [(False, None), (True, {"lambda": 0.001})])
def test_a_fused_band_that_no_penalty_reaches_is_not_free_for_having_no_claims(control, penalty):
    frame = BOOK.assign(claims=BOOK.claims.mask(BOOK.age.between(40, 44), 0))
    terms = [factor("zone", credibility=0.2), bands("age", [30, 40, 45], fused=True, control=control)]
    found = relativities(fit(frame, terms, penalty=penalty), "age")
    assert found["40–44"] == found["45+"]


def test_rows_that_an_unshrunk_slope_isolates_are_not_priced_at_zero():
    frame = BOOK.assign(flag=((BOOK.claims == 0) & (BOOK.index % 20 == 0)) * 1.0)
    with pytest.raises(FitFailed, match="nearly zero by flag"):
        fit(frame, [factor("zone", credibility="estimate"), linear("flag")])


@pytest.mark.parametrize(("family", "link", "outcome"), [("poisson", "identity", 0), ("binomial", "log", 1)])
def test_a_level_at_the_edge_of_the_range_does_not_drag_the_base_with_it(family, link, outcome):
    frame = BOOK.assign(claimed=BOOK.claimed.mask(BOOK.zone == "d", outcome))
    target = {"family": family, "link": link, "response": "claimed", "exposure": None}
    with pytest.raises(FitFailed, match="edge of the family's range"):
        fit(frame, [factor("zone")], penalty={"lambda": 0.001}, **target)

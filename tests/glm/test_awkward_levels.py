import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from app.errors import FitFailed, InvalidInput
from tests.glm.books import TERMS, bands, book, factor, fit, linear, notices, rates, relativities, statuses, table

BOOK = book()
COUNTS_AND_AMOUNTS = pytest.mark.parametrize(
    "family", [{}, *({"family": "tweedie", "power": power} for power in (1.05, 1.5, 1.95))]
)


def without_claims(rows, frame=BOOK):
    return frame.assign(claims=frame.claims.mask(rows, 0))


def test_the_base_is_the_fullest_level_with_claims():
    frame = without_claims(BOOK.zone == "a")
    assert statuses(fit(frame, [factor("zone")]), "zone")["b"] == "base"
    with pytest.raises(InvalidInput, match="'a' has no claims"):
        fit(frame, [factor("zone", base="a")])


@pytest.mark.parametrize("term", [factor("copy"), linear("copy")])
def test_the_later_of_two_copies_gives_way(term):
    model = fit(BOOK.assign(copy=(BOOK.zone == "b") * 1.0), [*TERMS, term])
    assert "aliased" in statuses(model, "copy").values()
    assert "copy repeats zone" in notices(model)["aliased"]
    assert_allclose(model.coefficients[:9], fit(BOOK).coefficients, atol=1e-7)
    assert model.fit.parameters == 7


def test_factors_that_differ_on_two_rows_are_both_estimated():
    frame = BOOK.assign(copy=BOOK.zone == "b", claims=BOOK.claims + (BOOK.index < 2))
    frame.loc[:1, "copy"] = ~frame["copy"][:2]
    frame = frame.astype({"copy": str})
    model = fit(frame, [factor("zone"), factor("copy")])
    assert not model.notices
    assert_allclose(
        (rates(model, frame) * frame.years).groupby(frame["copy"]).sum(), frame.groupby("copy").claims.sum()
    )


@COUNTS_AND_AMOUNTS
def test_levels_with_no_claims_in_several_terms(family):
    empty = (BOOK.zone == "d") | (BOOK.age >= 50)
    model, rest = fit(without_claims(empty), **family), fit(BOOK[~empty], **family)
    assert statuses(model, "zone")["d"] == statuses(model, "age")["50+"] == "no_claims"
    assert_allclose(rates(model, BOOK[~empty]), rates(rest, BOOK[~empty]), rtol=1e-5)
    assert (model.fit.deviance, model.fit.parameters) == (pytest.approx(rest.fit.deviance), 7)
    zone, age = relativities(model, "zone"), relativities(model, "age")
    years = BOOK.groupby("zone").years.sum()[:3]
    assert zone["d"] == pytest.approx(np.average([zone[level] for level in "abc"], weights=years))
    assert age["50+"] == age["30–49"]


def test_missing_numbers_with_no_claims_are_priced_as_typical():
    missing = BOOK.index < 30
    frame = without_claims(missing).assign(value=BOOK.value.mask(missing), age=BOOK.age.mask(missing))
    model = fit(frame, [linear("value"), bands("age", [40])])
    assert statuses(model, "value")["(missing)"] == statuses(model, "age")["(missing)"] == "no_claims"
    assert rates(model, frame)[~missing].min() < rates(model, frame)[0] < rates(model, frame)[~missing].max()


def test_a_copy_of_a_factor_with_no_claims_changes_no_price():
    frame = without_claims(BOOK.zone == "d").assign(copy=BOOK.zone)
    model = fit(frame, [*TERMS, factor("copy")])
    assert set(notices(model)) == {"aliased", "no_claims"}
    assert model.fit.parameters == 7
    assert_allclose(rates(model, frame), rates(fit(frame), frame), rtol=1e-6)


@COUNTS_AND_AMOUNTS
def test_terms_that_together_isolate_rows_leave_the_other_prices_right(family):
    # Every level has claims, yet raising B and lowering y sends the last cell alone to zero.
    cells = table(one=[*"AABA"], two=[*"xzyy"], years=[90, 40, 20, 10], claims=[9, 20, 6, 0])
    model = fit(cells.loc[cells.index.repeat(2)], [factor("one"), factor("two")], **family)
    assert_allclose(rates(model, cells), [0.1, 0.5, 0.3, 0.1], rtol=1e-6)
    assert statuses(model, "two")["y"] == "no_claims"
    assert "Held at a relativity of 1" in notices(model)["no_claims"]
    assert (model.fit.parameters, model.fit.deviance) == (4, pytest.approx(0, abs=1e-7))


@COUNTS_AND_AMOUNTS
def test_a_slope_with_claims_only_at_one_end_has_no_estimate(family):
    frame = table(value=[1, 1, 2, 3, 900], years=[1] * 5, claims=[1, 3, 0, 0, 0])
    model = fit(frame, [linear("value")], **family)
    assert model.statuses == ["estimated", "no_claims"]
    assert_allclose(rates(model, frame), 2, rtol=1e-6)


@pytest.mark.parametrize("target", ["gamma", "tweedie"])
def test_a_huge_loss_gives_each_level_its_own_mean(target):
    frame = BOOK.copy()
    frame.loc[frame.amount.idxmax(), "amount"] = 1e11
    model = fit(frame, [factor("zone")], target)
    totals = frame.groupby("zone").sum()
    assert_allclose(rates(model, totals.reset_index()), totals.amount / totals[model.spec.exposure], rtol=1e-5)


def test_a_saturated_model_fits_only_where_the_dispersion_is_fixed():
    frame = table(zone=[*"abc"], years=[1, 2, 4], claims=[3, 1, 8])
    assert_allclose(rates(fit(frame, [factor("zone")]), frame), [3, 0.5, 2])
    with pytest.raises(FitFailed, match="dispersion"):
        fit(frame, [factor("zone")], "quasi_poisson")


def test_a_claim_on_a_row_priced_near_zero_does_not_end_the_fit_early():
    frame = BOOK.copy()
    frame.loc[0, ["claims", "discount"]] = 1, 1e-20
    model = fit(frame, offsets=[{"column": "discount"}])
    expected = rates(model, frame) * frame.years
    assert_allclose(expected.groupby(frame.zone).sum(), frame.groupby("zone").claims.sum(), rtol=1e-6)


@pytest.mark.parametrize("family", [{}, {"link": "identity"}, {"family": "lognormal"}])
def test_a_band_without_claims_takes_its_neighbours_severity(family):
    frame = without_claims(BOOK.age < 25)
    model = fit(frame, [bands("age", [25, 30])], "gamma", **family)
    youngest, young, older = rates(model, table(age=[20, 27, 50]))
    assert youngest == young != older
    assert "nearest band" in notices(model)["no_claims"]


@pytest.mark.parametrize("base", [None, "a"])
def test_fixing_only_the_base_is_refused_because_it_would_hold_nothing(base):
    with pytest.raises(InvalidInput, match="would change no rate"):
        fit(BOOK, [factor("zone", base=base, fixed={"a": 1.5})])


@pytest.mark.parametrize(
    ("family", "link", "outcome"), [("poisson", "identity", 0), ("binomial", "identity", 0), ("binomial", "log", 1)]
)
def test_a_level_at_the_edge_is_priced_at_the_average_under_any_link(family, link, outcome):
    frame = BOOK.assign(claims=(BOOK.claims > 0).astype(float).mask(BOOK.zone == "d", outcome))
    model = fit(frame, [factor("zone")], family=family, link=link, exposure=None)
    others = frame[frame.zone != "d"]
    expected = [*others.groupby("zone").claims.mean(), others.claims.mean()]
    assert_allclose(rates(model, table(zone=list("abcd"))), expected, rtol=1e-6)
    assert statuses(model, "zone")["d"] == "no_claims"


def test_an_outcome_that_no_row_has_leaves_yes_as_the_event():
    lapsed = pd.Categorical(["yes", "no", "no", "no"], ["no", "pending", "yes"])
    model = fit(table(lapsed=lapsed), [], family="binomial", response="lapsed", exposure=None)
    assert_allclose(rates(model, table(lapsed=lapsed)), 0.25)

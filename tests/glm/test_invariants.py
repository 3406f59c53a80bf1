import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.glm.books import TARGETS, TERMS, book, factor, fit, linear, rates

BOOK = book()
every_family = pytest.mark.parametrize("target", TARGETS)


def assert_same_fit(one, other):
    assert_allclose(rates(one, BOOK), rates(other, BOOK), rtol=1e-6)
    assert_allclose([one.fit.deviance, one.fit.null_deviance], [other.fit.deviance, other.fit.null_deviance])


@every_family
def test_a_weight_of_two_is_a_repeated_row(target):
    repeated = BOOK.loc[BOOK.index.repeat(BOOK.prior.astype(int))]
    assert_same_fit(fit(BOOK, target=target, weights="prior"), fit(repeated, target=target))


@every_family
def test_the_order_of_rows_and_terms_does_not_matter(target):
    assert_same_fit(fit(BOOK, target=target), fit(BOOK.sample(frac=1, random_state=0), TERMS[::-1], target))


@every_family
def test_the_base_does_not_change_the_rates(target):
    rebased = [factor("zone", base="d"), TERMS[1] | {"base": "50+"}, linear("value", base=20)]
    assert_same_fit(fit(BOOK, target=target), fit(BOOK, rebased, target))


@pytest.mark.parametrize("target", ["quasi_poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_unit_of_the_response_moves_only_the_base_rate(target, scale):
    response = TARGETS[target]["response"]
    plain, scaled = fit(BOOK, target=target), fit(BOOK.assign(**{response: BOOK[response] * scale}), target=target)
    assert_allclose(rates(scaled, BOOK), rates(plain, BOOK) * scale, rtol=1e-6)
    assert_allclose(scaled.covariance, plain.covariance, atol=1e-7)


@pytest.mark.parametrize(("scale", "shift"), [(1e9, 0), (1e-9, 0), (1, 1e9)])
def test_the_unit_of_a_number_does_not_matter(scale, shift):
    moved = BOOK.assign(value=BOOK.value * scale + shift)
    assert_allclose(rates(fit(moved, [*TERMS[:2], linear("value")]), moved), rates(fit(BOOK), BOOK), rtol=1e-6)


def test_poisson_exposure_is_an_offset():
    exposure, offset = fit(BOOK), fit(BOOK, exposure=None, offsets=[{"column": "years"}])
    assert_allclose(rates(offset, BOOK), rates(exposure, BOOK) * BOOK.years, rtol=1e-6)
    assert_allclose(offset.covariance[:-1, :-1], exposure.covariance[:-1, :-1], atol=1e-8)
    assert offset.fit.null_deviance == pytest.approx(exposure.fit.null_deviance)


@every_family
@pytest.mark.parametrize("shift", [-300, 300])
def test_tiny_and_huge_offsets_move_only_the_intercept(target, shift):
    frame = BOOK.assign(shift=np.log(BOOK.discount) + shift)
    plain = fit(BOOK, target=target, offsets=[{"column": "discount"}])
    shifted = fit(frame, target=target, offsets=[{"column": "shift", "scale": "link"}])
    assert_allclose(rates(shifted, frame), rates(plain, BOOK), rtol=1e-6)
    assert shifted.fit.null_deviance == pytest.approx(plain.fit.null_deviance)

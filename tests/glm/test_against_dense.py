import pytest
from numpy.testing import assert_allclose

from tests.glm.books import fit, rates
from tests.glm.dense import nasty_book, solve


# In each of these books several terms together send some rows to zero.
@pytest.mark.parametrize("seed", [17, 28, 29, 37, 47, 62, 89, 108, 147, 181, 182, 202, 204, 206, 223])
def test_separated_books_match_a_dense_solver(seed):
    frame, spec, power = nasty_book(seed)
    means, deviance, rank = solve(frame, spec, power)
    model = fit(frame, **spec)
    assert model.fit.parameters == rank
    assert model.fit.deviance == pytest.approx(deviance, rel=1e-6, abs=1e-9 * model.fit.null_deviance)
    assert_allclose(rates(model, frame)[means > 0], means[means > 0], rtol=1e-4)
    assert "no_claims" in model.statuses

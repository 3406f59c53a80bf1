import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from tests.glm.books import TARGETS, book, fit, rates

LOG = sm.families.links.Log
FAMILIES = {
    "poisson": sm.families.Poisson(),
    "quasi_poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(LOG()),
    "tweedie": sm.families.Tweedie(LOG(), 1.5),
}


@pytest.mark.parametrize("target", TARGETS)
def test_a_fit_with_weights_and_an_offset_matches_stock_glm(target):
    frame = book()
    model = fit(frame, target=target, weights="prior", offsets=[{"column": "discount"}])
    rows = frame[frame[model.spec.exposure] > 0]
    exposure, is_fixed = rows[model.spec.exposure], target == "poisson"
    columns = [rows.zone == zone for zone in "bcd"] + [rows.age.between(30, 49), rows.age >= 50]
    x = np.column_stack([np.ones(len(rows)), *columns, (rows.value - 10) / model.terms[-1].spread])
    rate, weight = rows[model.spec.response] / exposure, exposure * rows.prior
    glm = sm.GLM(rate, x, FAMILIES[target], offset=np.log(rows.discount), var_weights=weight)
    stock = glm.fit(scale=None if is_fixed else "X2", use_t=not is_fixed, tol=1e-12, tol_criterion="params")
    ours = model.infer(slice(None), np.eye(len(model.statuses))[np.equal(model.statuses, "estimated")])
    assert_allclose(ours.estimate, stock.params, atol=1e-6)
    assert_allclose(ours.std_error, stock.bse, rtol=1e-5)
    assert_allclose(ours.p_value, stock.pvalues, atol=1e-5)
    assert_allclose(np.column_stack([ours.lower, ours.upper]), stock.conf_int(), atol=1e-5)
    assert_allclose(rates(model, rows), stock.mu, rtol=1e-6)
    assert_allclose([model.fit.deviance, model.fit.pearson], [stock.deviance, stock.pearson_chi2], rtol=1e-6)

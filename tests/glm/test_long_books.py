"""Long books are summed in chunks, threads and batches, which must agree with a dense matrix."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from app.data.dataset import Dataset
from app.glm import robust
from app.glm.at_estimates import at_estimates
from app.glm.folds import clusters_of
from app.glm.observations import observe
from app.glm.residuals import RowDiagnostics
from tests.glm.books import book, factor, fit, linear, rates, statuses, table

BOOK = book(40_000).assign(far=lambda rows: 1e9 + 1e3 * rows.years * rows.age, policy=np.arange(40_000) % 9001 * 1.0)
TERMS = [factor("zone", base="a"), linear("value"), linear("far"), {"kind": "interaction", "of": ["zone", "value"]}]


@pytest.mark.parametrize(("target", "power"), [("poisson", 1), ("tweedie", 1.5)])
def test_lines_in_the_datasets_own_columns_match_a_dense_fit(target, power, monkeypatch):
    monkeypatch.setattr(robust, "_ROWS_AT_ONCE", 7000)
    model = fit(BOOK, TERMS, target)
    rows = observe(Dataset.of(BOOK), model.spec, ("training",))
    value, far = ((BOOK[term.column] - term.base) / term.spread for term in model.terms[1:3])
    zones = [BOOK.zone == zone for zone in "bcd"]
    x = np.column_stack([np.ones(len(BOOK)), *zones, value, far, *(zone * value for zone in zones)])
    family = sm.families.Poisson() if power == 1 else sm.families.Tweedie(var_power=power)
    stock = sm.GLM(rows.rate, x, family, var_weights=rows.weight).fit(tol=1e-10, tol_criterion="params")
    assert_allclose(rates(model, BOOK), stock.mu, rtol=1e-6)
    assert model.fit.deviance == pytest.approx(stock.deviance, rel=1e-10)

    weight = rows.weight * stock.mu ** (2 - power)
    bread = np.linalg.inv(x.T * weight @ x)
    assert_allclose(RowDiagnostics(model, rows).leverage, weight * np.sum(x @ bread * x, axis=1), rtol=1e-5)
    scores = x * (weight * (rows.rate / stock.mu - 1))[:, None]
    clusters, by_policy = clusters_of(rows.data, "policy"), np.zeros((9001, x.shape[1]))
    np.add.at(by_policy, clusters, scores)
    evaluation, free = at_estimates(model, rows), np.equal(model.statuses, "estimated")
    for ours, meat in (
        (robust.robust_covariance(evaluation), scores.T @ scores),
        (
            robust.clustered_covariance(evaluation, rows.data, model.terms, clusters),
            by_policy.T @ by_policy * 9001 / 9000,
        ),
    ):
        assert_allclose(ours.diagonal()[free], (bread @ meat @ bread).diagonal(), rtol=1e-5)


@pytest.mark.parametrize("base", [7.3, 10.1, 10.101, 100])
def test_a_line_that_varies_only_in_a_level_without_claims_has_no_slope(base):
    random, is_sound = np.random.default_rng(0), np.arange(3000) < 2000
    frame = table(
        zone=np.where(is_sound, "a", "b"),
        value=np.where(is_sound, round(base, 1), random.normal(base, base, 3000)),
        years=random.uniform(0.1, 1, 3000),
        claims=random.poisson(0.3, 3000) * is_sound,
    )
    model = fit(frame, [factor("zone"), linear("value", base=base)])
    assert statuses(model, "value") == {"curve": "no_claims"}
    assert_allclose(rates(model, frame), frame.claims.sum() / frame.years[is_sound].sum())

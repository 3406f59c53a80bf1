from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.analyses.analysis import NoOptions
from app.analyses.model import deviance, lift, overdispersion
from app.analyses.model.subject import ModelOnData
from app.data.dataset import Dataset
from tests.glm.books import fit
from tests.references.stored import BOOKS, from_r

CASES = [(book, case) for book, cases in from_r("glm").items() for case in cases]
every_case = pytest.mark.parametrize(("book", "case"), CASES)


@cache
def subject_of(book, case):
    frame, (target, *power) = BOOKS[book](), case.split()
    model = fit(frame, target=target, offsets=[{"column": "discount"}], power=float(power[0]) if power else None)
    return ModelOnData(model, Dataset.of(frame))


@every_case
def test_estimates_errors_and_p_values(book, case):
    model, r = subject_of(book, case).model, from_r("glm")[book][case]
    contrasts = np.eye(len(model.statuses))[np.equal(model.statuses, "estimated")]
    contrasts[-1] /= model.terms[-1].spread
    ours, (estimate, std_error, _, p_value) = model.infer(slice(None), contrasts), np.transpose(r["coefficients"])
    assert_allclose(ours.estimate, estimate, atol=1e-6)
    assert_allclose(ours.std_error, std_error, rtol=1e-5)
    assert_allclose(ours.p_value, p_value, rtol=1e-3, atol=1e-200)
    assert model.fit.dispersion == pytest.approx(r["dispersion"], rel=1e-5)


@every_case
def test_deviance_tables_and_likelihood(book, case):
    result, r = deviance.deviance(subject_of(book, case), NoOptions()), from_r("glm")[book][case]
    for name in ("deviance", "null_deviance", "df_residual"):
        assert result.summary[name] == pytest.approx(r[name], rel=1e-9)
    for name in ("sequential", "drop_one"):
        ours = [result.tables[name].values(column) for column in ("df", "deviance_change", "p_value")]
        assert_allclose(np.transpose(ours), r[name], rtol=1e-3, atol=1e-200)
    assert result.summary["log_likelihood"] == pytest.approx(r["log_likelihood"], abs=2e-3)
    if case != "quasi_poisson":
        parameters = len(r["coefficients"]) + (case != "poisson")
        assert result.summary["aic"] == pytest.approx(2 * parameters - 2 * r["log_likelihood"], abs=4e-3)


@every_case
def test_lift_and_gini(book, case):
    result, r = lift.lift(subject_of(book, case), lift.Options()), from_r("glm")[book][case]
    assert result.summary["gini"] == pytest.approx(r["gini"], abs=1e-5)
    assert_allclose(result.tables["lift"].values("actual"), r["lift"], rtol=1e-3)


@pytest.mark.parametrize("book", BOOKS)
def test_cameron_trivedi(book):
    result = overdispersion.overdispersion(subject_of(book, "poisson"), NoOptions())
    assert result.summary["cameron_trivedi_t"] == pytest.approx(from_r("glm")[book]["poisson"]["cameron_trivedi_t"])

from functools import cache

import numpy as np
import plotly.graph_objects as go
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from app.analyses.analysis import find
from app.analyses.model.catalogue import MODEL_ANALYSES
from app.analyses.model.subject import ModelOnData
from app.data.dataset import Dataset
from app.errors import InvalidInput
from app.glm.edits import EDIT_KINDS
from app.glm.estimation import design_of
from app.glm.families import FAMILIES
from app.glm.fit import fit_model
from app.glm.quantile_residuals import LARGEST_RESIDUAL
from app.glm.residuals import RowDiagnostics
from tests.glm.books import TERMS, factor, fit, linear, table
from tests.references.stored import BOOKS, from_r

R = from_r("diagnostics")
BOOK = BOOKS["large"]()[:2000].assign(trials=lambda book: book.claims + book.prior)
SEVERITY = {"response": "amount", "exposure": "claims"}
SPECS = {
    "binomial": {"exposure": "trials"},
    "gamma": SEVERITY | {"link": "identity"},
    "tweedie": {"response": "amount", "power": 1.5},
    **dict.fromkeys(["inverse_gaussian", "lognormal", "gaussian"], SEVERITY),
}
NAMES = "actual-expected actual-expected-two-way residuals influence collinearity tweedie-power box-cox classification"


def subject_for(frame=BOOK, terms=TERMS, family="poisson", **changes):
    return ModelOnData(fit(frame, terms, family=family, **SPECS.get(family, {}) | changes), Dataset.of(frame))


@cache
def usual(family):
    return subject_for(family=family)


def run(subject, name, **options):
    analysis = find(MODEL_ANALYSES, name)
    return analysis.compute(subject, analysis.options(**options))


def after(subject, action):
    spec = EDIT_KINDS[action.edit["kind"]](**action.edit).apply(subject.model, subject.observations)
    return ModelOnData(fit_model(subject.dataset, spec), subject.dataset)


@pytest.mark.parametrize("family", R["families"])
def test_residuals_influence_and_variance_inflation_agree_with_r(family):
    subject, r = usual(family), R["families"][family]
    rows = RowDiagnostics(subject.model, subject.observations)
    ours = {kind: rows.residuals(kind) for kind in ("deviance", "pearson", "standardised")}
    for name, values in (ours | {"leverage": rows.leverage, "cooks": rows.cooks_distance()}).items():
        assert_allclose(values[:25], r[name], rtol=2e-4, err_msg=name)
    quantile = rows.residuals("quantile")[:25]
    lower, upper = np.clip([r["quantile"]["lower"], r["quantile"]["upper"]], -LARGEST_RESIDUAL, LARGEST_RESIDUAL)
    assert_allclose(quantile, np.clip(quantile, lower, upper), atol=1e-4)
    influential = run(subject, "influence", top=5).tables["influence"]
    assert influential.values("row") == r["top"]
    assert influential.values("value:zone") == list(BOOK.zone[np.array(r["top"]) - 1])
    assert_allclose(run(subject, "collinearity").tables["terms"].values("gvif"), r["gvif"], rtol=1e-5)


def test_quadratic_forms_agree_with_the_dense_design():
    terms = [*TERMS, factor("prior"), {"kind": "spline", "column": "discount", "knots": [0.8, 1, 1.25]}]
    terms += [{"kind": "interaction", "of": ["zone", each]} for each in ("value", "age")]
    design = design_of(Dataset.of(BOOK), fit(BOOK, terms).terms)
    dense = np.column_stack([design.times(column) for column in np.eye(design.width)])
    matrix = np.cov(np.random.default_rng(0).normal(size=(design.width, 99)))
    assert_allclose(design.quadratic_forms(matrix), ((dense @ matrix) * dense).sum(axis=1))


def test_binned_residuals_and_their_tests_agree_with_r():
    result = run(usual("poisson"), "residuals", kind="pearson", column="discount")
    assert_allclose(result.tables["bins"].values("mean"), R["residuals_by_discount"]["mean"], atol=1e-6)
    assert result.summary["pattern_p_value"] == pytest.approx(R["residuals_by_discount"]["p_value"], rel=1e-4)
    assert run(usual("gamma"), "residuals").summary["normality_p_value"] == pytest.approx(R["normality"], rel=1e-3)


@pytest.mark.parametrize("claims_a_year", [0.2, 3000])
def test_tweedie_quantile_residuals_are_normal_under_the_true_model_and_follow_the_seed(claims_a_year):
    random = np.random.default_rng(3)
    years = random.uniform(0.2, 1, 4000)
    book = table(years=years, amount=random.gamma(random.poisson(claims_a_year * years), 500))
    subject = subject_for(book, [], "tweedie")
    rows = RowDiagnostics(subject.model, subject.observations)
    assert stats.kstest(rows.residuals("quantile"), "norm").pvalue > 0.05
    assert run(subject, "residuals", seed=4) == run(subject, "residuals", seed=4)
    assert (rows.residuals("quantile", 4) != rows.residuals("quantile", 5)).sum() == (book.amount == 0).sum()


def test_counts_that_are_not_whole_get_pearson_residuals_and_say_so():
    result = run(subject_for(BOOK.assign(claims=BOOK.claims * 1.1)), "residuals")
    assert (result.summary["kind"], result.notices[0].code) == ("Pearson", "counts_not_whole")


def test_intervals_on_actual_over_expected_are_the_exact_ones():
    def limits(subject, column):
        levels = run(subject, "actual-expected", column=column).tables["levels"]
        return np.transpose([levels.values("ratio_lower"), levels.values("ratio_upper")])

    assert_allclose(limits(usual("poisson"), "discount"), R["poisson_limits"], rtol=1e-6)
    assert_allclose(limits(subject_for(terms=[], family="binomial"), "zone")[1], R["binomial_limits"], rtol=1e-6)
    assert_allclose(limits(subject_for(terms=[], family="gamma"), "zone")[1], R["gamma_limits"], rtol=1e-6)


def test_a_missing_column_is_found_and_its_action_closes_the_gap():
    subject = subject_for(terms=TERMS[1:])
    before = run(subject, "actual-expected", column="zone")
    closed = run(after(subject, *before.actions), "actual-expected", column="zone")
    assert before.summary["p_value"] < 1e-4
    assert_allclose(closed.tables["levels"].values("ratio"), 1, rtol=1e-6)
    assert not closed.actions


def test_two_way_cells_hold_their_totals_and_the_interaction_closes_the_gaps():
    subject = subject_for(terms=[factor("zone"), factor("prior")])
    before = run(subject, "actual-expected-two-way", column="zone", by="prior")
    closed = run(after(subject, *before.actions), "actual-expected-two-way")
    cells = {(float(row["by"]), row["level"]): row["actual"] for row in before.tables["cells"].rows}
    assert cells == BOOK.groupby(["prior", "zone"]).claims.sum().to_dict()
    assert_allclose(closed.tables["cells"].values("ratio"), 1, rtol=1e-6)
    assert not closed.actions
    with pytest.raises(InvalidInput, match="Both columns"):
        run(subject, "actual-expected-two-way", column="zone", by="zone")


def test_the_tweedie_power_agrees_with_r_and_its_action_sets_a_number():
    result = run(usual("tweedie"), "tweedie-power")
    assert_allclose([result.summary[name] for name in ("power", "lower", "upper")], R["power"], atol=3e-4)
    assert after(usual("tweedie"), *result.actions).model.spec.power == round(result.summary["power"], 3)


@pytest.mark.parametrize("family", ["gaussian", "lognormal"])
def test_box_cox_agrees_with_r(family):
    result = run(subject_for(BOOK[BOOK.claims > 0], family=family, exposure=None), "box-cox")
    assert_allclose([result.summary[name] for name in ("lambda", "lower", "upper")], R["box_cox"], atol=3e-4)
    assert max(result.tables["profile"].values("log_likelihood")) == pytest.approx(R["box_cox_peak"], abs=1e-3)


def test_classification_of_grouped_and_tied_rows_agrees_with_r():
    summary = run(subject_for(terms=TERMS[:2], family="binomial"), "classification", threshold=0.2).summary
    assert {name: summary[name] for name in R["classification"]} == pytest.approx(R["classification"])
    assert summary["f1"] == pytest.approx(stats.hmean([summary["precision"], summary["sensitivity"]]))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("terms", [[], [factor("zone"), linear("value")]], ids=["no terms", "awkward levels"])
def test_every_family_gives_a_conclusion_and_charts(family, terms):
    book = BOOK[:300].copy()
    book.loc[book.index[book.claims == 0][:3], "zone"] = "no claims"
    book.loc[book.claims.idxmax(), "zone"] = "alone"
    book.loc[:9, "value"] = np.nan
    subject = subject_for(book, terms, family)
    for analysis in (find(MODEL_ANALYSES, name) for name in NAMES.split()):
        if analysis.applies(subject):
            result = run(subject, analysis.name)
            assert result.conclusion
            assert "nan" not in result.conclusion
            assert all(go.Figure(chart.figure).data for chart in analysis.draw(result))


def test_held_out_rows_are_judged_by_default_and_test_rows_only_once_opened():
    book = BOOK.assign(part=np.resize(["training", "training", "validation", "test"], len(BOOK)))
    dataset, claims = Dataset.of(book, split="part"), book.groupby("part").claims.sum()
    model = fit_model(dataset, usual("negative_binomial").model.spec)
    for rows in (None, "training", "test"):
        levels = run(ModelOnData(model, dataset, test_is_open=True), "actual-expected", rows=rows).tables["levels"]
        assert sum(levels.values("actual")) == claims[rows or "validation"]
    with pytest.raises(InvalidInput, match="sealed"):
        run(ModelOnData(model, dataset), "actual-expected", rows="test")


def test_a_power_at_the_end_of_its_range_says_so():
    result = run(subject_for(family="tweedie", exposure="claims"), "tweedie-power")
    assert result.notices[0].code == "power_at_limit"
    assert 1.8 < result.summary["lower"] < result.summary["power"] <= result.summary["upper"] <= 1.98

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from app.analyses.analysis import NoOptions
from app.analyses.comparison.side_by_side import side_by_side
from app.analyses.model.selection import cross_validation, level_differences, robust_errors, stability
from app.analyses.model.selection.suggestions import column_suggestions, interaction_suggestions
from app.analyses.model.subject import ModelOnData
from app.data.dataset import Dataset
from app.data.roles import Roles
from app.glm import robust
from app.glm.cross_validation import cross_validate, mean_and_error, refitter
from app.glm.fit import fit_model
from app.glm.folds import deal_folds
from app.glm.screening import Screen
from app.glm.spec import ModelSpec
from app.glm.suggestions import suggest_columns, suggest_interactions
from tests.glm.books import TARGETS, TERMS, bands, factor, linear
from tests.references.stored import BOOKS, from_r

ROW = np.arange(6000.0)
BOOK = BOOKS["large"]().head(6000).drop(columns="prior").assign(year=2020 + ROW % 3, policy=ROW // 4)
FAMILIES = {
    **{name: TARGETS[name] for name in ("poisson", "gamma", "tweedie")},
    "negative_binomial": TARGETS["poisson"] | {"family": "negative_binomial", "alpha": 0.4},
    "lognormal": TARGETS["gamma"] | {"family": "lognormal"},
    "binomial": {"family": "binomial", "response": "claimed"},
}
ROLES = Roles(exposure="years", claim_count="claims", claim_amount="amount", policy_id="policy")
SAMPLE = Path(__file__).parents[2] / "sample_data"
each_family = pytest.mark.parametrize("family", FAMILIES)


def subject_of(book=BOOK, terms=TERMS, family="poisson", split=None, **changes):
    data = Dataset.of(book.assign(claimed=(book.claims > 0) * 1.0) if family == "binomial" else book, split=split)
    spec = ModelSpec.model_validate(FAMILIES[family] | {"terms": terms} | changes)
    return ModelOnData(fit_model(data, spec), data, roles=ROLES)


@cache
def case(family):
    return subject_of(family=family), from_r("selection")["families"][family]


def screen_of(subject):
    return Screen(subject.model, subject.observations)


def as_in_r(test):
    return pytest.approx((test["fall"], test["df"], test["p"]), rel=1e-4, abs=1e-12)


@each_family
def test_suggestions_match_r(family):
    subject, r = case(family)
    [column] = suggest_columns(screen_of(subject), ["discount"])
    assert (column.exact.deviance, column.exact.df, column.exact.p_value) == as_in_r(r["column"])
    assert column.screened.deviance == pytest.approx(r["column"]["rao"], rel=1e-4)
    pair = next(each for each in suggest_interactions(screen_of(subject))[0] if each.spec.of == ("zone", "age"))
    assert (pair.exact.deviance, pair.exact.df, pair.exact.p_value) == as_in_r(r["pair"])


@pytest.mark.parametrize("family", ["negative_binomial", "gamma", "binomial"])
def test_a_pair_is_screened_by_raos_statistic(family):
    [pair], _ = suggest_interactions(screen_of(subject_of(terms=TERMS[:2], family=family)))
    assert pair.screened.deviance == pytest.approx(case(family)[1]["pair_alone"]["rao"], rel=1e-4)


def test_the_sample_has_one_interaction_and_colour_is_noise():
    frame = pd.read_csv(SAMPLE / "motor_policies.csv.gz", parse_dates=["start_date", "end_date"])
    data = Dataset.of(frame.astype(dict.fromkeys(frame.select_dtypes("number"), float)))
    model = fit_model(data, ModelSpec.model_validate(json.loads((SAMPLE / "motor_frequency.json").read_text())))
    subject = ModelOnData(model, data, roles=Roles(claim_amount="claim_amount", policy_id="policy_id"))
    best, *others = interaction_suggestions(subject, NoOptions()).tables["suggestions"].rows
    assert (best["term"], best["exact"], best["recommended"]) == ("driver_age × vehicle_group", True, True)
    assert not any(row["recommended"] for row in others)
    assert column_suggestions(subject, NoOptions()).tables["suggestions"].where("term", "colour").values(
        "recommended"
    ) == [False]


def test_thin_cells_and_thousands_of_levels_do_not_win():
    random = np.random.default_rng(0)
    book = BOOK.assign(code=random.integers(0, 9000, 6000).astype(str), freak=np.where(ROW == 0, "x", "y"))
    book.loc[0, ["years", "claims"]] = 0.0001, 2
    found = suggest_columns(screen_of(subject_of(book)), ["code", "freak", "discount"])
    assert [each.spec.title for each in found if each.is_real(3)] == ["discount"] == [found[0].spec.title]
    assert found[-1].gain.df > 4000


@each_family
def test_stability_by_year_matches_r(family):
    subject, r = case(family)
    result = stability.by_period(subject, stability.PeriodOptions())
    assert tuple(result.summary[name] for name in ("deviance_change", "df", "p_value")) == as_in_r(r["by_year"])
    last, (estimate, error) = result.tables["stability"].rows[-1], r["zone_d_in_last_year"]
    assert np.log([last["effect"], last["upper"]]) == pytest.approx([estimate, estimate + 1.959964 * error], rel=1e-4)


def test_a_slice_gives_no_relativity_without_claims_at_the_level_or_its_base():
    empty = ((BOOK.year == 2020) & (BOOK.zone == "a")) | ((BOOK.year == 2021) & (BOOK.zone == "c"))
    result = stability.by_period(subject_of(BOOK.assign(claims=BOOK.claims * ~empty)), stability.PeriodOptions())
    unknown = [effect is None for effect in result.tables["stability"].values("effect")]
    assert unknown == [True] * 4 + [False, False, True, False] + [False] * 4
    assert result.summary["p_value"] < 1e-6


@each_family
def test_level_differences_and_robust_errors_match_r(family, monkeypatch):
    subject, r = case(family)
    pairs = level_differences.level_differences(subject, level_differences.Options()).tables["pairs"]
    assert pairs.where("level", "b").rows[0]["p_value"] == pytest.approx(r["b_against_c"], rel=1e-3)
    monkeypatch.setattr(robust, "_ROWS_AT_ONCE", 999)
    errors = robust_errors.robust_errors(subject, robust_errors.Options()).tables["errors"]
    for kind in ("robust", "clustered"):
        # R's intercept is at a value of 0, and ours at the term's base.
        assert errors.values(kind)[1:] == pytest.approx(r[kind][1:], rel=1e-4)


def test_only_neighbouring_bands_are_offered_for_grouping():
    subject = subject_of(terms=[bands("age", [30, 45, 55, 65])])
    alike = level_differences.level_differences(subject, level_differences.Options()).tables["alike"]
    levels = subject.model.terms[0].levels
    assert {levels.index(row["other"]) - levels.index(row["level"]) for row in alike.rows} == {1}


def test_cross_validation_matches_r():
    subject, r = case("poisson")[0], from_r("selection")
    deviances = [
        each.deviance for each in cross_validate(subject.observations, ROW.astype(int) % 5, refitter(subject.model))
    ]
    assert deviances == pytest.approx(r["folds"], rel=1e-6)
    assert mean_and_error(deviances)[1] == pytest.approx(r["fold_error"], rel=1e-5)


def test_folds_keep_policies_together_and_spread_rows_without_one():
    book = BOOK.assign(policy=BOOK.policy.where(ROW >= 1000))
    book["fold"] = deal_folds(Dataset.of(book), 5, "policy")
    assert book.groupby("policy").fold.nunique().max() == 1
    assert book[book.policy.isna()].fold.value_counts().between(150, 250).all()


def test_cross_validation_ignores_other_parts_and_counts_unrated_rows():
    book = BOOK.assign(part=np.where(ROW < 4000, "training", "validation"), zone=BOOK.zone.where(ROW >= 4, "rare"))
    changed = book.assign(claims=book.claims.where(ROW < 4000, 7))
    first, second = (
        cross_validation.cross_validation(subject_of(each, split="part"), cross_validation.Options())
        for each in (book, changed)
    )
    assert first == second
    assert [sum(first.tables["folds"].values(name)) for name in ("rows", "unrated_rows")] == [4000, 4]


def test_double_lift_matches_r():
    result = side_by_side({"A": subject_of(terms=TERMS[:1]), "B": case("poisson")[0]}, None)
    assert result.tables["double_lift_2"].values("actual") == pytest.approx(from_r("selection")["double_lift_actual"])
    assert result.tables["nested"].values("df") == [3]
    assert "B is closer" in result.conclusion


def test_the_overlay_is_on_a_common_base():
    book = BOOK.assign(value=BOOK.value.where(ROW > 300))
    models = {
        "A": [bands("value", [8, 12])],
        "B": [bands("value", [8, 12], base="<8")],
        "C": [linear("value")],
        "D": [],
    }
    table = side_by_side({name: subject_of(book, terms) for name, terms in models.items()}, None).tables["relativities"]
    assert table.values("model_1") == pytest.approx(table.values("model_2"))
    assert set(table.values("model_4")) == {1}
    [base] = table.where("model_3", 1).rows
    assert (base["model_1"], base["value"]) == (1, pytest.approx(book.value.median(), abs=0.2))
    assert table.values("level")[-1] == "(missing)"


@pytest.mark.parametrize(
    ("changes", "shown", "reason"),
    [
        ({"family": "negative_binomial"}, {"aic", "gini"}, "family"),
        ({"family": "gamma"}, set(), "response"),
        ({"fit_on": "all"}, set(), "different rows"),
    ],
)
def test_figures_that_do_not_compare_are_withheld(changes, shown, reason):
    book = BOOK.assign(part=np.where(ROW < 4000, "training", "validation"))
    result = side_by_side({"A": subject_of(book, split="part"), "B": subject_of(book, split="part", **changes)}, None)
    row = result.tables["models"].rows[1]
    assert {name for name in ("deviance", "aic", "validation_deviance", "gini") if row[name] is not None} == shown
    assert reason in result.notices[0].message
    assert not result.tables["nested"].rows


def test_models_are_judged_on_the_rows_that_all_can_rate():
    book = BOOK.assign(part=np.where(ROW < 4000, "training", "validation"), zone=BOOK.zone.where(ROW < 5500, "new"))

    def compared(book):
        subjects = {"A": subject_of(book, [], split="part"), "B": subject_of(book, [factor("zone")], split="part")}
        return side_by_side(subjects, None).tables["models"].values("validation_deviance")

    assert compared(book) == pytest.approx(compared(book.head(5500)))

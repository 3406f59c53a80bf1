import pytest

from app.analyses.model.selection.cross_validation import CROSS_VALIDATION
from app.analyses.model.selection.stepwise import STEPWISE
from app.analyses.model.subject import ModelOnData
from app.data.dataset import Dataset
from app.glm.fit import fit_model
from app.glm.spec import ModelSpec
from tests.glm.books import TARGETS, bands, book, factor, linear
from tests.references.stored import from_r

BOOK = Dataset.of(book(12_000, seed=2).head(2500).drop(columns="amount"))
MAINS = [bands("age", [30, 50]), linear("value")]
NOISE = [factor("prior"), {"kind": "interaction", "of": ["age", "prior"]}]


def run(terms, analysis=STEPWISE, family="poisson", **options):
    subject = ModelOnData(fit_model(BOOK, ModelSpec(**TARGETS[family], terms=terms)), BOOK)
    return analysis.compute(subject, analysis.options(**options))


def moves(result):
    signs = {"add": "+", "drop": "-"}
    return [f"{signs[row['move']]} {row['term'].replace(' × ', ':')}" for row in result.tables["trail"].rows[1:]]


@pytest.mark.parametrize(
    ("case", "terms", "options"),
    [
        ("forward", MAINS, {"direction": "forward"}),
        ("backward", [*MAINS, factor("zone"), *NOISE], {"direction": "backward"}),
        ("both", MAINS + NOISE, {}),
        ("bic", MAINS + NOISE, {"criterion": "bic"}),
    ],
)
def test_the_trail_is_that_of_step_in_r(case, terms, options):
    result, expected = run(terms, **options), from_r("stepwise")[case]
    assert moves(result) == expected["moves"]
    assert result.tables["trail"].values("criterion") == pytest.approx(expected["values"], abs=1e-4)


def test_a_control_stays_however_useless():
    assert moves(run([*MAINS, factor("prior")], direction="backward", criterion="bic")) == ["- prior"]
    assert moves(run([*MAINS, factor("prior", control=True)], direction="backward", criterion="bic")) == []


@pytest.mark.parametrize("options", [{"family": "quasi_poisson"}, {"criterion": "cross_validation"}])
def test_other_criteria_find_the_true_factors(options):
    assert moves(run(MAINS, direction="forward", **options))[:2] == ["+ zone", "+ discount"]


def test_the_cross_validated_criterion_is_the_held_out_deviance():
    folds = run(MAINS, CROSS_VALIDATION).tables["folds"].rows
    start = run(MAINS, direction="backward", criterion="cross_validation").tables["trail"].rows[0]
    assert start["criterion"] == pytest.approx(sum(fold["deviance"] * fold["exposure"] for fold in folds))

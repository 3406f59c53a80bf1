import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from app import memory, progress
from app.challengers.challenger import Challenger, fit_challenger
from app.challengers.features import features_of
from app.challengers.growing import TrainingRows
from app.challengers.options import KIND_NAMES, ChallengerOptions
from app.data.dataset import Dataset
from app.glm.fit import fit_model
from app.glm.observations import observe
from app.glm.spec import ModelSpec
from app.resources import SAMPLE_DATA
from app.web.server import create_app
from tests.conftest import Api

TERMS = [{"column": "area", "kind": "factor"}, {"column": "age", "kind": "linear"}]
SEGMENTS = Dataset.of(pd.DataFrame({"area": list("ABCD"), "age": 40.0, "factor": 1.0}))


def book(family="poisson", rows=6000):
    """A and C have twice the rate of B and D, which no cut in the levels' order can find. Age is noise."""
    random = np.random.default_rng(3)
    area, volume = random.choice(list("ABCD"), rows), random.integers(1, 6, rows).astype(float)
    factor = random.choice([0.5, 1.0], rows)
    rate = np.where(np.isin(area, ["A", "C"]), 0.4, 0.2) * (1 if family in ("binomial", "gaussian") else factor)
    draw = {
        "poisson": lambda: random.poisson(rate * volume),
        "gamma": lambda: random.gamma(2 * volume, rate / 2),
        "tweedie": lambda: random.gamma(random.poisson(5 * rate * volume), 0.2),
        "binomial": lambda: random.binomial(volume.astype(int), rate),
        "gaussian": lambda: random.normal(rate * volume, 0.2 * np.sqrt(volume)),
    }
    columns = {"area": area, "age": random.integers(18, 80, rows) * 1.0, "volume": volume, "factor": factor}
    parts = random.choice(["training", "validation", "test"], rows, p=[0.8, 0.1, 0.1])
    return pd.DataFrame({**columns, "y": draw[family]() * 1.0, "part": parts, "policy": np.arange(rows) // 3 * 1.0})


def glm_on(frame, family="poisson"):
    offsets = [] if family in ("binomial", "gaussian") else [{"column": "factor"}]
    power = 1.5 if family == "tweedie" else None
    spec = ModelSpec(family=family, response="y", exposure="volume", offsets=offsets, power=power, terms=TERMS)
    data = Dataset.of(frame, split="part")
    return fit_model(data, spec), data


def challenge(frame, family="poisson", **options):
    return fit_challenger(*glm_on(frame, family), ChallengerOptions(**options), [], "policy")


@pytest.mark.parametrize("kind", KIND_NAMES)
@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie", "binomial", "gaussian"])
def test_the_true_rates_are_found_and_survive_json(family, kind):
    found = challenge(book(family), family, kind=kind, depth=1, **({"trees": 20} if kind == "bagging" else {}))
    rates = found.predict(SEGMENTS).rate
    # A forest often has only the noise to choose from.
    assert rates == pytest.approx([0.4, 0.2, 0.4, 0.2], rel=0.35 if kind == "forest" else 0.12)
    assert (Challenger.model_validate_json(found.model_dump_json()).predict(SEGMENTS).rate == rates).all()


def test_pruning_keeps_the_true_split_and_leaves_are_claims_over_offset_exposure():
    frame = book()
    tree = challenge(frame, kind="tree")
    assert {node.rule for node in tree.nodes if node.is_leaf} == {"area: A, C", "area: B, D"}
    assert tree.subtrees[-1].leaves > 2
    high = frame[(frame.part == "training") & frame.area.isin(["A", "C"])]
    assert tree.predict(SEGMENTS).rate[0] == pytest.approx(high.y.sum() / (high.volume @ high.factor), rel=1e-3)


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_a_segment_without_claims_has_a_price(kind):
    frame = book(rows=2000)
    frame.loc[frame.area == "B", "y"] = 0.0
    rates = challenge(frame, kind=kind).predict(SEGMENTS).rate
    assert 0 < rates[1] < rates[3]


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_validation_and_test_rows_have_no_say(kind):
    frame = book(rows=1000)
    other = frame.assign(y=frame.y.where(frame.part == "training", 9.0))
    assert challenge(frame, kind=kind).grown == challenge(other, kind=kind).grown


def test_a_policy_is_held_out_whole():
    model, data = glm_on(book(rows=600))
    seen = observe(data, model.spec, ("training",))
    rows = TrainingRows(seen, features_of(model, seen, []), np.ones(seen.rows), model.distribution, "policy", 0)
    assert pd.Series(rows.folds()).groupby(seen.data.numbers("policy")).nunique().max() == 1


def test_out_of_bag_error_sees_through_noise():
    frame = book(rows=2000).assign(y=np.random.default_rng(0).poisson(1, 2000) * 1.0, volume=1.0, factor=1.0)
    errors = challenge(frame, kind="bagging", trees=30).errors
    assert errors[-1] > errors[0]


def test_growing_can_be_cancelled():
    def cancel(_, doing):
        if doing.startswith("Boosting"):
            raise progress.Cancelled

    token = progress.listener.set(cancel)
    with pytest.raises(progress.Cancelled):
        challenge(book(rows=600))
    progress.listener.reset(token)


@pytest.mark.parametrize("kind", ["tree", "boosting"])
def test_a_challenger_is_analysed_compared_and_outlives_its_model_and_a_restart(api, settings, dataset, model, kind):
    made = api.post("/challengers", {"model": model["id"], "kind": kind, "unused_columns": True})
    url = f"/challengers/{made['id']}"
    assert made["columns"] == ["area", "age", "value"]
    assert api.get(f"{url}/importance")["tables"]["importance"]["rows"][-1]["column"] == "value"
    by_area = api.get(f"{url}/partial-dependence", column="area")["tables"]["dependence"]["rows"]
    assert max(by_area, key=lambda row: row["rate"])["level"] == "South"
    for ids in ([model["id"], made["id"]], [made["id"], model["id"]]):
        rows = {row["id"]: row for row in api.get("/models/compare", model=ids)["tables"]["models"]["rows"]}
        assert rows[made["id"]]["gini"] == pytest.approx(api.get(f"{url}/lift")["summary"]["gini"])
        assert rows[made["id"]]["aic"] is None

    body = {
        "rows": [{"area": area, "age": age, "value": 1e4} for area, age in (("south", 20), ("X", 20), ("West", None))]
    }
    rated = api.post(f"{url}/predict", body, 200)
    assert rated["rows"][0]["rate"] > model["fit"]["response"] / model["fit"]["exposure"]
    assert rated["rows"][1:] == api.post(f"/models/{model['id']}/predict", body, 200)["rows"][1:]
    api.call("DELETE", f"/models/{model['id']}", 204)
    memory.forget(made["id"])
    with TestClient(create_app(settings), base_url="http://localhost") as client:
        assert Api(client).post(f"{url}/predict", body, 200) == rated
        assert client.get(f"{url}/growth").status_code == 200
    assert made["name"] in api.call("DELETE", f"/datasets/{dataset['id']}", 409)["detail"]
    api.call("DELETE", url, 204)
    assert api.get("/challengers") == []


def test_bad_requests_are_refused(api, dataset, model):
    for body in (
        {"model": "none"},
        {"kind": "tree", "trees": 5},
        {"depth": 0},
        {"model": api.fit(dataset, terms=[])["id"]},
    ):
        api.post("/challengers", {"model": model["id"], **body}, 422)


def test_boosted_residuals_point_at_the_samples_true_interaction(api):
    spec = ModelSpec.model_validate_json((SAMPLE_DATA / "motor_frequency.json").read_text()).model_dump(mode="json")
    model = api.post("/models", spec | {"dataset": api.post("/datasets/sample")["id"]})
    found = api.get(f"/models/{model['id']}/residual-boosting")
    assert found["summary"]["best"] == "driver_age × vehicle_group"
    better = api.post(f"/models/{model['id']}/edits", found["actions"][0]["edit"])
    assert better["fit"]["deviance"] < model["fit"]["deviance"] - 40


def test_a_control_is_held_at_its_latest_level_and_missing_numbers_are_learned():
    frame = book(rows=3000)
    frame.loc[frame.y > 1, "age"] = np.nan
    data = Dataset.of(frame)
    spec = ModelSpec(family="poisson", response="y", exposure="volume", terms=[TERMS[0] | {"control": True}, TERMS[1]])
    tree = fit_challenger(fit_model(data, spec), data, ChallengerOptions(kind="tree"), [], None)
    rates = tree.predict(Dataset.of(pd.DataFrame({"area": ["E", "D", "D"], "age": [40, 40, np.nan]}))).rate
    assert rates[0] == rates[1] < rates[2]
    assert "age is missing" in [node.rule for node in tree.nodes]


def test_a_binomial_challenger_classifies(api):
    dataset = api.upload(book("binomial", 2000).drop(columns="part"))
    glm = api.fit(dataset, family="binomial", response="y", exposure="volume", terms=TERMS)
    made = api.post("/challengers", {"model": glm["id"], "kind": "tree"})
    assert api.get(f"/challengers/{made['id']}/classification")["summary"]["auc"] == pytest.approx(0.62, abs=0.03)

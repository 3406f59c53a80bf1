import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

from app.data.preparation.components import Components
from app.data.preparation.step import Stage
from app.data.roles import Roles
from app.errors import InvalidInput
from app.segments.clustering import adjacency, centres_of, cut, k_means, tree_of
from app.segments.credibility import Residuals, credible_effects
from app.segments.zoning import require_room, zonings
from tests.references.stored import BOOKS, from_r


@pytest.mark.parametrize("linkage", ["ward", "complete", "average", "single"])
def test_trees_agree_with_r(linkage):
    expected = from_r("segments")["trees"][linkage]
    tree = tree_of(BOOKS["small"]()[["value", "years"]].to_numpy()[:40], linkage)
    assert tree[:, 2] == pytest.approx(expected["heights"])
    assert list(pd.factorize(cut(tree, 5))[0] + 1) == expected["groups"]


def test_components_agree_with_r_and_learn_from_training_rows_alone():
    expected, columns = from_r("segments"), ("age", "value", "years", "discount")
    book = BOOKS["small"]().assign(part=["training"] * 200 + ["validation"] * 100)
    book.loc[299, "age"] = np.nan
    outcome = Components(columns=columns, count=4).apply(Stage(book, Roles(), "part"), None)
    loadings = np.array(outcome.settled.rotation.loadings)
    signs = np.sign((loadings * expected["loadings"]).sum(axis=1))
    scores = outcome.stage.frame[["pc1", "pc2", "pc3", "pc4"]].to_numpy()
    assert outcome.report.tables["scree"].values("variance") == pytest.approx(expected["variances"])
    assert loadings * signs[:, None] == pytest.approx(np.array(expected["loadings"]))
    assert scores[200:205] * signs == pytest.approx(np.array(expected["scores"]))
    assert np.isnan(scores[299]).all()


def test_k_means_repeats_and_leaves_each_point_by_its_nearest_weighted_centre():
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(100, 2)), random.gamma(1, 1, 100)
    groups = k_means(points, weights, 5)
    distances = np.linalg.norm(points[:, None] - centres_of(points, weights, groups), axis=2)
    assert set(groups) == set(range(5))
    assert (distances.argmin(axis=1) == groups).all()
    assert (k_means(points, weights, 5) == groups).all()


@pytest.mark.parametrize("linkage", ["ward", "complete", "average", "single"])
def test_contiguous_zones_are_each_in_one_piece_and_rise_in_risk(linkage):
    random = np.random.default_rng(1)
    places, effect = random.uniform(size=(120, 2)), random.normal(size=120)
    touching = adjacency(places)
    for zoning in zonings(effect[:, None], effect, np.ones(120), linkage, places, None)[0]:
        members = [np.flatnonzero(zoning.zone_of_level == zone) for zone in range(zoning.count)]
        assert {connected_components(touching[each][:, each])[0] for each in members} == {1}
        assert [effect[each].mean() for each in members] == pytest.approx(sorted(zoning.effects))


def test_credibility_finds_the_true_spread_and_neighbours_sharpen_it():
    random = np.random.default_rng(2)
    places = random.uniform(size=(1500, 2))
    truth, expected = 0.3 * np.sin(6 * places[:, 0]), np.full((1500, 5), 4.0)
    residuals = Residuals(random.poisson(expected * (1 + truth[:, None])) - expected, expected)
    alone, smoothed = (credible_effects(residuals, each, None) for each in (None, places))
    assert alone.credibility.mean() == pytest.approx(20 / (20 + 1 / truth.var()), abs=0.12)
    assert np.std(smoothed.effect - truth) < np.std(alone.effect - truth) / 2


def test_a_tree_of_too_many_levels_is_refused_with_the_way_out():
    with pytest.raises(InvalidInput) as refusal:
        require_room(17_794, "average", is_contiguous=False)
    assert "K-means" in refusal.value.remedy

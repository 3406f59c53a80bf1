import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.stats.gini_bootstrap import gini_replicates
from app.stats.ranking import Ranking


def test_gini_is_the_mean_signed_difference_over_all_pairs():
    random = np.random.default_rng(0)
    score, exposure, actual = random.integers(-3, 6, 50) * 1.0, random.random(50), random.poisson(1, 50) * 1.0
    pairs = actual @ np.sign(score[:, None] - score) @ exposure / actual.sum() / exposure.sum()
    assert Ranking.by(score, exposure).gini(actual) == pytest.approx(pairs)


def test_a_pool_across_an_edge_is_shared_pro_rata():
    ranking, actual = Ranking.by(np.array([2.0, 1, 2]), np.array([1.0, 1, 2])), np.array([6.0, 1, 0])
    assert_allclose(ranking.bin_totals(actual, 2), [3, 4])
    assert_allclose(ranking.lorenz(actual, 4), np.array([0, 1, 3, 5, 7]) / 7)


def test_scores_that_differ_in_the_last_bit_are_always_tied():
    score = np.random.default_rng(0).permutation(np.geomspace(0.01, 100, 50_000))
    pools = Ranking.by(np.append(score, np.nextafter(score, np.inf)), np.ones(100_000)).pool_of_row
    assert np.array_equal(pools[:50_000], pools[50_000:])
    assert pools.max() == 49_999


def test_gini_is_zero_for_one_rate_and_undefined_without_claims():
    ranking = Ranking.by(np.ones(3), np.ones(3))
    assert ranking.gini(np.array([0.0, 0, 5])) == 0
    assert np.isnan(ranking.gini(np.zeros(3)))


def test_repeating_each_policy_makes_gini_no_more_certain():
    random = np.random.default_rng(0)
    rate = random.lognormal(0, 0.5, 5000)
    claims = random.poisson(0.3 * rate) * 1.0

    def spread(rows, policies=None):
        exposure = np.ones(len(rows))
        return gini_replicates([Ranking.by(rate[rows], exposure)], claims[rows], exposure, policies)[0].std()

    once, four_times = np.arange(5000), np.tile(np.arange(5000), 4)
    assert spread(four_times, 3 * four_times) == pytest.approx(spread(once))
    assert spread(four_times) == pytest.approx(spread(once) / 2, rel=0.15)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.stats.binning import credible_cuts, round_cuts
from app.stats.round_numbers import roundest_between

AGES = np.arange(18.0, 91)
EXPOSURE_BY_AGE = 3000 * np.exp(-(((AGES - 50) / 14) ** 2) / 2)


def by_band(values, cuts, totals):
    return np.bincount(np.searchsorted(cuts, values, side="right"), totals, minlength=len(cuts) + 1)


def frequency_cuts(values, exposure, frequency):
    claims = exposure * frequency
    return credible_cuts(values, exposure, claims, claims)


def skewed(count=5000):
    return np.unique(np.random.default_rng(1).lognormal(0, 0.6, count))


@pytest.mark.parametrize(
    ("above", "up_to", "whole", "expected"),
    [(23, 27, True, 25), (22, 23, True, 23), (0.26, 0.33, False, 0.3), (-3, 8, True, 0), (-130, -70, True, -100)],
)
def test_the_roundest_number_in_a_range(above, up_to, whole, expected):
    assert roundest_between(above, up_to, whole=whole)[0] == expected


def test_ages_are_cut_at_multiples_of_five():
    cuts = frequency_cuts(AGES, EXPOSURE_BY_AGE, 0.1)
    assert 4 <= len(cuts) + 1 <= 10
    assert all(cut % 5 == 0 for cut in cuts)


@pytest.mark.parametrize(("tail", "cut"), [(AGES < 25, 25), (AGES >= 80, 80)])
def test_a_small_tail_is_kept_apart_only_when_it_is_distinct(tail, cut):
    assert EXPOSURE_BY_AGE[tail].sum() < 0.03 * EXPOSURE_BY_AGE.sum()
    assert cut in frequency_cuts(AGES, EXPOSURE_BY_AGE, np.where(tail, 0.2, 0.1))
    assert cut not in frequency_cuts(AGES, EXPOSURE_BY_AGE, 0.1)


def test_a_tail_can_be_distinct_by_severity():
    claims = EXPOSURE_BY_AGE / 10
    assert 25 in credible_cuts(AGES, claims, claims, claims * np.where(AGES < 25, 3000, 1500))


def test_noise_seldom_makes_a_tail():
    random = np.random.default_rng(1)
    with_tail = 0
    for _ in range(40):
        claims = random.poisson(EXPOSURE_BY_AGE / 10).astype(float)
        cuts = credible_cuts(AGES, EXPOSURE_BY_AGE, claims, random.gamma(0.2 * claims, 5000))
        with_tail += cuts[0] < 30 or cuts[-1] > 70
    assert with_tail <= 2


def test_thin_data_gets_fewer_bands():
    shares = EXPOSURE_BY_AGE / EXPOSURE_BY_AGE.sum()
    bands = [len(frequency_cuts(AGES, shares, claims)) + 1 for claims in (0, 12, 60, 200, 5000)]
    assert bands[:3] == [1, 1, 2]
    assert bands[2] < bands[3] < bands[4]


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1e4, 1e15, -100])
def test_cuts_are_round_at_any_scale(scale):
    values = np.sort(skewed() * scale)
    cuts = frequency_cuts(values, np.ones(len(values)), 0.5)
    assert 4 <= len(cuts) + 1 <= 10
    assert all(float(f"{cut:.3g}") == cut for cut in cuts)


def test_a_mass_at_zero_is_its_own_band_and_the_rest_is_still_banded():
    values = np.append(0, skewed() * 1000)
    exposure = np.append(45_000, np.ones(len(values) - 1))
    cuts = frequency_cuts(values, exposure, 0.2)
    assert by_band(values, cuts, exposure)[0] == 45_000
    assert len(cuts) >= 4


def test_each_of_a_few_values_gets_a_band():
    assert frequency_cuts(np.arange(2021.0, 2026), np.full(5, 1e4), 0.1) == [2022, 2023, 2024, 2025]


@pytest.mark.parametrize("values", [[], [7.0]])
def test_one_value_or_none_has_no_cuts(values):
    values, exposure = np.array(values), np.full(len(values), 1e4)
    assert frequency_cuts(values, exposure, 0.1) == round_cuts(values, exposure, 10) == []


@pytest.mark.parametrize("bands", [4, 10, 20])
def test_chart_bands_hold_similar_exposure(bands):
    values = skewed()
    exposure = np.ones(len(values))
    held = by_band(values, round_cuts(values, exposure, bands), exposure)
    assert len(held) == pytest.approx(bands, rel=0.25)
    assert held.max() < 3 * held.min()


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.one_of(
        st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=60),
        st.lists(st.integers(-50, 10**6), min_size=1, max_size=60),
    ),
    st.integers(0, 1000),
)
def test_no_band_is_empty_or_thin(numbers, seed):
    random = np.random.default_rng(seed)
    values = np.unique(np.array(numbers, dtype=float))
    exposure = random.lognormal(4, 2, len(values)) * (random.random(len(values)) > 0.1)
    claims = random.poisson(exposure * random.gamma(2, 0.1, len(values))).astype(float)
    credible = credible_cuts(values, exposure, claims, random.gamma(claims, 900))
    assert not credible or by_band(values, credible, claims).min() >= 10
    for cuts in (credible, round_cuts(values, exposure, 10)):
        assert cuts == sorted(set(cuts))
        assert not cuts or by_band(values, cuts, exposure).min() > 0
        assert (values % 1).any() or all(cut % 1 == 0 for cut in cuts)

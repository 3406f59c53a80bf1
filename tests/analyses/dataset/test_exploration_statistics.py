import numpy as np
import pandas as pd
import pytest
from scipy import stats

from app.data.dataset import Dataset
from app.stats.association import cramers_v
from app.stats.display_levels import display_levels
from app.stats.rate_intervals import rates_by_level
from app.stats.totals import Grouping

LEVELS = 1500


def grouping(sizes):
    codes = np.repeat(np.arange(len(sizes)), sizes).astype(np.uint32)
    return Grouping(codes, np.arange(len(sizes)), list(map(str, range(len(sizes)))))


def coverage(rates, truth):
    known = np.isfinite(rates.rate)
    return ((rates.lower <= truth) & (truth <= rates.upper))[known].mean()


@pytest.mark.parametrize("rows", [20, 200, 1000])
@pytest.mark.parametrize("sigma", [0.5, 1.5])
def test_intervals_cover_the_truth_with_overdispersed_counts_and_lognormal_claims(rows, sigma):
    random, levels = np.random.default_rng(1), grouping([rows] * LEVELS)
    size, frequency = rows * LEVELS, random.uniform(0.1, 0.3, LEVELS)
    severity = random.uniform(700, 1400, LEVELS)
    exposure = random.uniform(0.05, 1, size)
    count = random.poisson(exposure * frequency[levels.codes] * random.gamma(1, 1, size))
    claims = random.lognormal(-(sigma**2) / 2, sigma, count.sum())
    amount = np.bincount(np.repeat(np.arange(size), count), claims, size) * severity[levels.codes]
    count = count.astype(float)
    found = [
        coverage(rates_by_level(levels, count, exposure, count, is_per_claim=False), frequency),
        coverage(rates_by_level(levels, amount, count, count, is_per_claim=True), severity),
        coverage(rates_by_level(levels, amount, exposure, count, is_per_claim=False), frequency * severity),
    ]
    assert min(found) > 0.935
    assert rows < 1000 or max(found) < 0.995


def test_counts_without_extra_scatter_get_the_exact_poisson_interval():
    count = np.concatenate([np.arange(100) < claims for claims in (0, 3, 40)]).astype(float)
    rates = rates_by_level(grouping([100] * 3), count, np.ones(300), count, is_per_claim=False)
    assert rates.lower * 100 == pytest.approx([0, stats.chi2.ppf(0.025, 6) / 2, stats.chi2.ppf(0.025, 80) / 2])
    assert rates.upper * 100 == pytest.approx(stats.chi2.ppf(0.975, [2, 8, 82]) / 2)


def test_cramers_v_is_scipys_and_ignores_empty_levels():
    table = np.random.default_rng(2).integers(0, 50, (4, 6))
    assert cramers_v(np.pad(table, 1) / 7) == pytest.approx(stats.contingency.association(table))


def levels_of(values, **options):
    levels = display_levels(Dataset.of(pd.DataFrame({"x": values})), "x", np.ones(len(values)), **options)
    rows = levels.total(np.ones(len(values)))
    assert rows.sum() == len(values)
    assert rows.all()
    return levels.labels


def test_any_column_becomes_a_few_levels_in_order():
    assert levels_of([*np.arange(100.0), np.nan], most=4) == ["<25", "25–49", "50–74", "75+", "(missing)"]
    assert levels_of([10.0, 2.0, 0.5]) == ["0.5", "2", "10"]
    assert levels_of([np.nan]) == ["(missing)"]
    assert levels_of(["Z10", "Z2", "Z2", "Z10", "a", "b"], most=3) == ["Z2", "Z10", "(other)"]
    assert levels_of(["(other)", "(missing)", None]) == ["(missing)", "(other)"]
    assert len(levels_of([f"P{number}" for number in range(9000)], most_text=1000)) == 21
    days = pd.date_range("2023-01-01", "2024-12-31")
    assert levels_of(days)[:2] == ["2023 Q1", "2023 Q2"]
    assert levels_of(days, most=24)[0] == "2023-01"
    assert levels_of(days, by_year=True) == ["2023", "2024"]

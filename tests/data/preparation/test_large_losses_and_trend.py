from dataclasses import replace

import numpy as np
import pytest

from app.data.preparation.large_losses import CapLargeLosses
from app.data.preparation.step import JoinedClaims
from app.data.preparation.thresholds import suggested_cap, threshold_table
from app.data.preparation.trend import TrendAndDevelop
from app.errors import InvalidInput
from tests.data.preparation.stages import run, stage_of

TOTALS = stage_of(
    {"claim_count": "n", "claim_amount": "cost"}, n=[2, 1, 0], cost=[1000, 700, 0], year=[2020, 2021, 2022]
)
JOINED = replace(TOTALS, claims={"cost": JoinedClaims(np.array([0, 0, 1]), np.array([900.0, 100, 700]))})


def test_single_claims_are_capped_exactly():
    outcome = run(CapLargeLosses(cap=500, name="capped"), JOINED)
    assert list(outcome.stage.frame.capped) == [600, 500, 0]
    assert outcome.report.summary == {"excess": 600, "loading": 600 / 1100}
    assert (outcome.stage.roles.claim_amount, outcome.stage.uncapped) == ("capped", {"capped": "cost"})


def test_a_higher_cap_replaces_the_first_claim_by_claim():
    stage = run(CapLargeLosses(cap=500, name="capped"), JOINED).stage
    stage = run(CapLargeLosses(**CapLargeLosses.suggest(stage, None) | {"cap": 800}), stage).stage
    assert list(stage.frame[stage.roles.claim_amount]) == [900, 700, 0]


def test_row_totals_are_capped_by_their_count_with_a_notice():
    outcome = run(CapLargeLosses(cap=500, name="capped"), TOTALS)
    assert list(outcome.stage.frame.capped) == [1000, 500, 0]
    assert [notice.code for notice in outcome.report.notices] == ["capped_by_row"]


def test_the_report_leaves_test_rows_sealed():
    stage = replace(JOINED, frame=JOINED.frame.assign(part=["training", "test", "validation"]), split="part")
    assert run(CapLargeLosses(cap=500), stage).report.summary["excess"] == 400


def test_thresholds_follow_the_exponential_distribution():
    table = threshold_table(-1000 * np.log((np.arange(100_000) + 0.5) / 100_000))
    assert table.values("share_of_cost") == pytest.approx(np.exp(-np.array(table.values("threshold")) / 1000), abs=1e-4)
    assert suggested_cap(table) == 7500


def test_trend_keeps_single_claims_and_whole_amounts_true():
    factors = [{"year": 2020, "factor": 1}, {"year": 2021, "factor": 2}, {"year": 2022, "factor": 3}]
    stage = run(CapLargeLosses(cap=500, name="capped"), JOINED).stage
    stage = run(TrendAndDevelop(year="year", rate=0.1, to_year=2022, factors=factors, name="level"), stage).stage
    assert list(stage.frame.level) == pytest.approx([726, 1100, 0])
    stage = run(CapLargeLosses(cap=600, name="again"), stage).stage
    assert list(stage.frame.again) == pytest.approx([721, 600, 0])
    assert list(stage.frame[stage.uncapped["again"]]) == pytest.approx([1210, 1540, 0])


def test_a_year_without_a_factor_is_refused():
    with pytest.raises(InvalidInput, match="no factor for 2021, 2022"):
        run(TrendAndDevelop(year="year", factors=[{"year": 2020, "factor": 1.1}, {"year": 2021}]), TOTALS)

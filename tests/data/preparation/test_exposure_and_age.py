import pandas as pd
import pytest

from app.data.preparation.age import Age
from app.data.preparation.exposure import Exposure
from app.errors import InvalidInput
from tests.data.preparation.stages import dates, run, stage_of, values


@pytest.mark.parametrize("end_covered", [True, False])
def test_a_full_year_is_exactly_one_from_any_day(end_covered):
    start = pd.date_range("2019-01-01", "2021-12-31")
    stage = stage_of(start=start, end=start + pd.DateOffset(years=1) - pd.Timedelta(days=int(end_covered)))
    outcome = run(Exposure(start="start", end="end"), stage)
    assert outcome.settled.end_covered is end_covered
    assert set(outcome.stage.frame.exposure) == {1}


def test_part_years_and_impossible_terms():
    stage = stage_of(
        start=dates("2023-03-13", "2021-01-01", "2021-05-05", None),
        end=dates("2023-12-13", "2022-01-31", "2021-05-01", "2021-01-01"),
    )
    outcome = run(Exposure(start="start", end="end", end_covered=True), stage)
    assert values(outcome.stage.frame.exposure) == [276 / 366, 1 + 31 / 365, None, None]
    assert "row 3" in outcome.report.notices[0].message


def test_days_and_one_for_each_row():
    stage = stage_of(days=[365, 366, 73, -1])
    assert values(run(Exposure(**Exposure.suggest(stage, None)), stage).stage.frame.exposure) == [1, 1, 0.2, None]
    assert list(run(Exposure(source="one"), stage).stage.frame.exposure) == [1] * 4


def test_a_split_by_year_shares_totals_and_copies_factors():
    stage = stage_of(
        {"claim_amount": "cost"},
        start=dates("2021-10-20", "2021-01-01", None),
        end=dates("2022-10-19", "2021-12-31", None),
        cost=[1000, 5, 7],
        written_premium=[500, 1, 1],
        no_claims_years=[4, 5, 6],
    )
    outcome = run(Exposure(start="start", end="end", by_year=True), stage)
    frame = outcome.stage.frame
    assert values(frame.exposure_calendar_year) == [2021, 2022, 2021, None]
    assert values(frame.exposure) == [0.2, 0.8, 1, None]
    assert (list(frame.cost), list(frame.written_premium)) == ([200, 800, 5, 7], [100, 400, 1, 1])
    assert list(frame.no_claims_years) == [4, 4, 5, 6]
    assert values(outcome.settled.columns_for_scoring(stage.data)["exposure"]) == [1, 1, None]


def test_an_endless_term_is_not_split():
    stage = stage_of(start=dates("2021-01-01"), end=dates("9999-12-31"))
    with pytest.raises(InvalidInput, match="from row 1"):
        run(Exposure(start="start", end="end", by_year=True), stage)


def test_age_turns_on_the_birthday():
    stage = stage_of(
        start_date=dates("2021-06-14", "2021-06-15", "2021-02-28", "2021-03-01", "1960-01-01", None),
        born=dates("1961-06-15", "1961-06-15", "2000-02-29", "2000-02-29", "1961-06-15", "1961-06-15"),
    )
    assert values(run(Age(**Age.suggest(stage, None)), stage).stage.frame.age) == [59, 60, 20, 21, None, None]
    assert list(run(Age(column="born", at_date="2024-02-29"), stage).stage.frame.age) == [62, 62, 24, 24, 62, 62]

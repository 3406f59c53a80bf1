import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.preparation.cover_matching import match_by_date
from app.data.preparation.exposure import Exposure
from app.data.preparation.filter_rows import FilterRows
from app.data.preparation.join_claims import JoinClaims
from app.data.preparation.step import Stage
from app.data.reading.files import read_file
from app.data.reading.options import ReadOptions
from app.data.role_proposal import propose_roles
from app.errors import InvalidInput
from tests.data.preparation.stages import dates, run, stage_of


def join(policies, claims, **options):
    step = JoinClaims(dataset="c", keys=[{"policy": "id", "claim": "id"}], amount="paid", **options)
    return run(step, policies, claims)


def lines(outcome):
    return {row["code"]: (row["claims"], row["amount"]) for row in outcome.report.tables["reconciliation"].rows}


def suggested_join(policies, claims, **changes):
    return run(JoinClaims(dataset="c", **JoinClaims.suggest(policies, claims) | changes), policies, claims)


@pytest.fixture(scope="module")
def sample(pytestconfig):
    def read(name):
        stage = stage_of(**read_file(pytestconfig.rootpath / f"sample_data/{name}.csv.gz", ReadOptions()).frame)
        return Stage(stage.frame, propose_roles(stage.data))

    return read("motor_policies"), read("motor_claims")


def test_the_sample_reconciles_by_date_with_the_suggested_settings(sample):
    outcome = suggested_join(*sample, peril="peril")
    frame = outcome.stage.frame
    assert frame.claim_count_joined.equals(frame.claim_count)
    assert frame.claim_amount_joined.equals(frame.claim_amount)
    assert np.allclose(frame.filter(like="claim_amount_joined_").sum(axis=1), frame.claim_amount)
    assert frame.claim_count_joined_Glass.sum() == (sample[1].frame.peril == "Glass").sum()
    assert lines(outcome)["in"] == lines(outcome)["joined"]
    assert outcome.report.notices == []


def test_claims_go_to_their_calendar_year_after_a_split(sample):
    policies, claims = sample
    by_year = run(Exposure(**Exposure.suggest(policies, None), by_year=True), policies).stage
    found = suggested_join(by_year, claims).stage.frame.groupby("exposure_years_calendar_year").claim_amount_joined
    assert np.allclose(found.sum(), claims.frame.groupby(claims.frame.loss_date.dt.year).amount.sum(), rtol=1e-12)


@pytest.mark.parametrize(
    ("ours", "theirs", "counts"),
    [
        ([7, 8, None], [" 007", "8.0", None], [1, 1, 0]),
        (["ab", "Straße", None], [" AB ", "STRASSE", None], [1, 1, 0]),
        (["007", "7", "x"], ["7", "7", "y"], [0, 2, 0]),
        ([1000, 2, 2**53], ["1E3", "2", str(2**53 + 1)], [0, 1, 0]),
    ],
)
def test_keys_match_across_types_case_and_spaces_but_never_when_missing(ours, theirs, counts):
    assert list(join(stage_of(id=ours), stage_of(id=theirs, paid=[1, 2, 4])).stage.frame.claim_count) == counts


POLICIES = stage_of(
    id=["a", "a", "b"],
    start=dates("2020-01-01", "2020-06-01", "2020-01-01"),
    end=dates("2020-12-31", "2020-06-30", None),
)
CLAIMS = stage_of(
    id=["a", "a", "a", "a", "z", "a", "b", "b", "b"],
    claim=["1", "1", "1", "2", "3", "4", "5", "6", "7"],
    loss=dates(*["2020-12-31"] * 3, "2020-06-15", "2020-01-01", "2021-01-01", *["2030-01-01"] * 3),
    paid=[100.10, 100.10, 0.25, 20, 3000, 400, 0, -5.5, None],
)
BY_DATE = {"claim_id": "claim", "loss_date": "loss", "start": "start", "end": "end"}


def test_every_claim_is_accounted_for():
    outcome = join(POLICIES, CLAIMS, **BY_DATE)
    assert lines(outcome) == {
        "in": (9, 3614.95),
        "identical": (1, 100.10),
        "repeated_id": (1, 0.25),
        "no_policy": (1, 3000),
        "outside_cover": (1, 400),
        "matched": (5, 114.85),
        "ambiguous": (1, 20),
        "nil": (1, 0),
        "no_amount": (1, 0),
        "negative": (1, -5.5),
        "netted_in_book": (None, -5.5),
        "cancelled": (0, 0),
        "joined": (2, 114.85),
    }
    net = np.array([100.35, 20, 0]) * 114.85 / 120.35
    assert list(outcome.stage.frame.claim_amount) == pytest.approx(net)
    assert list(outcome.stage.frame.claim_amount_as_booked) == [100.35, 20, -5.5]
    assert list(outcome.stage.claims["claim_amount"].amount) == pytest.approx(net[:2])


def test_a_later_filter_says_that_its_rows_bear_the_books_recoveries():
    stage = join(stage_of(id=[1, 2, 3]), stage_of(id=[1, 2, 3], paid=[600, 400, -500])).stage
    [notice] = FilterRows(conditions=[{"column": "id", "op": "<", "value": 2}]).apply(stage, None).report.notices
    assert "claim_amount is 300, against 600 as booked" in notice.message
    assert not FilterRows(conditions=[{"column": "id", "op": "<", "value": 9}]).apply(stage, None).report.notices


def test_recoveries_come_off_their_own_policy_first():
    claims = stage_of(id=[1, 1, 1, 2, 2, 3, 4], paid=[600, 200, -400, 50_000, -50_000, -100, 600])
    stage = join(stage_of(id=[1, 2, 3, 4]), claims).stage
    assert list(stage.frame.claim_count) == [2, 0, 0, 1]
    assert list(stage.frame.claim_amount) == pytest.approx([360, 0, 0, 540])
    assert list(stage.claims["claim_amount"].amount) == pytest.approx([270, 90, 540])


def test_a_missing_cause_does_not_count_against_the_limit_on_perils():
    claims = stage_of(id=[1] * 31, paid=range(1, 32), cause=[*(f"Peril {n}" for n in range(30)), None])
    assert list(join(stage_of(id=[1]), claims, peril="cause").stage.frame.claim_amount) == [496]


def test_recoveries_stay_within_their_peril():
    claims = stage_of(id=[1, 1, 2], paid=[1000, -30, 100], cause=["Injury", "Glass", "Glass"])
    stage = join(stage_of(id=[1, 2]), claims, peril="cause").stage
    assert (list(stage.frame.claim_amount_Injury), list(stage.frame.claim_amount_Glass)) == ([1000, 0], [0, 70])
    assert list(stage.claims["claim_amount_Glass"].amount) == [70]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(-5, 9)), min_size=1))
def test_by_default_every_claim_is_positive_and_together_they_cost_the_net_amount(payments):
    ids, claim, cents = np.array(payments).T
    claims, options = stage_of(id=ids, claim=claim, paid=cents / 100), {"claim_id": "claim", "identical": "keep"}
    if cents.sum() <= 0:
        claims = stage_of(id=[*ids, 4], claim=[*claim, 0], paid=[*cents / 100, 50])
    frame = join(stage_of(id=range(5)), claims, **options).stage.frame
    assert frame.claim_amount.sum() == pytest.approx(claims.frame.paid.sum(), abs=1e-6)
    assert np.sign(frame.claim_amount).equals(np.sign(frame.claim_count))


def test_recoveries_beyond_all_cost_are_refused():
    with pytest.raises(InvalidInput, match="outweigh"):
        join(stage_of(id=[1, 2]), stage_of(id=[1, 2], paid=[5, -6]))


@pytest.mark.parametrize(
    ("choices", "joined"),
    [
        ({"nil": "count"}, (4, 114.85)),
        ({"negative": "leave_out"}, (2, 120.35)),
        ({"negative": "deduct"}, (2, 114.85)),
        ({"negative": "count"}, (3, 114.85)),
        ({"identical": "keep"}, (2, 214.95)),
        ({"end_covered": False}, (1, 14.5)),
    ],
)
def test_each_choice_reconciles(choices, joined):
    outcome = join(POLICIES, CLAIMS, **BY_DATE, **choices)
    table, frame = outcome.report.tables["reconciliation"], outcome.stage.frame
    left_out = [sum(filter(None, table.values(name))) for name in ("claims_out", "amount_out")]
    assert np.subtract(lines(outcome)["in"], left_out) == pytest.approx(joined)
    assert (frame.claim_count.sum(), frame.claim_amount.sum()) == pytest.approx(joined)


def test_repeated_policy_keys_never_multiply_claims():
    outcome = join(stage_of(id=[1, 1, 1]), stage_of(id=[1, 1], paid=[5, 5]))
    assert list(outcome.stage.frame.claim_amount) == [10, 0, 0]
    assert {notice.code for notice in outcome.report.notices} == {"ambiguous_claims", "identical_claims"}


def test_claims_that_are_already_totals_keep_their_counts():
    stage = join(stage_of(id=[1, 2]), stage_of(id=[2], n=[3], paid=[90]), count="n").stage
    assert (list(stage.frame.claim_count), stage.claims) == ([0, 3], {})


def test_wrong_keys_are_refused():
    with pytest.raises(InvalidInput, match="No claim's key"):
        join(stage_of(id=[1]), stage_of(id=["x"], paid=[1]))


small = st.integers(0, 6)


@settings(derandomize=True, deadline=None)
@given(*(st.lists(st.tuples(st.integers(-1, 2), small, small), min_size=1) for _ in range(2)))
def test_matching_by_date_agrees_with_trying_every_row(terms, losses):
    (key, first, last), (claim_key, loss, _) = np.array(terms).T, np.array(losses).T
    match = match_by_date(key, first * 1.0, last * 1.0, claim_key, loss * 1.0)
    for index, (wanted, day, _) in enumerate(losses):
        covering = [row for row, (k, start, end) in enumerate(terms) if k == wanted >= 0 and start <= day <= end]
        assert match.row[index] in (covering or [-1])
        assert match.is_ambiguous[index] == (len(covering) > 1)

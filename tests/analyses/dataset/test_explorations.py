import numpy as np
import pandas as pd
import pytest
from scipy import stats

from app.analyses.dataset.catalogue import EXPLORATIONS
from app.analyses.dataset.subject import Book
from app.data.dataset import Dataset
from app.data.profile import profile
from app.data.roles import Roles
from app.errors import InvalidInput
from tests.policies import policies

ROLES = {"exposure": "exposure", "claim_count": "claim_count", "claim_amount": "claim_amount", "policy_id": "policy_id"}


def explore(frame, name, roles=ROLES, **options):
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))
    data = Dataset.of(frame, split="part" if "part" in frame else None)
    analysis = next(each for each in EXPLORATIONS if each.name == name)
    result = analysis.compute(
        Book("book", data, Roles(**roles), profile(data), frame.head), analysis.options(**options)
    )
    analysis.draw(result)
    return result


def table(result, name):
    return pd.DataFrame(result.tables[name].rows)


def test_one_way_rates_are_ratios_of_totals():
    book = policies().assign(premium=lambda rows: 400 * rows.exposure)
    found = table(explore(book, "one-way", ROLES | {"premium": "premium"}, column="area"), "levels")
    totals = book.groupby("area").sum(numeric_only=True)
    assert list(found.frequency) == pytest.approx(list(totals.claim_count / totals.exposure))
    assert list(found.severity) == pytest.approx(list(totals.claim_amount / totals.claim_count))
    assert list(found.pure_premium) == pytest.approx(list(totals.claim_amount / totals.exposure))
    assert list(found.loss_ratio) == pytest.approx(list(totals.claim_amount / totals.premium))


def test_rows_without_a_rate_stay_in_the_totals_and_are_named():
    book = policies()
    book.loc[:2, ["exposure", "claim_count"]] = [0, 2]
    result = explore(book, "one-way", column="age")
    assert table(result, "levels").claim_count.sum() == book.claim_count.sum()
    assert result.summary["frequency"] == pytest.approx(book.claim_count[3:].sum() / book.exposure.sum())
    messages = " ".join(notice.message for notice in result.notices)
    assert "3 rows where exposure is zero, negative or missing, holding 6 of claim_count" in messages
    assert "set the premium role" in messages


@pytest.mark.parametrize(
    ("name", "options"), [*((each.name, {}) for each in EXPLORATIONS), ("mix", {"column": "claim_count"})]
)
def test_the_outcomes_of_test_rows_change_nothing(name, options):
    book = policies().assign(
        part=np.resize(["test", "training", "validation"], 3000), year=np.repeat([2023, 2024], 1500)
    )
    book.loc[:5, "age"] = np.nan
    changed = book.copy()
    changed.loc[book.part == "test", ["claim_count", "claim_amount"]] = [7, -1]
    assert explore(book, name, **options) == explore(changed, name, **options)


def test_two_way_cells_and_mix_match_pandas():
    book = policies().assign(
        start=pd.date_range("2020-01-01", periods=3000, freq="8h"), fuel=np.resize(["D", "P"], 3000)
    )
    totals = book.groupby(["area", "fuel"]).sum(numeric_only=True)
    cells = table(explore(book, "two-way", down="area", across="fuel", measure="severity"), "cells")
    assert list(zip(cells.down, cells.across, strict=True)) == list(totals.index)
    assert list(cells.severity) == pytest.approx(list(totals.claim_amount / totals.claim_count))
    shares = pd.crosstab(book.area, book.start.dt.year, book.exposure, aggfunc="sum", normalize="columns")
    assert list(table(explore(book, "mix", column="area"), "mix").share) == pytest.approx(shares.to_numpy().ravel())
    with pytest.raises(InvalidInput, match="set the premium role"):
        explore(book, "two-way", measure="loss_ratio")


def test_association_weighs_by_exposure_and_names_aliases():
    book, random = policies(), np.random.default_rng(3)
    book["exposure"] = random.integers(1, 4, 3000)
    book["town"] = book.area + random.choice(list("abc"), 3000)
    book["zone"] = book.area.str[0]
    book["branch"] = book.area.where(random.random(3000) < 0.9, random.permutation(book.area))
    pairs = table(explore(book, "association"), "pairs").set_index(["first", "second"])
    weights = pd.crosstab(book.area, book.branch, book.exposure, aggfunc="sum")
    assert pairs.v["area", "branch"] == pytest.approx(stats.contingency.association(weights))
    assert list(pairs.relation["area"][["zone", "town", "branch", "age"]]) == ["alias", "nested", "near_alias", ""]
    assert pairs.finding["area", "town"] == "town is nested in area."


def test_quality_finds_each_planted_fault_and_no_other():
    book = policies()
    assert explore(book, "quality").tables["findings"].rows == []
    book.loc[:9, ["claim_count", "claim_amount"]] = 0
    book.loc[:2, "exposure"] = [-1, 0, 3]
    book.loc[3, "claim_amount"] = 50
    book.loc[4, "claim_count"] = 1
    book.loc[5, "age"] = np.nan
    book.loc[6, "area"] = "Isles"
    book["handler"] = np.where(book.claim_count > 0, "Desk", "None")
    book = pd.concat([book, book.loc[[7]], book.loc[[8]].assign(age=99)], ignore_index=True)
    found = table(explore(book, "quality"), "findings").set_index("check")
    assert found.column["leak"] == "handler"
    assert found.example_rows.drop("leak").to_dict() == {
        "negative_exposure": "1",
        "zero_exposure": "2",
        "long_exposure": "3",
        "amount_without_claim": "4",
        "claim_without_amount": "5",
        "missing": "6",
        "thin_levels": "7",
        "duplicate_row": "3001",
        "duplicate_policy": "3002",
    }


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("roles", [{}, ROLES, {"claim_amount": "claim_amount"}])
@pytest.mark.parametrize("claims", [{}, {"claim_count": 0, "claim_amount": 0}, {"claim_amount": -5}])
def test_awkward_books_give_an_answer_or_a_refusal(rows, roles, claims):
    book = policies(rows).assign(empty=np.nan, day=pd.Timestamp("2024-03-01"), **claims)
    assert explore(book, "quality", roles).conclusion
    for column in book:
        assert table(explore(book, "one-way", roles, column=column), "levels").rows.sum() == rows
        assert explore(book, "mix", roles, column=column).conclusion
    assert table(explore(book, "two-way", roles, down="empty", across="age"), "cells").rows.sum() == rows
    if rows == 1:
        with pytest.raises(InvalidInput, match="fewer than two"):
            explore(book, "association", roles)
    else:
        assert explore(book, "association", roles).conclusion


def test_pages_and_downloads(client, api):
    assert "no data to explore" in client.get("/explore").text
    id = api.upload(policies())["id"]
    assert client.get("/explore").url.path == f"/explore/{id}/one-way"
    assert "Did you mean" in client.get(f"/explore/{id}/one-way?column=aera").text
    assert "North" in api.get(f"/datasets/{id}/one-way", format="csv").text
    assert api.get(f"/datasets/{id}/two-way", 422, down="age", across="age")["field"] == "across"

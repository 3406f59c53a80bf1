import numpy as np
import pytest


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.50", "12,34,567.00", "7"], [1234.5, 1234567, 7]),
        (["1.234,50", "1.234"], [1234.5, 1234]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "CHF 3"], [1234.5, 3]),
        (["£1,200.00", "-£5", "£-6", "(£7.50)"], [1200, -5, -6, -7.5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["1.1%", "-5 %"], [0.011, -0.05]),
        (["5-", "−2", "+3", "1e-3"], [-5, -2, 3, 0.001]),
        (["1", "NA", "None", "", "#N/A", "nan"], [1, None, None, None, None, None]),
        (["0012.50", "0100.00"], [12.5, 100]),
    ],
)
def test_spellings_of_numbers(column, cells, numbers):
    assert column(*cells) == (numbers, {})


@pytest.mark.parametrize(
    "cells",
    [
        ["01067", "80331"],
        ["9007199254740993", "1"],
        ["NA", "None", "EU"],
        ["75001"] * 30 + ["2A004"],
        ["1", "2", "3"] * 10 + ["4+"],
        ["1.2.10", "1.3.11"],
    ],
)
def test_codes_stay_text(column, cells):
    assert column(*cells)[0] == cells


def test_a_dash_is_zero_only_in_accounts(column):
    assert column("(1,200.00)", "-", "5.00")[0] == [-1200, 0, 5]
    assert column("1 ", " - ", " - ")[0] == [1, 0, 0]
    ages, notices = column("35", "-", "41")
    assert ages == [35, None, 41]
    assert "row 2" in notices["unreadable_cells"]


def test_bad_cells_are_named_by_row(read):
    reading = read("id,x\n" + "a,1.5\n" * 10 + "b,#DIV/0!\nc,inf\nd,\n")
    assert reading.unreadable["x"].tolist() == [10, 11]
    assert reading.frame["x"].isna().sum() == 3
    assert "row 11 ('#DIV/0!')" in reading.notices[0].message


def test_many_bad_cells_make_text_but_not_silently(column):
    values, notices = column(*["1.5"] * 20, *["see file"] * 10)
    assert values[0] == "1.5"
    assert "row 21" in notices["read_as_text"]


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b\n0,5;7.642\n").frame["b"][0] == 7642
    assert read("a;b\n0.5;7.642\n").frame["b"][0] == 7.642


def test_ambiguous_numbers_are_pointed_out(column):
    values, notices = column("1.680", "352")
    assert values == [1680, 352]
    assert "'1.680'" in notices["ambiguous_numbers"]
    assert column("1.680", "352", decimal=".") == ([1.68, 352], {})
    assert column("1.680", separator=",") == ([1.68], {})
    assert "ambiguous_numbers" in column("1,680", separator=",")[1]


def test_one_slip_does_not_quietly_change_a_column(read):
    reading = read("a;b\n0.5;1,234\n0.5;2,345\n0.5;1,23\n")
    assert [each.code for each in reading.notices] == ["ambiguous_numbers"]


@pytest.mark.parametrize("cells", [["$5", "£5"], ["5%", "5"]])
def test_mixed_units_are_pointed_out(column, cells):
    assert "mixed_units" in column(*cells)[1]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-25", "2024/3/25", "25/03/2024", "3/25/2024", "25.03.2024", "25-Mar-24", "25MAR2024:00:00:00"),
        *("March 25, 2024", "25th March 2024", "2024-03-25T23:30:00-05:00", "3/25/2024 1:05 PM", "20240325", "45376"),
    ],
)
def test_spellings_of_dates(read, cell):
    dates = read(f"id;start_date\nA;{cell}\nB;NA\n").frame["start_date"].to_numpy()
    assert dates.dtype == "datetime64[s]"
    assert dates[0] == np.datetime64("2024-03-25")
    assert np.isnat(dates[1])


def test_numbers_are_dates_only_by_name_or_by_choice(column):
    assert column("45376", name="paid_to_date")[0] == [45376]
    assert column("45376", name="Month")[0] == ["2024-03-25"]
    assert column("45376", types={"x": "date", "absent": "text"})[0] == ["2024-03-25"]


def test_ambiguous_dates_wait_for_an_order(column, read):
    values, notices = column("01/02/2024")
    assert values == ["01/02/2024"]
    assert list(notices) == ["ambiguous_dates"]
    assert column("01/02/2024", types={"x": "date"})[0] == [None]
    assert column("01/02/2024", date_order="month_first") == (["2024-01-02"], {})
    assert read("a,b\n01/02/2024,31/01/2025\n").frame["a"][0].month == 2


def test_impossible_date_is_named(column):
    values, notices = column("2024-01-31", "2024-02-30", "2024-03-01")
    assert values == ["2024-01-31", None, "2024-03-01"]
    assert "row 2" in notices["unreadable_cells"]


def test_levels_take_their_commonest_spelling(column):
    values, notices = column("NORTH", "North ", " North", "Ko\u0308ln", "Köln", " ")
    assert values == ["North", "North", "North", "Köln", "Köln", None]
    assert "North" in notices["merged_levels"]


def test_long_columns_are_judged_on_every_row(read):
    rows = "".join(f"P{row},{row},{row},{row % 3},{row % 2},2024-01-0{row % 9 + 1}\n" for row in range(45_000))
    reading = read(f"id,code,amount,n,zone,day\n{rows}p0,007,oops,0.5,01,2025-01-01\n")
    assert reading.frame["id"].dtype == "str"
    assert reading.frame.iloc[-1][["id", "code", "n", "zone"]].tolist() == ["P0", "007", 0.5, "01"]
    assert reading.frame["day"].iloc[-1].year == 2025
    assert reading.unreadable["amount"].tolist() == [45_000]

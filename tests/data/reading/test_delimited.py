import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.settings import Limits

HEADER = "policy,region,exposure,amount\n"
ROWS = "A,North,0.5,1200.5\nB,South,0.25,80\nC,North,1,19.5\n"
CLEAN = HEADER + ROWS

SAME_TABLE = {
    "tabs": (CLEAN.replace(",", "\t"), None),
    "bars": (CLEAN.replace(",", "|"), None),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), None),
    "sep line": ("sep=^\n" + CLEAN.replace(",", "^"), None),
    "windows line ends": (CLEAN.replace("\n", "\r\n"), None),
    "old mac line ends": (CLEAN.replace("\n", "\r"), None),
    "byte-order mark": ("\ufeff" + CLEAN, None),
    "utf-16": (CLEAN.encode("utf-16"), None),
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "empty rows": ("\n" + HEADER + ",,,\n  \n" + ROWS + "\n,,\n", None),
    "separator after rows": (HEADER + ROWS.replace("\n", ",\n"), None),
    "separator after header": (HEADER.replace("\n", ",\n") + ROWS, None),
    "spaces before quotes": (CLEAN.replace(",North", ', "North"'), None),
    "titles": ("Motor book, 2024\nDraft\n\n" + CLEAN, "title_rows"),
    "padded titles": ("Motor book,,,\nRun by,Pricing,March,\n,,,\n" + CLEAN, "title_rows"),
    "units": (HEADER + ",,years,EUR\n" + ROWS, "units_row"),
    "total": (CLEAN + "Total,,1.75,1300\n", "total_row"),
    "total without gaps": (CLEAN + "Total,All,1.75,1300\n", "total_row"),
    "total without label": (CLEAN + ",,1.75,1300\n", "total_row"),
    "footnote": (CLEAN + "\n(3 rows affected)\n", "footnote"),
    "padded footnote": (CLEAN + "Source: policy system,,,\n", "footnote"),
    "repeated header": (CLEAN.replace("B,", HEADER + "B,"), "repeated_header"),
}


@pytest.mark.parametrize(("content", "notice"), SAME_TABLE.values(), ids=SAME_TABLE)
def test_reads_as_the_clean_file(read, content, notice):
    reading = read(content)
    assert reading.frame.to_dict("list") == {
        "policy": ["A", "B", "C"],
        "region": ["North", "South", "North"],
        "exposure": [0.5, 0.25, 1],
        "amount": [1200.5, 80, 19.5],
    }
    assert [each.code for each in reading.notices] == ([notice] if notice else [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("level", ["€5", "£ band", "Côte d’Azur"])
def test_first_accent_far_down_the_file(read, encoding, level):
    content = "region,n\n" + "North,1\n" * 10_000 + f"{level},2\n"
    assert read(content.encode(encoding)).frame["region"].iloc[-1] == level


def test_named_encoding(read, refused):
    content = "town,n\nŁódź,1\n".encode("cp1250")
    assert read(content, encoding="cp1250").frame["town"][0] == "Łódź"
    assert "Line 2" in refused(content, encoding="utf-8")


def test_total_row_can_be_kept(read):
    assert len(read(CLEAN + "Total,,1.75,1300\n", keep_total_row=True).frame) == 4


def test_subtotals_are_left_out(read):
    reading = read(CLEAN + "Total,,1.75,1300\n" + ROWS + "Total,,1.75,1300\n")
    assert reading.frame["amount"].sum() == 2600


@pytest.mark.parametrize("rows", ["Total,10\nPartial,20\nTotal,30\n", "Fire,10\nTheft,20\nTotal loss,700\n"])
def test_a_cover_named_total_is_data(read, rows):
    assert len(read("cover,amount\n" + rows).frame) == 3


def test_blank_and_repeated_names(read):
    assert list(read("a,,a,a_2,b\n1,2,3,4,5\n").frame) == ["a", "column_2", "a_3", "a_2", "b"]


def test_line_breaks_in_names_and_cells(read):
    assert read('"sum\ninsured",note\n1,x\n2,y\n').frame["sum insured"].tolist() == [1, 2]
    assert read('n,note\n1,"two\nlines"\n').frame["note"][0] == "two\nlines"


def test_file_without_a_header_loses_no_row(read):
    reading = read(ROWS)
    assert reading.frame["column_4"].sum() == 1300
    assert [each.code for each in reading.notices] == ["no_header"]


def test_years_can_name_columns(read):
    assert list(read("region,2023,2024\nNorth,1,2\n").frame) == ["region", "2023", "2024"]


def test_one_column_of_decimal_commas(read):
    assert read("amount\n1,5\n2,25\n").frame.to_dict("list") == {"amount": [1.5, 2.25]}


@pytest.mark.parametrize(
    "broken",
    ["D,East,1,1,234.5", "D,East,1", "D,East,1,5,", 'D,"East,1,5', 'D,East,1,"5', 'D,"East,1,5\nE,West",1,5', "a note"],
)
@pytest.mark.parametrize("rows_above", [0, 1, 100])
def test_broken_line_is_refused_by_number(refused, broken, rows_above):
    content = HEADER + ROWS * rows_above + f"\n{broken}\n" + ROWS * 2
    assert f"Line {3 * rows_above + 3} " in refused(content)


@pytest.mark.parametrize("last", ["D,Ea", 'D,East,1,"5', 'D,East,1,"5\n'])
def test_file_cut_short(refused, last):
    assert "Line 5 " in refused(CLEAN + last)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (",,\n,,\n", "empty"),
        (HEADER, "no rows"),
        (HEADER.strip(), "no rows"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n", "image"),
        (bytes(range(128)) * 9, "not text"),
        ("<!DOCTYPE html>\n<p>a,b</p>", "web page"),
        ('[{"a": 1},\n{"a": 2}]', "JSON"),
        ("Here is the file you asked for.\nIt is late, and I am sorry.\nWith all best wishes\n", "not a table"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_not_a_table(refused, content, cause):
    assert cause in refused(content)


def test_limits(read, refused):
    assert len(read(CLEAN, Limits(max_rows=3, max_columns=4, max_file_bytes=len(CLEAN))).frame) == 3
    assert "2 rows" in refused(CLEAN, Limits(max_rows=2))
    assert "2 rows" in refused(CLEAN + ROWS * 1000 + "broken", Limits(max_rows=2))
    assert "3 columns" in refused(CLEAN, Limits(max_columns=3))
    assert "decompression" in refused(gzip.compress(b"1,2\n" * 2_000_000), Limits(max_file_bytes=3_000_000))


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.text('ab,;"é ', max_size=5), st.floats(-1e15, 1e15), st.integers(-999, 999)),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t|"),
)
def test_what_is_written_is_read(read, rows, separator):
    rows = [(f"x{text}x", number, whole) for text, number, whole in rows]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("text", "number", "whole"), *rows])
    assert list(read(file.getvalue()).frame.itertuples(index=False, name=None)) == rows

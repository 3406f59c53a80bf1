"""Long columns take shortcuts, which must agree with pandas, and with the same cells in a short file."""

import numpy as np
import pandas as pd
import pytest

from app.data.columns import code_column
from app.data.dataset import Dataset
from app.data.profile import profile
from app.store.dataset_files import DatasetFolder

ROWS = 70_000
AWKWARD = {
    "gaps": ["1", "", "2", "NA", "3"],
    "zeros": ["-0", "0", "-0,0", "1", "0,0"],
    "empty": [""] * 5,
    "words": ["NA", "null", "", "N/A", "None"],
    "codes": ["007", "010", "100", "", "12"],
    "commas": ["1,5", "2,25", "", "1.234,5", "(3,00)"],
    "shares": ["5%", "1,1%", "", "100 %", "0%"],
    "spellings": ["é", "e\u0301", "É ", "ß", ""],
    "either_order": ["01/02/2024", "03/04/2024", "", "05/05/2024", "01/02/2024"],
    "far_days": ["2024-01-31", "9999-12-31", "", "1899-01-01", "2024-01-31 10:00"],
    "start_date": ["20240131", "20231201", "", "20240229", "20240131"],
}


def awkward_file(rows):
    """With a total, whose cells must not linger among the levels."""
    book = pd.DataFrame({name: np.resize(cells, rows) for name, cells in AWKWARD.items()})
    return book.to_csv(sep=";", index_label="id") + f"Total;{rows // 5 * 6};;;all;;;;;;;\n"


def stored(dataset, path):
    (folder := DatasetFolder(path)).path.mkdir()
    folder.write_table(pd.DataFrame({name: dataset.compact(name) for name in dataset.types}))
    return Dataset(dataset.types, dataset.rows, lambda name: folder.read_column(list(dataset.types).index(name)))


@pytest.mark.parametrize("types", [{}, dict.fromkeys(AWKWARD, "date")])
def test_a_long_file_is_read_and_stored_as_its_first_rows_are(read, tmp_path, types):
    short, long = (read(awkward_file(rows), types=types) for rows in (100, 20_000))
    assert [notice.code for notice in long.notices] == [notice.code for notice in short.notices]
    assert long.compact["far_days"].dtype == "category"
    expected = short.frame.iloc[np.arange(20_000) % 100].reset_index(drop=True)[list(AWKWARD)]
    reopened = stored(Dataset.of(long.compact), tmp_path / "uploaded")
    pd.testing.assert_frame_equal(reopened.frame(AWKWARD), expected)
    assert "all" not in reopened.coded("words").labels()
    some = np.arange(20_000) % 5 > 1
    prepared = stored(Dataset.of(reopened.where(some).frame(AWKWARD)), tmp_path / "prepared")
    pd.testing.assert_frame_equal(prepared.frame(), expected[some].reset_index(drop=True))


@pytest.mark.parametrize("first_gap", [0, 1])
def test_numbers_on_every_other_row_are_numbers(read, first_gap):
    book = pd.DataFrame({"share": np.random.default_rng(0).random(45_000).round(7)})
    book.loc[first_gap::2, "share"] = np.nan
    assert read(book.to_csv(index_label="id")).frame["share"].equals(book["share"])


def test_shortcuts_agree_with_pandas(read):
    random = np.random.default_rng(0)
    book = pd.DataFrame(
        {
            "policy": [f"P{number}" for number in random.integers(0, 10**6, ROWS) ** 2],
            "start": (np.datetime64("1969-01-01") + 3 * random.integers(0, 900, ROWS)).astype("datetime64[s]"),
            "age": random.integers(-5, 400, ROWS) * 2.0,
            "late_half": np.append(random.integers(0, 9, ROWS - 1), 0.5),
            "gap": np.append(random.integers(0, 9, ROWS - 1), np.nan),
            "premium": random.lognormal(4, 0.5, ROWS).round(2),
            "zone": random.choice(["a", "é", None], ROWS),
        }
    )
    frame = read(book.to_csv(index=False)).frame
    for name, found in zip(book, profile(Dataset.of(frame)), strict=True):
        codes, values = book[name].factorize(sort=True)
        coded = code_column(frame[name])
        assert coded.values.tolist() == values.tolist()
        assert np.array_equal(coded.codes, np.where(codes < 0, len(values), codes))
        assert found.distinct == len(values)


def test_a_late_bad_byte_is_refused_by_its_line(refused):
    assert "Line 1003" in refused("a,b\né,1\n".encode() + b"x,1\n" * 1000 + b"\xe9,2\n", encoding="utf-8")


@pytest.mark.parametrize("last", ["Total,,1", "Alfa Romeo,,"])
def test_the_last_row_is_judged_against_all_the_others(read, last):
    rows = ["make,excess,claims", *["Ford,100,1"] * 2000, "Land Rover,,1", last]
    assert len(read("\n".join(rows)).frame) == 2002

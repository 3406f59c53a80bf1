import io
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest

from app.settings import Limits

FILES = Path(__file__).with_name("files")
CSV = "code,premium,start\n007,1.234,2024-01-31\n012,300,2023-12-01\n"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def values(column):
    return [str(value)[:10] if known else None for value, known in zip(column, column.notna(), strict=True)]


REPORT = [
    [],
    [None, "Motor book"],
    [None, "code", "premium", "start"],
    [None, "007", 1.234, date(2024, 1, 31)],
    [],
    [None, "012", 300, datetime(2023, 12, 1, 23, 59)],
    [None, "Total", 301.234],
]


def test_a_report_gives_the_clean_files_result(read):
    reading = read(workbook(Cover=[["Prepared for pricing"]], Data=REPORT))
    assert reading.frame.equals(read(CSV).frame)
    assert (reading.assumed.sheet, reading.assumed.header_line, reading.sheets) == ("Data", 3, ["Cover", "Data"])
    assert [notice.code for notice in reading.notices] == ["other_sheets", "title_rows", "total_row"]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbooks(read, suffix):
    assert read((FILES / f"policies.{suffix}").read_bytes()).frame.equals(read(CSV).frame)


def test_typed_commas_leave_true_numbers_alone(read):
    cells = [1.234, "1.234,50", "2,5", 7, 0.5, "#DIV/0!", "#N/A"]
    reading = read(workbook(Data=[["policy", "amount"], *([f"P{row}", cell] for row, cell in enumerate(cells))]))
    assert values(reading.frame["amount"]) == ["1.234", "1234.5", "2.5", "7.0", "0.5", None, None]
    assert reading.unreadable["amount"].tolist() == [5]


def test_numbers_among_levels_keep_their_spelling(read):
    rows = [["engine", "cost"], [1.6, "1,5"], ["Electric", "2,5"], ["Hybrid", 3]]
    assert read(workbook(Data=rows)).frame["engine"].tolist() == ["1.6", "Electric", "Hybrid"]


def test_workbooks_that_are_refused(refused):
    book = workbook(Data=REPORT)
    assert "Choose from: Data" in refused(book, sheet="Claims")
    assert "damaged" in refused(book[:-200])
    assert "bytes after decompression" in refused(book, Limits(max_file_bytes=len(book) + 1))
    stray = openpyxl.Workbook()
    stray.active["A1"] = stray.active["XFD1048576"] = 1
    stray.save(file := io.BytesIO())
    assert "stray cell" in refused(file.getvalue())


def test_zip(read, refused):
    clean = read(CSV).frame
    assert read(zipped({"a/book.csv": CSV, "__MACOSX/a/._book.csv": "x", "README.txt": "x"})).frame.equals(clean)
    both = zipped({"claims.csv": "a,b\n1,2\n", "book.xlsx": workbook(Data=REPORT)})
    assert "claims.csv, book.xlsx" in refused(both)
    assert read(both, member="book.xlsx").frame.equals(clean)
    assert "limit" in refused(zipped({"book.csv": CSV * 1000}), Limits(max_file_bytes=10_000))
    assert "within an archive" in refused(zipped({"inner.zip": both}))


def test_sas_dates_count_from_1960(read, refused):
    content = (FILES / "policies.sas7bdat").read_bytes()
    assert {name: values(column) for name, column in read(content).frame.items()} == {
        "code": ["007", "012", None],
        "zone": ["Zürich", "NA", "Bern"],
        "premium": ["1.234", None, "300.0"],
        "cover": ["2024-01-31", "1959-12-31", None],
        "logged": ["2024-01-31", "1959-12-31", None],
        "compact": ["2024-01-31", "1960-01-01", None],
        "start_date": ["2024-01-31", "2024-02-01", None],
    }
    assert "cannot be read" in refused(content[:-500])
    assert "limit" in refused(content, Limits(max_rows=2))


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD])
def test_every_packing_is_read_and_its_damage_refused(read, refused, method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("a.csv", "a,b\n" + "".join(f"{row},{row**2}\n" for row in range(300)))
    packed = file.getvalue()
    assert read(packed).frame.b.iloc[-1] == 299**2
    assert "damaged" in refused(packed[:36] + bytes(100) + packed[136:])

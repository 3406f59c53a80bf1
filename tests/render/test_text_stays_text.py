import csv
import io

import openpyxl
from rich.console import Console

from app.render.csv_file import table_as_csv
from app.render.excel import tables_as_workbook
from app.render.terminal import print_result
from app.result import heading, result_of, table_of_columns

TEXTS = ["=1+1", "{=SUM(A1)}", "@home", "+a", "-b", "http://example.invalid", "-5", 'a "b", c']
TABLE = table_of_columns(
    "a/b: [c]", {heading("=name", "=label", "text"): TEXTS, heading("n", "N"): [-1.5] * len(TEXTS)}
)


def test_csv_disarms_formulas_and_leaves_numbers():
    header, *rows = csv.reader(io.StringIO(table_as_csv(TABLE).decode("utf-8-sig")))
    assert header == ["'=name", "n"]
    assert [text for text, _ in rows] == ["'=1+1", "{=SUM(A1)}", "'@home", "'+a", "'-b", *TEXTS[5:]]
    assert {number for _, number in rows} == {"-1.5"}


def test_excel_cells_are_strings():
    workbook = openpyxl.load_workbook(io.BytesIO(tables_as_workbook([TABLE, TABLE])))
    cells = workbook.worksheets[1]["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (t, "s", None) for t in ["=label", *TEXTS]
    ]


def test_a_terminal_gets_neither_markup_nor_escape_codes():
    output = io.StringIO()
    print_result(Console(file=output), "Title", result_of("[bold]x[/bold] \x1b[2J", {}))
    assert "[bold]x[/bold]" in output.getvalue()
    assert "\x1b" not in output.getvalue()

"""What is wrong with a dataset, where, and what to do about it."""

from typing import Any

import numpy as np
import pandas as pd

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.dataset.quality_checks import Finding, findings_of
from app.analyses.dataset.subject import Book
from app.data.columns import label_of
from app.data.roles import role_in_words
from app.errors import counted
from app.result import Notice, Result, Table, heading, result_of, table_of_rows

_EXAMPLES = 5


def quality(book: Book, _: NoOptions) -> Result:
    """Missing values, impossible exposures, claims and amounts that disagree, duplicates, thin levels and leaks."""
    findings = findings_of(book)
    columns = [
        heading("finding", "No.", "count"),
        heading("check", "Check", "text", shown=False),
        heading("weight", "Priority", "status"),
        heading("column", "Column", "text"),
        heading("what", "Finding", "text"),
        heading("rows", "Rows", "count"),
        heading("share", "Share", "percent"),
        heading("example_rows", "Example rows", "text"),
        heading("advice", "What to do", "text"),
    ]
    rows = [
        vars(each)
        | {
            "finding": number,
            "rows": len(each.rows),
            "share": len(each.rows) / each.data.rows,
            "example_rows": ", ".join(map(str, each.data.row_numbers(each.rows[:_EXAMPLES]))),
        }
        for number, each in enumerate(findings, 1)
    ]
    serious = [each for each in findings if each.weight == "serious"]
    conclusion = "The checks found nothing wrong."
    if serious:
        first = serious[0]
        conclusion = (
            f"{counted(len(serious), 'serious finding')} to settle before modelling. First, on "
            f"{counted(len(first.rows), 'row')}{f' of {first.column}' if first.column else ''}: {first.what}"
        )
    elif findings:
        conclusion = (
            f"Nothing stands in the way of a model, with {counted(len(findings), 'lesser finding')} to look at."
        )
    notices = []
    roles = ("exposure", "claim_count", "claim_amount", "policy_id")
    if lacking := [role_in_words(role) for role in roles if not getattr(book.roles, role)]:
        message = f"Some checks did not run. Set these roles on the dataset's Overview: {', '.join(lacking)}."
        notices.append(Notice(code="role_needed", message=message))
    if sealed := book.dataset.rows - book.unsealed.rows:
        message = f"The checks of claims, leaks and thin levels leave out {counted(sealed, 'sealed test row')}."
        notices.append(Notice(code="test_rows", message=message))
    tables = {"findings": table_of_rows("Findings", columns, rows), "examples": _examples(book, findings)}
    return result_of(conclusion, {heading("serious", "Serious", "count", shown=False): len(serious)}, tables, notices)


def _examples(book: Book, findings: list[Finding]) -> Table:
    roles, split = book.roles.assigned(), book.dataset.split
    rows: list[dict[str, Any]] = []
    for number, finding in enumerate(findings, 1):
        data = finding.data.subset(finding.rows[:_EXAMPLES])
        shown = roles | ({"value": finding.column} if finding.column else {})
        whole = book.dataset.subset(data.row_numbers(np.arange(data.rows)) - 1)
        values = {key: whole.series(column).tolist() for key, column in shown.items()}
        is_sealed = whole.series(split).eq("test").tolist() if split else [False] * data.rows
        for index, row in enumerate(data.row_numbers(np.arange(data.rows))):
            cells = {} if is_sealed[index] else {key: each[index] for key, each in values.items()}
            texts = {key: None if pd.isna(value) else label_of(value) for key, value in cells.items()}
            rows.append({"finding": number, "row": row, "column": finding.column, **texts})
    columns = [
        heading("finding", "Finding", "count"),
        heading("row", "Row", "count"),
        heading("column", "Column", "text"),
        heading("value", "Value", "text"),
        *(heading(role, column, "text") for role, column in roles.items()),
    ]
    note = "Rows count from 1, below the headings." + " A test row's values are not shown." * bool(split)
    return table_of_rows("Example rows", columns, rows, note).folded()


QUALITY = Analysis("quality", "Data quality", NoOptions, quality)

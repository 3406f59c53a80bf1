"""Replies that the browser saves as a file."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from urllib.parse import quote

import pandas as pd
from fastapi import Response, UploadFile
from fastapi.responses import StreamingResponse

from app.errors import InvalidInput, unknown_name
from app.render import csv_file, excel
from app.result import Result

Format = Literal["json", "csv", "xlsx"]


def attachment(name: str) -> dict[str, str]:
    safe = re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", name)
    return {"Content-Disposition": f"attachment; filename*=utf-8''{quote(safe, safe='')}"}


def result_as_file(result: Result, name: str, format: Format, table: str | None) -> Response:
    """One table as CSV, the first unless named; or as Excel, all unless named."""
    if not result.tables:
        raise InvalidInput("This result has no tables.", "Ask for JSON.", field="format")
    if table is not None and table not in result.tables:
        raise unknown_name("table", table, result.tables, "table")
    tables = list(result.tables.values()) if table is None else [result.tables[table]]
    headers = attachment(f"{name}{f' - {tables[0].title}' if table else ''}.{format}")
    if format == "csv":
        return Response(csv_file.table_as_csv(tables[0]), media_type=csv_file.MEDIA_TYPE, headers=headers)
    return Response(excel.tables_as_workbook(tables), media_type=excel.MEDIA_TYPE, headers=headers)


def frame_as_file(frame: pd.DataFrame, name: str) -> Response:
    """CSV, written as it is sent."""
    rows = csv_file.frame_as_csv(frame)
    return StreamingResponse(rows, media_type=csv_file.MEDIA_TYPE, headers=attachment(f"{name}.csv"))


@contextmanager
def on_disk(upload: UploadFile) -> Iterator[Path]:
    """An upload that is used once and not kept."""
    with TemporaryDirectory(prefix="ratecraft-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as target:
            shutil.copyfileobj(upload.file, target, 1 << 20)
        yield path

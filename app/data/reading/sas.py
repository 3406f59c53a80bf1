"""A SAS data set as a grid."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pyreadstat

from app.data.columns import Floats
from app.data.reading.grid import Grid
from app.data.reading.options import ReadOptions
from app.data.reading.refusals import Mendable, check_size
from app.data.reading.settling import dates_in_numbers
from app.result import Notice
from app.settings import Limits

# The library knows only some formats, and a date left as a number would be taken for Excel's, sixty years out.
_IN_SECONDS = re.compile(r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]|NLDATM|EURDFDT|(?:[BE]|IS)8601(?:D[NTXZ]|LX)")
_IN_DAYS = re.compile(
    r"DATE|DDMMYY|MMDDYY|YYMM|MMYY|MONYY|YYMON|YYQ|YYWEEK|WEEKDAT|WORDDAT|JULIAN|NLDATE|EURDF|(?:[BE]|IS)8601DA"
    r"|(?:YEAR|MONTH|MONNAME|QTR|DAY|WEEKDAY|DOWNAME)\d*$"
)
_EPOCH = np.datetime64("1960-01-01")
_YEAR_1, _YEAR_10000 = -715_509, 2_936_550


def sas_grid(path: Path, options: ReadOptions, limits: Limits) -> Grid:
    _, about = _read(path, options, metadataonly=True)
    rows = about.number_rows or 0
    size = rows * sum(about.variable_storage_width.values())
    check_size(limits, size=size, rows=rows, columns=about.number_columns)
    frame, about = _read(path, options)
    columns, notices = [], []
    for name, values in frame.items():
        if about.readstat_variable_types[name] == "string":
            columns.append(pa.chunked_array([pa.array(values, pa.large_string())]))
            continue
        numbers, forced = values.to_numpy(np.float64), options.types.get(name)
        days = None if forced == "number" else _formatted_days(numbers, about.original_variable_types[name] or "")
        unmarked = forced == "date" or (days is None and forced is None and dates_in_numbers(name, numbers))
        if days is None and unmarked and not (numbers > _YEAR_10000).any():
            days = numbers
            message = f"'{name}' is read as SAS dates, in days from 1960. If it holds numbers, change its type."
            notices.append(Notice(code="numbers_as_dates", message=message))
        columns.append(pa.chunked_array([pa.array(numbers, from_pandas=True) if days is None else _as_dates(days)]))
    return Grid(list(frame.columns), columns, options, notices)


def _read(path: Path, options: ReadOptions, *, metadataonly: bool = False) -> tuple[Any, Any]:
    try:
        return pyreadstat.read_sas7bdat(
            path, metadataonly=metadataonly, encoding=options.encoding, disable_datetime_conversion=True
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise Mendable(
            f"The SAS data set cannot be read: {str(error).rstrip('.')}.", "Save it again, or name its encoding."
        ) from error


def _formatted_days(numbers: Floats, sas_format: str) -> Floats | None:
    if _IN_SECONDS.match(sas_format.upper()):
        return numbers / 86400
    return numbers if _IN_DAYS.match(sas_format.upper()) else None


def _as_dates(days: Floats) -> pa.Array:
    known = (days >= _YEAR_1) & (days < _YEAR_10000)
    return pa.array(_EPOCH + np.floor(np.where(known, days, 0)).astype("timedelta64[D]"), mask=~known)

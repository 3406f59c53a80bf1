"""Rating rows that were sent as JSON, or a whole file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from app.data.columns import ColumnType, Floats, level_key
from app.data.dataset import Dataset
from app.data.reading.files import read_file
from app.data.reading.options import ReadOptions
from app.data.reading.reading import Reading
from app.data.reading.rows import read_rows
from app.errors import InvalidInput, unknown_name
from app.glm.fitted import FittedModel
from app.glm.predict import predict
from app.result import Cell, Notice
from app.services.naming import unused_name
from app.settings import Limits
from app.stats.prediction import Prediction, Remark


@dataclass(frozen=True)
class Rater:
    """Anything that gives rates: a model or a plan."""

    types: Mapping[str, ColumnType]
    needed: Sequence[str]
    exposure: str | None
    predict: Callable[[Dataset], Prediction]


def rater_of(model: FittedModel) -> Rater:
    return Rater(model.column_types, model.needed_columns, model.spec.exposure, lambda data: predict(model, data))


def score_rows(rater: Rater, rows: Sequence[Mapping[str, Cell]]) -> list[dict[str, Cell]]:
    if not rows:
        return []
    # An absent key is far more often a misspelling than a missing value, and must not be priced as one.
    absent = [
        Remark(np.flatnonzero([name not in row for row in rows]), f"The row has no '{name}'.", is_error=True)
        for name in rater.needed
    ]
    prediction, expected = _score(rater, read_rows(rows, rater.types), len(rows), absent)
    errors, notes = prediction.messages(errors=True), prediction.messages(errors=False)
    replies: list[dict[str, Cell]] = []
    for row, (rate, total) in enumerate(zip(prediction.rate.tolist(), expected.tolist(), strict=True)):
        reply = {"rate": rate, "expected": total if total == total else None, "note": notes.get(row)}
        replies.append({"error": errors[row]} if row in errors else {k: v for k, v in reply.items() if v is not None})
    return replies


@dataclass(frozen=True)
class ScoredFile:
    frame: pd.DataFrame
    """The file's own columns, then `rate`, `expected`, `error` and `note`."""
    unrated: int
    notices: list[Notice]


def score_file(rater: Rater, path: Path, limits: Limits | None = None) -> ScoredFile:
    reading = read_file(path, ReadOptions(types=dict(rater.types)), limits)
    if renamed := _respelt_columns(rater, list(reading.frame.columns)):
        types = {**rater.types, **{found: rater.types[name] for found, name in renamed.items()}}
        reading = read_file(path, ReadOptions(types=types), limits)
        unreadable = {renamed.get(name, name): rows for name, rows in reading.unreadable.items()}
        reading = Reading(reading.frame.rename(columns=renamed), reading.assumed, reading.notices, unreadable)
    frame = reading.frame
    for name in rater.needed:
        if name not in frame:
            refusal = unknown_name("column", name, frame.columns)
            raise InvalidInput(f"The file has no column '{name}', which rating needs.", refusal.remedy, field="file")
    prediction, expected = _score(rater, reading, len(frame), [])
    errors, notes = prediction.messages(errors=True), prediction.messages(errors=False)
    added: dict[str, Any] = {
        "rate": prediction.rate,
        "expected": expected,
        "error": pd.Series(errors, dtype="str"),
        "note": pd.Series(notes, dtype="str"),
    }
    if rater.exposure not in frame:
        del added["expected"]
    columns = {unused_name(name, frame.columns): values for name, values in added.items()}
    return ScoredFile(frame.assign(**columns), len(errors), reading.notices)


def _respelt_columns(rater: Rater, found: list[str]) -> dict[str, str]:
    """Headers that differ from the rater's only by case."""
    wanted = {level_key(name): name for name in rater.types if name not in found}
    return {
        name: wanted.pop(level_key(name)) for name in found if level_key(name) in wanted and name not in rater.types
    }


def _score(rater: Rater, reading: Reading, rows: int, remarks: list[Remark]) -> tuple[Prediction, Floats]:
    data = Dataset.of(reading.frame.reindex(range(rows)))
    prediction = rater.predict(data).with_remarks([*remarks, *_unreadable(rater, reading)])
    exposure = (
        data.numbers(rater.exposure) if rater.exposure in data.types and rater.exposure else np.full(rows, np.nan)
    )
    negative = Remark(np.flatnonzero(exposure < 0), f"'{rater.exposure}' is negative.", is_error=True)
    prediction = prediction.with_remarks([negative])
    return prediction, prediction.rate * exposure


def _unreadable(rater: Rater, reading: Reading) -> Iterator[Remark]:
    for name, rows in reading.unreadable.items():
        if name in rater.types:
            yield Remark(rows, f"'{name}' cannot be read as a {rater.types[name]}.", is_error=True)

"""Rating rows that were sent as JSON, or a whole file."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from app import footprints
from app.admission import one_turn, reserve
from app.cluster import spread
from app.data.columns import ColumnType, Floats, Positions, level_key
from app.data.dataset import Dataset
from app.data.preparation.scoring import Derivation, ScoringSteps
from app.data.reading.files import read_file
from app.data.reading.options import ReadOptions
from app.data.reading.reading import Reading
from app.data.reading.rows import read_rows
from app.data.single_row import SingleRow
from app.errors import InvalidInput, listed, unknown_name
from app.glm.fitted import FittedModel
from app.glm.predict import predict
from app.result import Cell, Notice
from app.services.naming import unused_name
from app.settings import Limits
from app.stats.prediction import Prediction, Remark

BATCH_ROWS = 500_000


@dataclass(frozen=True)
class Rater:
    """Anything that gives rates: a model or a plan."""

    types: Mapping[str, ColumnType]
    needed: Sequence[str]
    exposure: str | None
    predict: Callable[[Dataset], Prediction]
    preparation: ScoringSteps

    def derivation(self, given: Collection[str]) -> Derivation:
        return self.preparation.derivation(self.types, given)

    @property
    def readable(self) -> dict[str, ColumnType]:
        """Every column that it could use."""
        return {**self.preparation.types, **self.types}

    def wants(self, name: str) -> str:
        """A column that is needed, with what can stand in for it."""
        raw = self.preparation.raw_columns(name)
        return f"'{name}'" + ("" if raw in ([name], []) else f" (or {listed(raw)}, to work it out from)")


def rater_of(model: FittedModel, preparation: ScoringSteps) -> Rater:
    needed, exposure = model.needed_columns, model.spec.exposure
    return Rater(model.column_types, needed, exposure, lambda data: predict(model, data), preparation)


def score_rows(
    rater: Rater, rows: Sequence[Mapping[str, Cell]], explain: Callable[[Dataset], Sequence[Any]] | None = None
) -> list[dict[str, Any]]:
    if not rows:
        return []
    given = {name: found for name, found in rater.readable.items() if any(name in row for row in rows)}
    derivation = rater.derivation(given)
    # An absent key is far more often a misspelling than a missing value, and must not be priced as one.
    absent = [
        Remark(np.flatnonzero([name not in row for row in rows]), f"The row has no {rater.wants(name)}.", is_error=True)
        for needed in rater.needed
        for name in derivation.sources[needed]
        if not all(name in row for row in rows)
    ]
    lacking = {name: rater.types[name] for name, sources in derivation.sources.items() if sources == [name]}
    data: Dataset | None = SingleRow.if_plain(rows[0], lacking | given) if len(rows) == 1 else None
    unreadable: Mapping[str, Positions] = {}
    if data is None:
        reading = read_rows(rows, lacking | given)
        data, unreadable = Dataset.of(reading.frame.reindex(range(len(rows)))), reading.unreadable
    data = derivation.run(data)
    prediction, expected = _score(rater, derivation, data, unreadable, absent)
    errors, notes = prediction.messages(errors=True), prediction.messages(errors=False)
    replies: list[dict[str, Any]] = []
    build_ups = explain(data) if explain else None
    for row, (rate, total) in enumerate(zip(prediction.rate.tolist(), expected.tolist(), strict=True)):
        reply = {"rate": rate, "expected": total if total == total else None, "note": notes.get(row)}
        reply["build_up"] = build_ups and build_ups[row]
        replies.append({"error": errors[row]} if row in errors else {k: v for k, v in reply.items() if v is not None})
    return replies


@dataclass(frozen=True)
class ScoredFile:
    frame: pd.DataFrame
    """The file's own columns, then `rate`, `expected`, `error` and `note`."""
    unrated: int
    notices: list[Notice]


@one_turn()
def score_file(rater: Rater, path: Path, limits: Limits | None = None) -> ScoredFile:
    reading = _read_for(rater, path, limits)
    frame = reading.frame
    derivation = rater.derivation(frame.columns)
    for name in (source for needed in rater.needed for source in derivation.sources[needed] if source not in frame):
        remedy = unknown_name("column", name, frame.columns).remedy
        raise InvalidInput(f"The file has no column {rater.wants(name)}, which rating needs.", remedy, field="file")
    reserve(footprints.of_table(len(frame), len(frame.columns) + 4), "Rating this file")
    used = frame[[name for name in frame.columns if name in rater.readable or name == rater.exposure]]
    batches = [_batch(used, reading.unreadable, first) for first in range(0, max(len(frame), 1), BATCH_ROWS)]
    added = pd.concat(spread(_score_batch, (rater, derivation), batches, "Rating the rows"))
    if added["expected"].isna().all():
        del added["expected"]
    columns = {unused_name(name, frame.columns): added[name].array for name in added.columns}
    return ScoredFile(frame.assign(**columns), int(added["error"].count()), reading.notices)


_Batch = tuple[pd.DataFrame, Mapping[str, Positions]]


def _batch(frame: pd.DataFrame, unreadable: Mapping[str, Positions], first: int) -> _Batch:
    last = first + BATCH_ROWS
    within = {name: rows[(rows >= first) & (rows < last)] - first for name, rows in unreadable.items()}
    return frame.iloc[first:last], within


def _score_batch(rating: tuple[Rater, Derivation], batch: _Batch) -> pd.DataFrame:
    (rater, derivation), (frame, unreadable) = rating, batch
    prediction, expected = _score(rater, derivation, derivation.run(Dataset.of(frame)), unreadable, [])
    errors, notes = (pd.Series(prediction.messages(errors=is_error), dtype="str") for is_error in (True, False))
    return pd.DataFrame({"rate": prediction.rate, "expected": expected}).assign(error=errors, note=notes)


def _read_for(rater: Rater, path: Path, limits: Limits | None) -> Reading:
    """With the rater's types, and its spelling of any header that differs only by case."""
    types = rater.readable
    reading = read_file(path, ReadOptions(types=types), limits)
    wanted = {level_key(name): name for name in types if name not in reading.frame}
    others = [name for name in reading.frame.columns if name not in types]
    renamed = {name: wanted.pop(level_key(name)) for name in others if level_key(name) in wanted}
    if not renamed:
        return reading
    reading = read_file(
        path, ReadOptions(types=types | {found: types[name] for found, name in renamed.items()}), limits
    )
    unreadable = {renamed.get(name, name): rows for name, rows in reading.unreadable.items()}
    return replace(reading, compact=reading.compact.rename(columns=renamed), unreadable=unreadable)


def _score(
    rater: Rater, derivation: Derivation, data: Dataset, unreadable: Mapping[str, Positions], remarks: list[Remark]
) -> tuple[Prediction, Floats]:
    prediction = rater.predict(data).with_remarks([*remarks, *_reading_remarks(rater, derivation, unreadable, data)])
    exposure = (
        data.numbers(rater.exposure) if rater.exposure and rater.exposure in data.types else np.full(data.rows, np.nan)
    )
    negative = Remark(np.flatnonzero(exposure < 0), f"'{rater.exposure}' is negative.", is_error=True)
    prediction = prediction.with_remarks([negative])
    return prediction, prediction.rate * exposure


def _reading_remarks(
    rater: Rater, derivation: Derivation, unreadable: Mapping[str, Positions], data: Dataset
) -> Iterator[Remark]:
    for step in derivation.steps:
        yield from (Remark(rows, notes, is_error=False) for rows, notes in step.notes_for_scoring(data))
    for name, sources in derivation.sources.items():
        for source in sources:
            if source in unreadable:
                message = f"'{source}' cannot be read as a {rater.readable[source]}."
                yield Remark(unreadable[source], message, is_error=True)
        if sources != [name] and name in rater.needed:
            message = (
                f"'{name}' could not be worked out from {listed(dict.fromkeys(sources))}, and is rated as missing."
            )
            yield Remark(np.flatnonzero(data.series(name).isna()), message, is_error=False)

"""Any column as a few levels in their natural order, for a chart or a table."""

import numpy as np
import pandas as pd

from app.data.columns import MISSING, CodedColumn, Floats, Positions, label_of, natural_order
from app.data.dataset import Dataset
from app.stats.bands import band_labels, band_of
from app.stats.binning import round_cuts
from app.stats.totals import Grouping

OTHER = "(other)"
_EXAMPLES_OF_AN_ID = 20

_Levels = tuple[Positions, list[str]]


def display_levels(
    data: Dataset, column: str, weight: Floats, most: int = 20, *, most_text: int | None = None, by_year: bool = False
) -> Grouping:
    """About `most` levels, and one more for missing values. Every row has a level, and every level has rows.

    Numbers are banded on round cuts of similar weight, and dates go by the shortest period that fits. Text keeps its
    `most_text` heaviest levels and pools the rest.
    """
    coded = data.coded(column)
    rows = np.bincount(coded.codes, minlength=coded.size)
    present = np.flatnonzero(rows[:-1])
    volume = np.bincount(coded.codes, weight, coded.size)[present].astype(np.float64)
    if data.types[column] == "text":
        level, labels = _heaviest(coded, present, volume, most_text or most)
    elif data.types[column] == "date":
        level, labels = _periods(pd.DatetimeIndex(coded.values[present]), volume, most, by_year)
    else:
        level, labels = _bands(coded.numbers()[present], volume, most)
    level_of_code = np.full(coded.size, -1, dtype=np.intp)
    level_of_code[present] = level
    if rows[-1]:
        labels = labels if MISSING in labels else [*labels, MISSING]
        level_of_code[-1] = labels.index(MISSING)
    return Grouping(coded.codes, level_of_code, labels)


def crossed(down: Grouping, across: Grouping) -> Grouping:
    """A level for each pair of levels, `across` changing fastest. Every row must have a level in both."""
    codes = (down.levels() * len(across.labels) + across.levels()).astype(np.uint32)
    labels = [f"{first} × {second}" for first in down.labels for second in across.labels]
    return Grouping(codes, np.arange(len(labels)), labels)


def _bands(numbers: Floats, volume: Floats, most: int) -> _Levels:
    if len(numbers) <= most:
        return np.arange(len(numbers)), [label_of(number) for number in numbers.tolist()]
    cuts = round_cuts(numbers, volume if volume.any() else np.ones(len(numbers)), most)
    level, labels = band_of(numbers, cuts), band_labels(cuts, numbers)
    for alone in np.flatnonzero(np.bincount(level) == 1):
        labels[alone] = label_of(float(numbers[np.searchsorted(level, alone)]))
    return level, labels


def _periods(dates: pd.DatetimeIndex, volume: Floats, most: int, by_year: bool) -> _Levels:
    for length in () if by_year else ("D", "M", "Q"):
        level, periods = dates.to_period(length).factorize()
        if len(periods) <= most:
            return level, [str(period).replace("Q", " Q") for period in periods]
    years, year_of_date = np.unique(dates.year, return_inverse=True)
    level, labels = _bands(years.astype(np.float64), np.bincount(year_of_date, volume).astype(np.float64), most)
    return level[year_of_date], labels


def _heaviest(coded: CodedColumn, present: Positions, volume: Floats, most: int) -> _Levels:
    kept = np.arange(len(present))
    if len(present) > most:
        kept = np.argsort(-volume, kind="stable")[: most - 1]
        if volume[kept].sum() < volume.sum() / 4:
            kept = kept[:_EXAMPLES_OF_AN_ID]
    names = coded.labels(present[kept])
    labels = sorted(set(names) - {OTHER}, key=natural_order)
    place = {label: index for index, label in enumerate(labels)}
    level = np.full(len(present), len(labels))
    level[kept] = [place.get(name, len(labels)) for name in names]
    return level, labels + [OTHER] * bool(len(labels) < len(present))

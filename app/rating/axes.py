"""One set of levels for a column that several models treat differently, and bands fine enough to stand for a curve."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from app.data.columns import MISSING, Floats, level_key, natural_order
from app.data.dataset import Dataset
from app.data.reading.rows import read_rows
from app.glm.terms.bands import Bands
from app.glm.terms.curve import Curve
from app.glm.terms.factor import Factor
from app.glm.terms.term import Term
from app.stats.bands import band_labels, band_of
from app.stats.grid import grid_of

# Whole numbers over a range up to this, such as ages, get a row each, which is exact.
_MOST_EXACT_ROWS = 120
_MOST_BANDS = 200
# The most that a curve's log moves within one band, so that no policy is more than about half of this off.
_BAND_HEIGHT = 0.02


def common_axis(
    terms: Sequence[Term],
    data: Dataset,
    exposure: Floats,
    effects_at: Callable[[Floats], Floats],
    cuts: Sequence[float] | None,
) -> tuple[Factor | Bands, pd.Series[Any]]:
    """The axis, and a value of the column that stands for each of its levels.

    `effects_at` gives the curves' joint log effects at some numbers, one row for each way that they combine.
    """
    column = terms[0].columns[0]
    has_factor = any(isinstance(term, Factor) for term in terms)
    axis, examples = _levels(terms, data) if has_factor else _bands(terms, data, exposure, effects_at, cuts)
    weights = axis.grouping(data).total(exposure)
    # The first model's base, or the fullest part of it.
    first = terms[0]
    if isinstance(first, Factor | Bands):
        is_base = first.grouping(Dataset.of(examples.to_frame(column))).levels() == first.base
    else:
        assert isinstance(first, Curve)
        is_base = (
            np.arange(axis.width) == band_of(np.array([first.base]), axis.cuts)[0] if isinstance(axis, Bands) else False
        )
    base = int(np.argmax((weights + 1) * is_base if np.any(is_base) else weights))
    return axis.model_copy(update={"base": base, "weights": weights.tolist()}), examples


def _levels(terms: Sequence[Term], book: Dataset) -> tuple[Factor, pd.Series[Any]]:
    """Values share a level only if every model treats them alike."""
    column, factors = terms[0].columns[0], [term for term in terms if isinstance(term, Factor)]
    column_type = book.types[column]
    labels = [member for factor in reversed(factors) for level in factor.members for member in level]
    if ranged := [term for term in terms if isinstance(term, Bands | Curve)]:
        # Bands and curves rate values that no factor was fitted on, such as those without claims in severity.
        labels += book.coded(column).labels()[:-1] + [MISSING] * _has_missing(ranged)
    members = list({level_key(label): MISSING if level_key(label) == MISSING else label for label in labels}.values())
    members.sort(
        key=lambda m: (m == MISSING, 0 if m == MISSING else float(m)) if column_type == "number" else natural_order(m)
    )
    values = read_rows([{column: None if m == MISSING else m} for m in members], {column: column_type}).frame[column]
    data = Dataset.of(values.to_frame())
    places = [
        term.grouping(data).levels() if isinstance(term, Factor | Bands) else np.arange(len(members)) for term in terms
    ]
    together: dict[tuple[int, ...], list[int]] = {}
    for index, key in enumerate(zip(*places, strict=True)):
        together.setdefault(key, []).append(index)
    groups = [[members[index] for index in indices] for indices in together.values()]
    known = {
        frozenset(level): name
        for factor in reversed(factors)
        for name, level in zip(factor.levels, factor.members, strict=True)
    }
    names = [known.get(frozenset(group)) or " + ".join(group) for group in groups]
    uses = Counter(names)
    names = [name if uses[name] == 1 else " + ".join(group) for name, group in zip(names, groups, strict=True)]
    examples = values.take([indices[0] for indices in together.values()]).reset_index(drop=True)
    return Factor(name=column, column=column, levels=names, members=groups), examples


def _bands(
    terms: Sequence[Term],
    data: Dataset,
    exposure: Floats,
    effects_at: Callable[[Floats], Floats],
    given: Sequence[float] | None,
) -> tuple[Bands, pd.Series[Any]]:
    column, ranged = terms[0].columns[0], [term for term in terms if isinstance(term, Bands | Curve)]
    low, high = min(term.low for term in ranged), max(term.high for term in ranged)
    numbers = data.coded(column).numbers()
    is_whole = bool(np.all(np.isnan(numbers) | (numbers == np.round(numbers))))
    cuts = {cut for term in terms if isinstance(term, Bands) for cut in term.cuts}
    if any(isinstance(term, Curve) for term in terms):
        cuts |= set(_curve_cuts(low, high, is_whole, effects_at) if given is None else given)
    ordered = np.array(sorted(cuts), dtype=np.float64)
    starts, ends = (
        np.append(min(low, np.nextafter(ordered.min(initial=np.inf), -np.inf)), ordered),
        np.append(ordered, np.inf),
    )
    # Only the part of each band that the models have seen.
    last = np.minimum(np.ceil(ends) - 1 if is_whole else np.nextafter(ends, -np.inf), high)
    middles = np.where(last > starts, starts / 2 + last / 2, starts)
    # A band stands at its policies' mean, since they crowd at its round lower end. An empty one stands at its middle.
    weight = np.bincount(data.coded(column).codes, exposure, len(numbers))[known := np.isfinite(numbers)]
    band = band_of(numbers[known], ordered.tolist())
    weights, totals = (
        np.bincount(band, each, len(starts)) for each in (weight, weight * numbers[known].clip(low, high))
    )
    means = np.divide(totals, weights, out=middles, where=weights > 0).clip(starts, np.maximum(last, starts))
    has_missing = _has_missing(ranged)
    levels = band_labels(ordered.tolist(), numbers) + [MISSING] * has_missing
    axis = Bands(name=column, column=column, levels=levels, cuts=ordered.tolist(), low=low, high=high)
    return axis, pd.Series(np.append(means, [np.nan] * has_missing))


def _has_missing(terms: Sequence[Bands | Curve]) -> bool:
    return any(term.has_missing if isinstance(term, Curve) else MISSING in term.levels for term in terms)


def _curve_cuts(low: float, high: float, is_whole: bool, effects_at: Callable[[Floats], Floats]) -> list[float]:
    if is_whole and high - low <= _MOST_EXACT_ROWS:
        return list(map(float, np.arange(low + 1, high + 1)))
    candidates = grid_of(low, high, most=500)
    if low > 0 and high > 10 * low:
        # Even steps are too coarse at the low end of a skewed number, so it gets those of two significant figures.
        end = min(100 * (candidates[2] - candidates[1]), high)
        powers = range(int(np.log10(low)) - 2, int(np.log10(high)) + 1)
        scaled = [float(f"{digits}e{power}") for power in powers for digits in range(10, 100)]
        fine = [each for each in scaled if low < each < end and (not is_whole or each == round(each))]
        candidates = np.union1d(candidates, fine)
    effects, height = effects_at(candidates), _BAND_HEIGHT
    while True:
        cuts, start = [], 0
        for index in range(2, len(candidates)):
            if index - start > 1 and np.ptp(effects[:, start : index + 1], axis=1).max() > height:
                start = index - 1
                cuts.append(float(candidates[start]))
        if len(cuts) < _MOST_BANDS:
            return cuts
        height *= 1.5

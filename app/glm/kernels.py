"""The loops over rows. Each releases the GIL, so that a thread pool can share the rows out.

A design is a set of *strands*. Strand `s` puts each row in one of `sizes[s]` cells, by `codes[code_row[s]]`, and
scales it by `multipliers[s] - centres[s]`. Strands with multipliers come first. One with a single cell has no codes.

A list of cells has strand `s` from `starts[s]`. A list of tables has that of strands `s <= t` from `tables[s, t]`, row
by row; a strand with itself needs only the diagonal.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import njit, typed, types
from numpy.typing import NDArray

from app.data.columns import Codes, Floats, Positions

Columns = list[Floats]


def _given(dtype: Any, dimensions: int = 1) -> Any:
    return types.Array(dtype, dimensions, "C", readonly=True)


_FLOATS, _INTEGERS, _FILLED = _given(types.float64), _given(types.intp), types.float64[::1]
_COLUMNS = types.ListType(_FLOATS)
_STRANDS = (_given(types.uint16, 2), _COLUMNS, _FLOATS, _INTEGERS, _INTEGERS)
_TABLES = _given(types.intp, 2)
# Sums may be reordered, so that they use vector instructions. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


def as_columns(arrays: Iterable[Floats]) -> Columns:
    """A list that the loops can read, without copying the arrays. Its own methods would compile at every start."""
    columns = _no_columns()
    for array in arrays:
        _append(columns, np.ascontiguousarray(array, np.float64))
    return columns


@njit([()], cache=True)
def _no_columns() -> Columns:
    return typed.List.empty_list(_FLOATS)  # type: ignore[no-any-return]


@njit([(_COLUMNS, _FLOATS)], cache=True)
def _append(columns: Columns, column: Floats) -> None:
    columns.append(column)


@njit([(_given(code), _INTEGERS, types.uint16[::1]) for code in (types.uint8, types.uint16, types.uint32)], **_OPTIONS)
def pack(codes: Codes, cell_of_code: Positions, joint: Codes) -> None:
    for row in range(len(codes)):
        joint[row] += cell_of_code[codes[row]]


@njit(inline="always")
def _before_threes(scaled: int, sizes: Positions) -> int:
    """The last strands are taken three to a loop, which is half again as fast. How many come before them."""
    return len(sizes) if sizes[-1] == 1 else scaled + (len(sizes) - scaled) % 3


@njit(inline="always")
def _three(codes: Codes, code_row: Positions, strand: int, first: int, rows: int) -> tuple[Codes, Codes, Codes]:
    last = first + rows
    return (
        codes[code_row[strand], first:last],
        codes[code_row[strand + 1], first:last],
        codes[code_row[strand + 2], first:last],
    )


@njit([(*_STRANDS, _INTEGERS, types.intp, _FLOATS, _FILLED)], **_OPTIONS)
def add_effects(
    codes: Codes,
    multipliers: Columns,
    centres: Floats,
    code_row: Positions,
    sizes: Positions,
    starts: Positions,
    first: int,
    effects: Floats,
    predictor: Floats,
) -> None:
    rows, alone = len(predictor), _before_threes(len(multipliers), sizes)
    for strand in range(alone, len(sizes), 3):
        one, two, three = _three(codes, code_row, strand, first, rows)
        of_one, of_two, of_three = (
            effects[starts[strand] :],
            effects[starts[strand + 1] :],
            effects[starts[strand + 2] :],
        )
        for row in range(rows):
            predictor[row] += of_one[one[row]] + of_two[two[row]] + of_three[three[row]]
    for strand in range(alone):
        effect = effects[starts[strand] :]
        cell = codes[code_row[strand], first : first + rows]
        if strand >= len(multipliers):
            if sizes[strand] == 1:
                predictor += effect[0]
            else:
                for row in range(rows):
                    predictor[row] += effect[cell[row]]
            continue
        multiplier, centre = multipliers[strand][first : first + rows], centres[strand]
        if sizes[strand] == 1:
            slope = effect[0]
            for row in range(rows):
                predictor[row] += slope * (multiplier[row] - centre)
        else:
            for row in range(rows):
                predictor[row] += effect[cell[row]] * (multiplier[row] - centre)


@njit(inline="always")
def _tabulate_pair(left: Codes, right: Codes, values: Floats, width: np.uint64, table: Floats) -> None:
    # Four places are found before any is written, which the compiler dare not do itself: a quarter faster.
    for quad in range(len(values) // 4):
        row = 4 * quad
        first, second = left[row] * width + right[row], left[row + 1] * width + right[row + 1]
        third, fourth = left[row + 2] * width + right[row + 2], left[row + 3] * width + right[row + 3]
        table[first] += values[row]
        table[second] += values[row + 1]
        table[third] += values[row + 2]
        table[fourth] += values[row + 3]
    for row in range(len(values) // 4 * 4, len(values)):
        table[left[row] * width + right[row]] += values[row]


@njit(inline="always")
def _scaled(values: Floats, multipliers: Columns, centres: Floats, strand: int, first: int, scratch: Floats) -> Floats:
    if strand >= len(multipliers):
        return values
    multiplier, centre = multipliers[strand][first : first + len(values)], centres[strand]
    for row in range(len(values)):
        scratch[row] = values[row] * (multiplier[row] - centre)
    return scratch


@njit([(*_STRANDS, _INTEGERS, types.intp, _FILLED, _FILLED, types.intp)], **_OPTIONS)
def tabulate(
    codes: Codes,
    multipliers: Columns,
    centres: Floats,
    code_row: Positions,
    sizes: Positions,
    starts: Positions,
    first: int,
    values: Floats,
    totals: Floats,
    first_strand: int,
) -> None:
    rows, alone = len(values), _before_threes(max(len(multipliers), first_strand), sizes)
    for strand in range(alone, len(sizes), 3):
        one, two, three = _three(codes, code_row, strand, first, rows)
        of_one, of_two, of_three = totals[starts[strand] :], totals[starts[strand + 1] :], totals[starts[strand + 2] :]
        for row in range(rows):
            value, place_one, place_two, place_three = values[row], one[row], two[row], three[row]
            of_one[place_one] += value
            of_two[place_two] += value
            of_three[place_three] += value
    for strand in range(first_strand, alone):
        cell, of_cell, total = codes[code_row[strand], first : first + rows], totals[starts[strand] :], 0.0
        if strand >= len(multipliers):
            if sizes[strand] == 1:
                for row in range(rows):
                    total += values[row]
            else:
                for row in range(rows):
                    of_cell[cell[row]] += values[row]
        else:
            multiplier, centre = multipliers[strand][first : first + rows], centres[strand]
            if sizes[strand] == 1:
                for row in range(rows):
                    total += values[row] * (multiplier[row] - centre)
            else:
                for row in range(rows):
                    of_cell[cell[row]] += values[row] * (multiplier[row] - centre)
        of_cell[0] += total


@njit([(*_STRANDS, _TABLES, types.intp, _FILLED, _FILLED)], **_OPTIONS)
def cross_tabulate(
    codes: Codes,
    multipliers: Columns,
    centres: Floats,
    code_row: Positions,
    sizes: Positions,
    tables: Positions,
    first: int,
    weights: Floats,
    totals: Floats,
) -> None:
    rows, scaled = len(weights), len(multipliers)
    once, twice = np.empty(rows), np.empty(rows)
    tabulate(codes, multipliers, centres, code_row, sizes, np.diag(tables), first, weights, totals, scaled)
    for left in range(len(sizes)):
        left_cell = codes[code_row[left], first : first + rows]
        left_weights = _scaled(weights, multipliers, centres, left, first, once)
        partner = left + (left >= scaled)
        if sizes[left] == 1:
            tabulate(codes, multipliers, centres, code_row, sizes, tables[left], first, left_weights, totals, partner)
            continue
        for right in range(partner, len(sizes)):
            right_cell, table = codes[code_row[right], first : first + rows], totals[tables[left, right] :]
            both = _scaled(left_weights, multipliers, centres, right, first, twice)
            if left == right or sizes[right] == 1:
                _tabulate_pair(left_cell, left_cell, both, np.uint64(0), table)
            else:
                _tabulate_pair(left_cell, right_cell, both, np.uint64(sizes[right]), table)


@njit([(_INTEGERS, _TABLES, _FLOATS, _INTEGERS, _INTEGERS, _FLOATS, types.intp)], **_OPTIONS)
def gram_from_tables(
    sizes: Positions,
    tables: Positions,
    totals: Floats,
    row_starts: Positions,
    places: Positions,
    entries: Floats,
    width: int,
) -> Floats:
    """X'WX from the tables of `cross_tabulate`, and a sparse matrix (CSR) of each cell's row of X."""
    half, partners = np.zeros((width, width)), np.empty(width)
    first_cell = 0
    for left in range(len(sizes)):
        for cell in range(sizes[left]):
            own = range(row_starts[first_cell + cell], row_starts[first_cell + cell + 1])
            partners[:] = 0
            for entry in own:
                partners[places[entry]] += entries[entry] * totals[tables[left, left] + cell] / 2
            other = first_cell + sizes[left]
            for right in range(left + 1, len(sizes)):
                for weight in totals[tables[left, right] + cell * sizes[right] :][: sizes[right]]:
                    for entry in range(np.uint64(row_starts[other]), np.uint64(row_starts[other + 1])):
                        partners[np.uint64(places[entry])] += entries[entry] * weight
                    other += 1
            for entry in own:
                row, share = half[places[entry]], entries[entry]
                for column in range(width):
                    row[column] += share * partners[column]
        first_cell += sizes[left]
    for first in range(width):
        for second in range(first + 1):
            half[first, second] = half[second, first] = half[first, second] + half[second, first]
    return half


@njit([(_FLOATS, _FLOATS, _FLOATS, _FLOATS, _FLOATS, _FILLED, _FILLED)], **_OPTIONS)
def working_values(
    response: Floats,
    mean: Floats,
    weights: Floats,
    link_slope: Floats,
    variance: Floats,
    score: Floats,
    information: Floats,
) -> NDArray[np.float64]:
    """Fill each row's score and expected information. Returns Pearson's statistic, and the same sum of y² alone."""
    pearson = size = 0.0
    for row in range(len(response)):
        residual = response[row] - mean[row]
        precision = weights[row] / variance[row]
        mean_slope = 1 / link_slope[row]
        information[row] = precision * mean_slope * mean_slope
        score[row] = precision * mean_slope * residual
        pearson += precision * residual * residual
        size += precision * response[row] * response[row]
    return np.array([pearson, size])


@njit([(*_STRANDS, _TABLES, types.intp, _FLOATS, _FILLED)], **_OPTIONS)
def add_pair_effects(
    codes: Codes,
    multipliers: Columns,
    centres: Floats,
    code_row: Positions,
    sizes: Positions,
    tables: Positions,
    first: int,
    effects: Floats,
    sums: Floats,
) -> None:
    """The reverse of `cross_tabulate`: each row collects its entry of every table."""
    rows = len(sums)
    partners, scratch = np.empty(rows), np.empty(rows)
    for left in range(len(sizes)):
        left_cell = codes[code_row[left], first : first + rows]
        partners[:] = 0
        for right in range(left, len(sizes)):
            right_cell = codes[code_row[right], first : first + rows]
            down = np.uint64(0 if left == right or sizes[left] == 1 else sizes[right])
            across, table = np.uint64(sizes[right] > 1), effects[tables[left, right] :]
            for row in range(rows):
                scratch[row] = table[left_cell[row] * down + right_cell[row] * across]
            partners += _scaled(scratch, multipliers, centres, right, first, scratch)
        sums += _scaled(partners, multipliers, centres, left, first, scratch)

"""The design matrix, never built: a term is a small table looked up by an integer code."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from math import isqrt, prod
from typing import Any

import numpy as np
lazy from scipy import sparse

from app.data.columns import Codes, Flags, Floats, Positions
from app.threads import CORES, in_parallel
lazy from app.glm import kernels

# The dozen arrays that a pass holds for this many rows stay in the processor's cache.
CHUNK_ROWS = 16384
# So does the table of two such codes.
MOST_PACKED_CELLS = 128


@dataclass(frozen=True)
class Block:
    """Some of a term's columns: row i is `table[cell_of_code[codes[i]]] * (multiplier[i] - centre)`."""

    table: Any
    """A sparse matrix, cells by the term's coefficients."""
    codes: Codes | None = None
    cell_of_code: Positions | None = None
    multiplier: Floats | None = None
    centre: float = 0.0
    """Taken off row by row. Taken off the sums, it could leave rounding that passes for variation."""

    @property
    def cells(self) -> int:
        return int(self.table.shape[0])

    def add_cells_to(self, joint: Codes, stride: int) -> None:
        if self.codes is not None and self.cell_of_code is not None:
            kernels.pack(self.codes, self.cell_of_code * stride, joint)


class Design:
    """An intercept, then each term's columns."""

    def __init__(self, rows: int, terms: Sequence[Sequence[Block]]) -> None:
        self.rows = rows
        widths = [1, *(blocks[0].table.shape[1] for blocks in terms)]
        self.width = sum(widths)
        starts = np.cumsum([1, *widths[1:]])
        placed = [
            (Block(identity(1)), 0),
            *((block, start) for blocks, start in zip(terms, starts, strict=False) for block in blocks),
        ]
        scaled = [block for block, _ in placed if block.multiplier is not None]
        packs = [[block] for block in scaled] + _packs([block for block, _ in placed if block.multiplier is None], rows)
        self._sizes = sizes = np.array([prod(block.cells for block in pack) for pack in packs], dtype=np.intp)
        self._lookup = _lookup_of(packs, {id(block): start for block, start in placed}, self.width)
        self._transposed = self._lookup.T
        coded = [pack for pack, size in zip(packs, sizes, strict=True) if size > 1]
        codes = np.zeros((max(len(coded), 1), rows), dtype=np.uint16)
        in_parallel(lambda index: _write_joint_codes(coded[index], codes[index]), range(len(coded)))
        multipliers = kernels.as_columns(block.multiplier for block in scaled if block.multiplier is not None)
        code_row = np.maximum(np.cumsum(sizes > 1) - 1, 0)
        self._strands = (codes, multipliers, np.array([block.centre for block in scaled], np.float64), code_row, sizes)
        self._starts = np.cumsum(sizes) - sizes
        self._table_sizes = np.triu(np.outer(sizes, sizes), 1) + np.diag(sizes)
        self._tables = np.cumsum(self._table_sizes).reshape(len(sizes), -1) - self._table_sizes

    def sum_over_rows(self, work: Callable[[Iterator[slice]], Floats]) -> Floats:
        """Call `work` once per thread, with that thread's chunks of rows, and add up its answers."""
        threads = max(1, min(CORES, self.rows // CHUNK_ROWS))

        def share(thread: int) -> Floats:
            first, last = self.rows * thread // threads, self.rows * (thread + 1) // threads
            # A step too far overflows, and the solver then shortens it.
            with np.errstate(all="ignore"):
                return work(slice(start, min(start + CHUNK_ROWS, last)) for start in range(first, last, CHUNK_ROWS))

        total, *others = in_parallel(share, range(threads))
        with np.errstate(all="ignore"):
            for other in others:
                total += other
        return total

    def sum_over_chunks(self, of_chunk: Callable[[slice], float]) -> float:
        return float(self.sum_over_rows(lambda chunks: np.array([sum(map(of_chunk, chunks))]))[0])

    # A pass over the rows works in cells. These move between cells and coefficients, and add one chunk's share.

    def cell_effects(self, coefficients: Floats) -> Floats:
        return np.asarray(self._lookup @ coefficients)

    def add_effects(self, chunk: slice, effects: Floats, predictor: Floats) -> None:
        kernels.add_effects(*self._strands, self._starts, chunk.start, effects, predictor)

    def tabulate(self, chunk: slice, values: Floats, totals: Floats) -> None:
        kernels.tabulate(*self._strands, self._starts, chunk.start, values, totals, 0)

    def vector_from(self, totals: Floats) -> Floats:
        return np.asarray(self._transposed @ totals)

    def times(self, coefficients: Floats) -> Floats:
        """Xβ."""
        effects, predictor = self.cell_effects(coefficients), np.zeros(self.rows)
        self._for_each_chunk(lambda chunk: self.add_effects(chunk, effects, predictor[chunk]))
        return predictor

    def transposed_times(self, values: Floats) -> Floats:
        """X'v."""

        def work(chunks: Iterator[slice]) -> Floats:
            totals = np.zeros(self._sizes.sum())
            for chunk in chunks:
                self.tabulate(chunk, values[chunk].copy(), totals)
            return totals

        return self.vector_from(self.sum_over_rows(work))

    def quadratic_forms(self, matrix: Floats) -> Floats:
        """The diagonal of XAX', for a symmetric A."""
        ends, tables = np.cumsum(self._sizes), []
        strands = [self._lookup[end - size : end] for end, size in zip(ends, self._sizes, strict=True)]
        for place, left in enumerate(strands):
            product = left @ matrix
            tables.append(left.multiply(product).sum(axis=1))
            tables += [2 * (product @ right.T).ravel() for right in strands[place + 1 :]]
        joined, forms = np.concatenate(tables), np.zeros(self.rows)
        self._for_each_chunk(
            lambda chunk: kernels.add_pair_effects(*self._strands, self._tables, chunk.start, joined, forms[chunk])
        )
        return forms

    def gram(self, weights: Floats) -> Floats:
        """X'WX."""
        return self.gram_of(lambda chunk: weights[chunk].copy(), np.ones(self.width, dtype=bool))

    def gram_of(self, weights_of: Callable[[slice], Floats], columns: Flags) -> Floats:
        """X'WX for some columns, with the weights made a chunk at a time."""
        return self._gram_from(self._cross_totals(weights_of), np.flatnonzero(columns))

    def bordered_gram(
        self, weights_of: Callable[[slice], Floats], columns: Positions, levels: Positions
    ) -> tuple[Floats, Floats, Floats]:
        """X'WX in three parts: of the columns, of one large factor's levels with them, and the levels' diagonal."""
        totals, sizes = self._cross_totals(weights_of), self._sizes
        border, diagonal = np.zeros((len(levels), len(columns))), np.zeros(len(levels))
        if len(levels):
            ends, of_levels, of_columns = np.cumsum(sizes), self._lookup[:, levels].T.tocsr(), self._lookup[:, columns]
            cells = [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]
            own = int(np.searchsorted(ends, of_levels.indices[0], side="right"))
            crossed = np.zeros((sizes[own], len(columns)))
            for left, right in combinations_with_replacement(range(len(sizes)), 2):
                table = totals[self._tables[left, right] :][: self._table_sizes[left, right]]
                if left == right == own:
                    diagonal = of_levels[:, cells[own]] @ table
                    crossed += of_columns[cells[own]].multiply(table[:, np.newaxis]).toarray()
                elif own in (left, right):
                    table = table.reshape(sizes[left], sizes[right])
                    crossed += (table if left == own else table.T) @ of_columns[cells[left + right - own]]
            border = np.ascontiguousarray(of_levels[:, cells[own]] @ crossed)
        return self._gram_from(totals, columns), border, diagonal

    def _for_each_chunk(self, fill: Callable[[slice], None]) -> None:
        def work(chunks: Iterator[slice]) -> Floats:
            for chunk in chunks:
                fill(chunk)
            return np.zeros(0)

        self.sum_over_rows(work)

    def _cross_totals(self, weights_of: Callable[[slice], Floats]) -> Floats:
        def work(chunks: Iterator[slice]) -> Floats:
            totals = np.zeros(self._table_sizes.sum())
            for chunk in chunks:
                kernels.cross_tabulate(*self._strands, self._tables, chunk.start, weights_of(chunk), totals)
            return totals

        return self.sum_over_rows(work)

    def _gram_from(self, totals: Floats, columns: Positions) -> Floats:
        lookup = self._lookup[:, columns]
        row_starts, places = lookup.indptr.astype(np.intp), lookup.indices.astype(np.intp)
        return kernels.gram_from_tables(
            self._sizes, self._tables, totals, row_starts, places, lookup.data, len(columns)
        )


def _packs(blocks: list[Block], rows: int) -> list[list[Block]]:
    """Small blocks share one joint code: the cost of X'WX grows with the square of the number of codes."""
    most = min(MOST_PACKED_CELLS, isqrt(rows) // 4)
    packs: list[list[Block]] = []
    for block in sorted(blocks, key=lambda block: -block.cells):
        fitting = (pack for pack in packs if block.cells == 1 or block.cells * prod(b.cells for b in pack) <= most)
        if pack := next(fitting, None):
            pack.append(block)
        else:
            packs.append([block])
    return packs


def _lookup_of(packs: list[list[Block]], first_column: dict[int, int], width: int) -> Any:
    """Each joint cell's row of X. Built from plain arrays, since every scipy call costs more than its work here."""
    rows, columns, values, first_row = [], [], [], 0
    for pack in packs:
        shape = [block.cells for block in pack]
        joint = first_row + np.arange(prod(shape)).reshape(shape)
        for axis, block in enumerate(pack):
            entries = block.table.tocoo()
            cells = np.moveaxis(joint, axis, 0).reshape(block.cells, -1)[entries.row]
            rows.append(cells.ravel())
            columns.append(np.repeat(entries.col + first_column[id(block)], cells.shape[1]))
            values.append(np.repeat(entries.data, cells.shape[1]))
        first_row += joint.size
    return sparse.csr_array(
        (np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))), (first_row, width)
    )


@lru_cache(256)
def identity(size: int) -> Any:
    """The table of a block in which each cell has a coefficient of its own."""
    return sparse.eye_array(size, format="coo")


def _write_joint_codes(pack: list[Block], joint: Codes) -> None:
    stride = 1
    for block in reversed(pack):
        block.add_cells_to(joint, stride)
        stride *= block.cells

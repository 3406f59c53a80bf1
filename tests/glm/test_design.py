from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from app.glm import design
from app.glm.aliasing import independent_columns, repeated_columns
from app.glm.design import CHUNK_ROWS, Block, Design
from app.glm.exponential import exponential

KINDS = ["levels", "table", "dense", "scaled levels", "constant"]


def term_and_columns(kind, cells, rows, random):
    if kind == "dense":
        columns = random.normal(size=(2, rows))
        return [Block(sparse.eye_array(1, 2, k=k), multiplier=columns[k] + k, centre=k) for k in range(2)], columns.T
    if kind == "constant":
        return [Block(sparse.csr_array([[2.0]]))], np.full((rows, 1), 2.0)
    table = np.eye(cells) if kind == "levels" else random.normal(size=(cells, 3))
    codes = random.integers(0, cells + 2, rows).astype(random.choice(["u2", "u4"] if cells > 250 else ["u1", "u2"]))
    cell_of_code = random.integers(0, cells, cells + 2)
    multiplier = random.normal(size=rows) if kind == "scaled levels" else None
    columns = table[cell_of_code[codes]] * (1 if multiplier is None else multiplier[:, None] - 0.5)
    return [Block(sparse.csr_array(table), codes, cell_of_code, multiplier, 0.5)], columns


def assert_matches_dense(shapes, rows):
    random = np.random.default_rng(rows)
    made = [term_and_columns(kind, cells, rows, random) for kind, cells in shapes]
    coded = Design(rows, [blocks for blocks, _ in made])
    x = np.column_stack([np.ones(rows), *(columns for _, columns in made)])
    coefficients, weights = random.normal(size=coded.width), random.uniform(size=rows)
    totals = np.zeros_like(coded.cell_effects(coefficients))
    for first, last in pairwise([0, rows // 3, rows]):
        coded.tabulate(slice(first, last), weights[first:last], totals)
    gram, some = x.T @ (x * weights[:, None]), random.random(coded.width) < 0.6
    assert_allclose(coded.times(coefficients), x @ coefficients, atol=1e-10)
    assert_allclose(coded.vector_from(totals), weights @ x, atol=1e-7)
    assert_allclose(coded.gram(weights), gram, atol=1e-7)
    assert_allclose(coded.quadratic_forms(gram / rows), np.sum(x @ gram * x, axis=1) / rows, atol=1e-7)
    assert_allclose(coded.gram_of(lambda chunk: weights[chunk].copy(), some), gram[np.ix_(some, some)], atol=1e-7)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(KINDS), st.sampled_from([1, 2, 3, 7, 300])), max_size=5),
    st.sampled_from([1, 2, 3, 5, 64, 1023]),
)
def test_products_match_the_dense_matrix(shapes, rows):
    assert_matches_dense(shapes, rows)


@pytest.mark.parametrize("rows", [CHUNK_ROWS - 1, CHUNK_ROWS + 1, 2 * CHUNK_ROWS, 3 * CHUNK_ROWS + 5])
@pytest.mark.parametrize("cores", [1, 3])
def test_packed_products_match_across_chunks_and_threads(rows, cores, monkeypatch):
    monkeypatch.setattr(design, "CORES", cores)
    assert_matches_dense([("levels", 2), ("levels", 5), *((kind, 3) for kind in KINDS)], rows)


@pytest.mark.parametrize("width", [6, 40, 140])
def test_the_later_column_gives_way_as_in_a_qr_without_pivots(width):
    random = np.random.default_rng(width)
    x = (random.random((200, width)) < 0.3) * 10.0 ** random.integers(-4, 5, width)
    for column in random.choice(np.arange(2, width), width // 3):
        earlier = x[:, random.choice(column, 2)]
        x[:, column] = earlier / np.maximum(earlier.max(axis=0), 1e-9) @ random.integers(0, 3, 2)
    candidates, kept = random.random(width) < 0.9, []
    for column in np.flatnonzero(candidates):
        if abs(np.linalg.qr(x[:, [*kept, column]], "r")[-1, -1]) > 1e-7 * np.linalg.norm(x[:, column]):
            kept.append(column)
    assert np.flatnonzero(independent_columns(x.T @ x, candidates)).tolist() == kept


def test_an_aliased_column_is_traced_to_those_that_make_it():
    x = np.random.default_rng(0).normal(size=(20, 4))
    x[:, 3] = x[:, 0] - x[:, 2]
    aliased = np.arange(4) == 3
    assert repeated_columns(x.T @ x, ~aliased, aliased).tolist() == [[True, False, True, False]]


@pytest.mark.parametrize("times", [1.0, 1.6, -2.0])
def test_the_exponential_is_numpys_to_the_last_digit(times):
    random = np.random.default_rng(0)
    values = np.concatenate([random.normal(size=5000), random.uniform(-800, 800, 5000), [0, np.nan, np.inf, -np.inf]])
    exponential(values, times, found := np.empty_like(values))
    with np.errstate(over="ignore"):
        assert_allclose(found, np.exp(times * values), rtol=5e-16)

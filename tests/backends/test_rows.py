import itertools

import numpy as np
import pytest
import scipy.sparse as sp

from plsakit import PLSA, InputError
from plsakit.backends.checking import checked_rows
from plsakit.corpus.readers import read

COUNTS = np.random.default_rng(0).poisson(0.8, (300, 40))


@pytest.mark.parametrize("scale", [1, 0.37, 1000])
def test_a_split_loses_nothing_and_draws_its_share(scale):
    left, drawn = (rows.matrix(40).toarray() for rows in checked_rows(COUNTS * scale).split(0.3, seed=1))
    np.testing.assert_allclose(left + drawn, COUNTS * scale, rtol=1e-6)
    assert left.min() >= 0 and drawn.sum() / (COUNTS.sum() * scale) == pytest.approx(0.3, abs=0.02)
    assert scale < 1 or np.array_equal(drawn, drawn.round())


def test_tokens_of_one_word_are_drawn_independently():
    drawn = checked_rows(np.full((200, 50), 2)).split(0.5, seed=0)[1].matrix(50).toarray()
    np.testing.assert_allclose(np.bincount(drawn.astype(int).ravel()) / drawn.size, [0.25, 0.5, 0.25], atol=0.02)


def test_a_split_does_not_depend_on_blocks():
    rows = checked_rows(COUNTS)
    part = rows.cut(slice(100, 200)).split(0.5, seed=3, first=100)[1]
    assert np.array_equal(part.matrix(40).toarray(), rows.split(0.5, seed=3)[1].matrix(40).toarray()[100:200])


def test_duplicates_zeros_and_order_are_tidied_without_touching_the_input():
    arrays = np.array([2.0, 0.0, 1.0, 3.0], np.float32), np.array([2, 1, 0, 2], np.int32), np.array([0, 4], np.int32)
    matrix = sp.csr_matrix(tuple(array.copy() for array in arrays), shape=(1, 3))
    rows = checked_rows(matrix)
    assert (rows.indices.tolist(), rows.counts.tolist()) == ([0, 2], [1, 5])
    assert all(map(np.array_equal, arrays, (matrix.data, matrix.indices, matrix.indptr)))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil"])
def test_a_malformed_sparse_matrix_is_refused_or_harmless(form):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(40):
        matrix = sp.csr_array(COUNTS[:12, :10].astype(float)).asformat(form)
        if form == "lil":
            victim = max(matrix.rows, key=len)
        else:
            victim = (
                [matrix.row, matrix.col][rng.integers(2)]
                if form == "coo"
                else [matrix.indices, matrix.indptr][rng.integers(2)]
            )
        victim[rng.integers(len(victim))] = int(rng.choice([-1, -(2**31), 0, 12, 10**6, 2**31 - 1]))
        try:
            assert np.isfinite(PLSA(2, max_iter=2).fit(matrix).components_).all()
        except InputError as error:
            refused += "malformed" in str(error)
    assert refused > 20


def test_missing_diagonals_and_rows_are_refused():
    diagonals, lists = sp.dia_array(COUNTS[:12, :10]), sp.lil_array(COUNTS[:12, :10])
    diagonals.data, lists.rows, lists.data = diagonals.data[:1], lists.rows[:1], lists.data[:1]
    for matrix, take in itertools.product((diagonals, lists), (checked_rows, read)):
        with pytest.raises(InputError, match="malformed"):
            take(matrix)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8])
def test_repeated_entries_add_up_past_their_type(dtype):
    matrix = sp.coo_array((np.ones(300, dtype), (np.zeros(300, int), np.zeros(300, int))))
    assert checked_rows(matrix).counts.tolist() == read(matrix).counts.data.tolist() == [300]


@pytest.mark.parametrize("counts", [COUNTS.astype(np.float16), COUNTS.astype(np.uint8), COUNTS.tolist()])
def test_dense_counts_of_any_type_give_the_same_rows(counts):
    assert all(map(np.array_equal, checked_rows(counts), checked_rows(COUNTS)))

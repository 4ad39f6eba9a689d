import numpy as np
import pytest
import scipy.sparse as sp

from plsakit.backends.rows import Rows
from plsakit.kernels import tables
from plsakit.kernels.factors import even_out, next_factor
from plsakit.kernels.products import expected_counts, log_likelihoods


def problem(n_topics):
    """Rows of every length from empty to several groups of eight, and some around the length of a float32 run."""
    rng = np.random.default_rng(n_topics)
    lengths = [*range(26), 698, 1024, 1025, 2500, 3, 0]
    n = np.zeros((len(lengths), 2500))
    for row, length in enumerate(lengths):
        n[row, rng.choice(2500, length, replace=False)] = rng.integers(1, 9, length)
    return n, *(rng.random((size, n_topics)) + 0.01 for size in n.shape), rng.random(n_topics) + 0.1


@pytest.mark.parametrize("n_topics", [1, 3, 8, 9, 20, 64, 131])
def test_expected_counts_and_scores_match_float64(n_topics):
    n, a, b, s = problem(n_topics)
    rows, own, other = Rows.of(sp.csr_array(n)), tables.as_table(a), tables.as_table(b)
    wanted, out = a * s * ((n / (a * s @ b.T)) @ b), tables.as_table(a)

    score = expected_counts(*rows, own, tables.as_row(s, n_topics), other, out, False, True)
    np.testing.assert_allclose(out[:, :n_topics], wanted, rtol=1e-5)
    assert score == pytest.approx((n * np.log(a * s @ b.T)).sum(), rel=1e-5)
    expected_counts(*rows, own, tables.as_row(s, n_topics), other, out, True, False)
    np.testing.assert_allclose(out[:, :n_topics], 2 * wanted, rtol=1e-5)

    log_likelihoods(*rows, own, other, scores := np.empty(len(n)))
    np.testing.assert_allclose(scores, (n * np.log(a @ b.T)).sum(axis=1), rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("by_row", [False, True])
@pytest.mark.parametrize(("momentum", "beta"), [(0.0, 1.0), (0.0, 0.7), (0.9, 0.8)])
def test_the_next_factor_matches_float64(momentum, beta, by_row):
    rng = np.random.default_rng(0)
    expected, old = rng.gamma(0.5, size=(2, 300, 11)) + 1e-6
    counts, factor, totals = tables.as_table(old), tables.zeros(300, 11), np.zeros(32)
    prior = tables.as_row(0.1, 11)
    score = next_factor(tables.as_table(expected), prior, momentum, beta, by_row, 0.1, counts, factor, totals)

    new, more, less = expected + 0.1, 1 + momentum, 1 - momentum
    ahead = new * np.clip((more * new + less * old) / (less * new + more * old), 0.2, 5)
    wanted = (ahead / ahead.sum(axis=1, keepdims=True) if by_row else ahead) ** beta
    np.testing.assert_allclose(counts[:, :11], new, rtol=1e-6)
    np.testing.assert_allclose(factor[:, :11], wanted, rtol=1e-5)
    np.testing.assert_allclose(totals.reshape(2, 16)[:, :11], [new.sum(axis=0), ahead.sum(axis=0)], rtol=1e-5)
    assert score == pytest.approx(0.1 * np.log(wanted).sum(), rel=1e-5)


def test_evening_out_matches_float64():
    rng = np.random.default_rng(0)
    values, shares = rng.gamma(0.5, size=(30, 11)), rng.random((30, 1))
    even_out(table := tables.as_table(values), shares.astype(np.float32).ravel(), tables.as_row(1 / 11, 11))
    np.testing.assert_allclose(table[:, :11], (1 - shares) * values + shares * values.mean(axis=1)[:, None], rtol=1e-5)
    assert not table[:, 11:].any()

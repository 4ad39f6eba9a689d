import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from plsakit.backends.checking import checked_rows
from plsakit.backends.threads import Threads
from plsakit.inference.gibbs import NO_PRIOR, Sampler
from plsakit.inference.loop import Betas
from tests.reference import lda as reference


def chain(counts, alpha, eta, n_groups=None, threads=None):
    counts = np.array(counts)
    return Sampler(checked_rows(counts), counts.shape[1], np.array(alpha), eta, 0, threads or Threads(1), n_groups)


@pytest.mark.parametrize("n_groups", [1, 2, 3])
def test_the_chain_has_the_exact_posterior(n_groups):
    alpha, eta, n_sweeps = np.array([0.9, 0.4]), 0.3, 6000
    sampler = chain([[1, 1, 0], [0, 1, 1], [1, 0, 0]], alpha, eta, n_groups)
    sampler.start()
    assert np.count_nonzero(np.diff(sampler.bounds)) >= n_groups == sampler.n_groups
    visits, places = np.zeros(32), 2 ** np.arange(5)[::-1]
    for _ in range(n_sweeps):
        sampler.iterate(Betas(), 0)
        visits[sampler.topics @ places] += 1
    exact = reference.posterior(sampler.documents, sampler.words, alpha, eta)
    assert np.abs(visits / n_sweeps - exact).sum() / 2 < 0.06  # stale totals would give 0.15 or more


def test_a_restless_draw_is_metropolised():
    n_topics, alpha, eta, n_draws = 11, 0.3, 0.2, 4000
    sampler = chain([[3, 2, 2, 1], [4, 1, 3, 2], [2, 2, 0, 3]], np.full(n_topics, alpha), eta)
    state = np.random.default_rng(3).integers(n_topics, size=len(sampler.words), dtype=np.int32)
    state[:2], drawn = 9, np.zeros(n_topics)
    for _ in range(n_draws):
        sampler.assign(state.copy())
        sampler.iterate(Betas(), 0)
        drawn[sampler.topics[0]] += 1
    by_document = reference.count(sampler.documents[1:], state[1:], n_topics, 3)[sampler.documents[0]]
    by_word = reference.count(sampler.words[1:], state[1:], n_topics, 4)
    p = (by_document + alpha) * (by_word[sampler.words[0]] + eta) / (by_word.sum(axis=0) + 4 * eta)
    p /= p.sum()
    exact = p / (1 - np.minimum(p, p[9]))
    exact[9] += 1 - exact.sum()
    assert (np.abs(drawn / n_draws - exact) <= 4 * np.sqrt((exact + 1e-12) * (1 - exact) / n_draws)).all()


@pytest.mark.parametrize("first_document", [[3, 2, 2, 1], [1, 0, 0, 0]], ids=["long", "one token"])
def test_btmm_draws_from_its_conditional(first_document):
    n_topics, eta, n_draws = 11, 0.2, 2000
    sampler = chain([first_document, [4, 1, 3, 2], [2, 2, 0, 3]], np.full(n_topics, NO_PRIOR), eta)
    state = np.random.default_rng(3).integers(n_topics, size=len(sampler.words), dtype=np.int32)
    drawn = np.zeros(n_topics)
    for _ in range(n_draws):
        sampler.assign(state.copy())
        sampler.iterate(Betas(), 0)
        drawn[sampler.topics[0]] += 1
    exact = reference.btmm_conditional(sampler.documents, sampler.words, state, 0, n_topics, eta)
    assert (np.abs(drawn / n_draws - exact) <= 4 * np.sqrt(exact * (1 - exact) / n_draws)).all()


def test_the_start_draws_from_the_posterior_of_its_factors():
    rng = np.random.default_rng(0)
    mixtures, word_topic = rng.dirichlet(np.ones(19), 1), rng.random((2, 19))
    sampler = chain([[20_000, 40_000]], np.ones(19), 0.1)
    sampler.start((mixtures, word_topic))
    joint = (mixtures * word_topic)[sampler.vocabulary]
    drawn = sampler.word_counts[:, :19]
    assert_allclose(drawn / drawn.sum(axis=1)[:, None], joint / joint.sum(axis=1)[:, None], atol=0.008)


@pytest.mark.parametrize("n_groups", [1, 5, 8])
def test_counts_follow_the_tokens_on_any_number_of_threads(n_groups):
    counts = np.random.default_rng(0).poisson(0.5, (200, 90))
    counts[[0, 77, -1]] = counts[:, 4] = 0
    states = []
    for n_jobs in (1, 3):
        with Threads(n_jobs) as threads:
            sampler = chain(counts, np.full(13, 0.1), 0.05, n_groups, threads)
            sampler.start()
            states.append((sampler.run(12, (True, True)), sampler.topics.tolist()))
    assert states[0] == states[1]
    by_word = reference.count(sampler.words, sampler.topics, 16, 89)
    assert_array_equal(sampler.word_counts, by_word)
    assert_array_equal(sampler.doc_counts, reference.count(sampler.documents, sampler.topics, 16, 200))
    assert_array_equal(sampler.totals.sum(axis=0), by_word.sum(axis=0))
    assert_array_equal(reference.count(sampler.documents, sampler.vocabulary[sampler.words], 90, 200), counts)


def test_the_objective_is_the_leave_one_out_likelihood():
    counts = np.random.default_rng(0).poisson(2, (30, 20))
    sampler = chain(counts, [0.5], 0.1)
    sampler.start()
    totals = counts.sum(axis=0)
    expected = totals @ np.log((totals - 1 + 0.1) / (totals.sum() - 1 + 2)) / totals.sum()
    assert sampler.iterate(Betas(), 0) == pytest.approx(expected, rel=1e-6)

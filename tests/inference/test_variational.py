import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar

from plsakit.backends import memory
from plsakit.backends.checking import checked_rows
from plsakit.backends.threads import Threads
from plsakit.inference import priors
from plsakit.inference.census import take_census
from plsakit.inference.loop import Betas
from plsakit.inference.starts import given_start
from plsakit.inference.variational import Variational, fold_in_dirichlets
from plsakit.kernels import tables
from tests.reference import lda as reference


@pytest.mark.parametrize("n_topics", [3, 8, 19])
@pytest.mark.parametrize("given", [None, 0.3])
def test_steps_and_bound_match_the_equations(n_topics, given, monkeypatch):
    monkeypatch.setattr(memory, "block_size", lambda *_: 17)
    rng, eta = np.random.default_rng(n_topics), 0.05
    n = rng.poisson(rng.gamma(0.5, 2, (40, 30))).astype(float)
    n[0] *= 5000
    theta, counts = rng.dirichlet(np.ones(n_topics), 40), rng.gamma(1, 5, (30, n_topics))
    backend = memory.MemoryBackend(checked_rows(np.vstack([n, np.zeros(30)])), 30, n_topics, Threads(1))
    equations = Variational(backend, take_census(backend), n_topics, given, eta)
    equations.start(given_start(backend, counts, np.vstack([theta, theta[0]])))

    gamma, phi = theta * n.sum(axis=1)[:, None] + (given or 0.1), ((counts + eta) / (counts + eta).sum(axis=0)).T
    for _ in range(4):
        alpha = np.full(n_topics, given) if given else reference.best_alpha(gamma)
        assert_allclose(equations.doc_prior, alpha, rtol=1e-3)
        assert_allclose(equations.iterate(Betas(), 0), reference.bound(n, gamma, phi, alpha, eta) / n.sum(), atol=1e-5)
        gamma, phi = reference.step(n, gamma, phi, alpha, eta)
        assert_allclose(backend.gather("counts")[:40, :n_topics], gamma, rtol=2e-3)
        assert_allclose(equations.topics(), phi, rtol=2e-3)


@pytest.mark.parametrize("n_topics", [1, 5, 11])
def test_folding_in_finds_the_fixed_point(n_topics):
    rng = np.random.default_rng(0)
    phi, alpha = rng.dirichlet(np.full(50, 0.2), n_topics) + 1e-6, rng.uniform(0.05, 1, n_topics)
    n = rng.poisson(60 * rng.dirichlet(alpha, 20) @ phi)
    found = fold_in_dirichlets(checked_rows(n), phi.astype(np.float32), alpha, Threads(1))
    assert_allclose(found, reference.fold_in(n, phi, alpha), atol=0.01)


@pytest.mark.parametrize("alpha", [[0.002, 0.01, 0.5], [3.0, 40.0], [200.0] * 5])
def test_newton_finds_the_prior_behind_its_statistics(alpha):
    logs = reference.expected_logs(np.array([alpha]))[0]
    assert_allclose(priors.newton_prior(np.full(len(alpha), 0.1), logs), alpha, rtol=1e-3)


def test_newton_stays_in_bounds_without_an_optimum():
    assert_allclose(priors.newton_prior(np.ones(2), np.log([0.5, 0.5])), priors.MOST, rtol=0.01)


def test_fixed_points_reach_the_likeliest_priors():
    rng, threads = np.random.default_rng(0), Threads(1)
    alpha = np.array([0.05, 0.3, 1.0])
    counts = rng.multinomial(40, rng.dirichlet(alpha, 3000))
    found = np.ones(3)
    for _ in range(150):
        found = priors.next_document_prior(found, tables.as_table(counts), counts.sum(axis=1), threads)
    assert_allclose(found, alpha, rtol=0.1)

    topics = rng.multinomial(2000, rng.dirichlet(np.full(500, 0.2), 6))
    best = minimize_scalar(lambda eta: -reference.log_evidence(topics, np.full(500, eta)), bounds=(0.01, 1)).x
    assert priors.fitted_word_prior(tables.as_table(topics.T), 6, threads) == pytest.approx(best, rel=0.03)

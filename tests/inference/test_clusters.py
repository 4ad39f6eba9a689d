import numpy as np
import pytest
from numpy.testing import assert_allclose

from plsakit.backends import memory
from plsakit.backends.checking import checked_rows
from plsakit.backends.threads import Threads
from plsakit.inference.census import take_census
from plsakit.inference.clusters import Clusters, Themes, classify
from plsakit.inference.loop import Betas
from plsakit.kernels import tables
from tests.reference import clusters as reference

ETA = 0.1


@pytest.fixture(params=[0, 2], ids=["dense", "strips"])
def problem(request, monkeypatch):
    monkeypatch.setattr("plsakit.inference.clusters._SPARSE", request.param)
    monkeypatch.setattr(memory, "block_size", lambda *_: 23)
    rng = np.random.default_rng(0)
    n = rng.poisson(rng.gamma(0.3, 0.2, (60, 300))).astype(float)
    n[0] = rng.poisson(1, 300)
    return rng, n, memory.MemoryBackend(checked_rows(np.vstack([n, np.zeros(300)])), 300, 8, Threads(1))


@pytest.mark.parametrize("n_topics", [1, 3, 8, 13, 70])
def test_mixture_matches_the_equations(problem, n_topics):
    rng, n, backend = problem
    counts, pi = rng.gamma(20, 0.1, (300, n_topics)), rng.dirichlet(np.full(n_topics, 9))
    equations = Clusters(backend, take_census(backend), n_topics, ETA)
    equations.start(tables.as_table(counts), pi)
    phi = reference.normalised(counts.T + ETA)
    for _ in range(3):
        objective = reference.log_likelihood(n, pi, phi) + ETA * np.log(phi).sum()
        assert_allclose(equations.iterate(Betas(), 0), objective / n.sum(), rtol=2e-6)
        assert_allclose(backend.gather("posteriors")[:60, :n_topics], reference.posteriors(n, pi, phi), atol=5e-4)
        pi, phi = reference.mixture_step(n, pi, phi, ETA)
        assert_allclose(equations.weights, pi, atol=1e-4)
        assert_allclose(equations.topics(), phi, rtol=2e-3)


@pytest.mark.parametrize(("n_topics", "n_themes"), [(3, 3), (4, 11), (17, 2), (8, 8), (140, 5), (24, 70)])
def test_ttmm_matches_the_equations(problem, n_topics, n_themes):
    rng, n, backend = problem
    counts, pi = rng.gamma(2, 1, (300, n_topics)), rng.dirichlet(np.full(n_themes, 9))
    equations = Themes(backend, take_census(backend), n_topics, n_themes, ETA)
    equations.themes = tau = rng.dirichlet(np.ones(n_topics), n_themes)
    equations.start(tables.as_table(counts), pi)
    phi = reference.normalised(counts.T + ETA)
    for _ in range(3):
        objective = reference.log_likelihood(n, pi, tau @ phi) + ETA * np.log(phi).sum()
        assert_allclose(equations.iterate(Betas(), 0), objective / n.sum(), rtol=2e-6)
        pi, tau, phi = reference.ttmm_step(n, pi, tau, phi, ETA)
        assert_allclose(equations.weights, pi, atol=1e-4)
        assert_allclose(equations.themes, tau, atol=1e-4)
        assert_allclose(equations.topics(), phi, rtol=2e-3)


@pytest.mark.parametrize("themes", [None, np.array([[0.7, 0.3], [0.2, 0.8]])])
def test_close_classes_stay_apart_in_a_document_of_100_000_words(themes):
    rng = np.random.default_rng(1)
    phi = reference.normalised(rng.gamma(1, 1, 20_000) * rng.uniform(0.99, 1.01, (2, 20_000))).astype(np.float32)
    n, pi = rng.multinomial(100_000, reference.normalised(phi.sum(axis=0, dtype=float)), 5), np.array([0.4, 0.6])
    expected = reference.posteriors(n, pi, phi.astype(float) if themes is None else themes @ phi)
    assert ((expected > 0.05) & (expected < 0.95)).any()
    assert_allclose(classify(phi, pi, themes, checked_rows(n), Threads(1)), expected, atol=0.01)

import numpy as np
import pytest

from plsakit.backends.checking import checked_rows
from plsakit.backends.memory import MemoryBackend
from plsakit.backends.threads import Threads
from plsakit.inference.aspects import Aspects
from plsakit.inference.census import Census, take_census
from plsakit.inference.loop import Betas, Loop
from plsakit.inference.search import smoothing_for
from plsakit.inference.starts import seeded_start
from tests.reference.plsa import normalised, planted


class Scripted:
    def __init__(self, objectives):
        self.objectives = iter(objectives)

    def iterate(self, betas, momentum):
        return next(self.objectives)


def test_momentum_falls_to_none_when_the_objective_worsens():
    loop = Loop(Scripted([1, 2, 3, 2.5, 4, 5]), max_iter=6, tol=0, accelerate=True)
    loop.converge(Betas())
    momenta = [step.momentum for step in loop.history]
    assert momenta[0] == momenta[4] == 0 and 0 < momenta[5] == momenta[1] < momenta[3]


def test_a_change_of_beta_is_no_setback():
    loop = Loop(Scripted([5, 6, 7, 1, 2]), max_iter=5, tol=0, accelerate=True)
    for beta in (1, 1, 0.8, 0.8, 0.8):
        loop.step(Betas(beta, beta))
    assert np.all(np.diff([step.momentum for step in loop.history]) > 0)


def test_one_flat_step_is_not_convergence():
    loop = Loop(Scripted([1, 2, 2, 3, 4, 4, 4, 4, 4, 9]), max_iter=10, tol=1e-3, accelerate=False)
    loop.converge(Betas())
    assert loop.converged and len(loop.history) == 9


def test_the_check_is_held_out_perplexity_and_its_slope_under_sharpening():
    counts = planted(80, 60)[0]
    backend = MemoryBackend(checked_rows(counts), 60, 5, Threads(1))
    equations = Aspects(backend, take_census(backend), 5, (0.0, 0.0), True, seed=0)
    equations.hold_out(0.2)
    equations.start(seeded_start(backend, equations.census, 5, 0), Betas())
    for _ in range(15):
        equations.iterate(Betas(), 0.0)

    seen = equations.census.word_counts > 0
    held = checked_rows(counts).split(0.2, seed=0)[1].matrix(60).toarray()[:, seen]
    theta = normalised(backend.gather("counts")[:, :5].astype(float))
    phi, unigram = (
        normalised(equations.counts[seen, :5].T.astype(float)),
        normalised(equations.census.word_counts[seen]),
    )

    def score(sharpness):
        sharpened = normalised(unigram * (phi / unigram) ** sharpness)
        return np.average(np.log(0.99 * theta @ sharpened + 0.01 * unigram), weights=held)

    check = equations.check()
    assert check.perplexity == pytest.approx(np.exp(-score(1)), rel=1e-5)
    assert check.blur == pytest.approx((score(1.001) - score(0.999)) / 0.002, abs=1e-4)


def test_smoothing_shrinks_each_words_topics_and_keeps_its_count():
    counts = planted(80, 60)[0]

    def stepped(smoothing):
        backend = MemoryBackend(checked_rows(counts), 60, 5, Threads(1))
        equations = Aspects(backend, take_census(backend), 5, (0.0, 0.0), False, 0, smoothing)
        equations.start(seeded_start(backend, equations.census, 5, 0), Betas())
        equations.iterate(Betas(), 0.0)
        return equations.counts[:, :5].astype(float)

    plain = stepped(0.0)
    wanted = normalised(plain + 7 / 5) * plain.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(stepped(7.0), wanted, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize(
    ("word_counts", "n_entries", "wanted"),
    [([50, 50, 0], 100, 0), ([5, 5, 0], 100, 0), ([150, 150, 0], 100, 1), ([20, 30, 1e12, 0, 0, 0], 50, 3)],
    ids=["no repeats", "weights", "repeats", "one huge count"],
)
def test_smoothing_follows_the_repeats(word_counts, n_entries, wanted):
    assert smoothing_for(Census(np.array(word_counts), sum(word_counts), 50, n_entries)) == pytest.approx(wanted)

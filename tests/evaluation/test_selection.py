import numpy as np
import pytest
from scipy.sparse import csr_array

from benchmarks.choosing_k import KINDS, planted
from plsakit import LSA, PLSA, InputError
from plsakit.evaluation.selection import Trial, _split, recommend, sweep


def trial(n_topics, perplexity, coherence=0.2, stability=0.9):
    return Trial(n_topics, perplexity, perplexity, perplexity, coherence, 0.8, stability)


@pytest.mark.parametrize("n_topics", [5, 20, 50])
def test_finds_the_planted_number(n_topics):
    found = sweep(PLSA(), planted(n_topics, 25 * n_topics + 200, 600, 60, 0.03, 0.02, seed=1))
    assert abs(found.n_topics - n_topics) <= 0.2 * n_topics and "levels off" in found.reason


def test_small_and_faint_topics_are_not_swallowed_by_large_ones():
    found = sweep(PLSA(), planted(50, *KINDS["uneven topics, shared words"]), [29, 54])
    assert found.n_topics == 54


def test_tries_just_the_given_numbers_and_is_repeatable():
    counts, fits = planted(3, 100, 60, 40, 0.1, 0.05), []
    found = sweep(PLSA(), counts, [6, 3, 1, 3], n_seeds=2, progress=lambda *fit: fits.append(fit))
    assert fits == [(1, 0), (1, 1), (3, 0), (3, 1), (6, 0), (6, 1)]
    assert found == sweep(PLSA(n_jobs=1), counts, np.array([1, 3, 6]), n_seeds=2)
    assert found.table().filter("recommended")["n_topics"].to_list() == [3]
    assert found.trials[0].perplexity == pytest.approx(found.unigram, rel=0.01)
    assert sweep(PLSA(), counts, [3], n_seeds=1).trials[0].stability is None


def test_where_perplexity_keeps_falling_the_other_measures_decide():
    found = recommend([trial(10, 600), trial(20, 500), trial(40, 450, 0.1, 0.6)], 1000)
    assert found.n_topics == 20 and "still falling at 40" in found.reason


def test_noise_is_called_noise():
    found = sweep(PLSA(), np.random.default_rng(0).poisson(0.3, (300, 100)))
    assert found.n_topics == 2 and "may be noise" in found.reason


def test_a_units_documents_are_held_out_together():
    units = np.arange(200) // 10
    train, test = _split(csr_array(np.eye(20)[units]), units)
    assert test.shape[0] == 40 and not set(train.indices) & set(test.indices)


@pytest.mark.parametrize(
    ("n_documents", "options", "cause"),
    [(9, {}, "at least 10 documents"), (20, {"candidates": [0, 2]}, "at least 1"), (20, {"n_seeds": 0}, "seeds")],
)
def test_refuses(n_documents, options, cause):
    with pytest.raises(InputError, match=cause):
        sweep(PLSA(), np.ones((n_documents, 5)), **options)


@pytest.mark.parametrize("estimator", [LSA(), PLSA(random_state=np.int32(1))], ids=str)
def test_signed_topics_and_a_numpy_seed(estimator):
    found = sweep(estimator, planted(3, 100, 60, 40, 0.1, 0.05), [1, 3], n_seeds=2)
    assert found.n_topics == 3 and found.trials[1].stability > 0.9

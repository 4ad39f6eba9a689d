"""What is particular to each model besides PLSA and LSA; test_contract.py has what they all promise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from plsakit import BTMM, LDA, PLSA, TTMM, InputError, MixtureOfUnigrams, Unigram
from plsakit.inference import gibbs

TOPICS = np.random.default_rng(0).dirichlet(np.full(300, 0.08), 5)
ALPHA = np.array([0.6, 0.4, 0.3, 0.2, 0.1])
THEMES = np.vstack([np.eye(5), [0.5, 0.5, 0, 0, 0], [0, 0.2, 0.3, 0.3, 0.2]])
SAMPLERS = [LDA(3, method="gibbs"), BTMM(3)]


def drawn(mixtures, length=100):
    return np.random.default_rng(1).multinomial(length, mixtures @ TOPICS)


def admixed(n_documents=800):
    mixtures = np.random.default_rng(2).dirichlet(ALPHA, n_documents)
    return drawn(mixtures), mixtures


def matched(found, planted):
    """The found row for each planted one, and the mean total variation distance between the two."""
    distances = np.abs(planted[:, None] - found).sum(axis=2) / 2
    rows, columns = linear_sum_assignment(distances)
    return columns, distances[rows, columns].mean()


@pytest.mark.parametrize("init", ["tempered", "random"])
@pytest.mark.parametrize("method", ["variational", "gibbs"])
def test_lda_recovers_planted_topics_and_priors(method, init):
    counts, mixtures = admixed()
    model = LDA(5, method=method, init=init).fit(counts)
    order, distance = matched(model.components_, TOPICS)
    assert distance < 0.1
    assert np.abs(model.doc_topic_[:, order] - mixtures).mean() < 0.03
    assert_allclose(model.doc_topic_prior_[order], ALPHA, rtol=0.2 if method == "gibbs" else 0.45)
    assert np.abs(model.transform(counts) - model.doc_topic_).mean() < 0.005
    if method == "gibbs":
        assert model.topic_word_prior_ == pytest.approx(0.08, rel=0.5)


def test_btmm_recovers_planted_topics():
    counts, mixtures = admixed()
    model = BTMM(5).fit(counts)
    order, distance = matched(model.components_, TOPICS)
    assert distance < 0.1 and np.abs(model.doc_topic_[:, order] - mixtures).mean() < 0.04


def test_btmm_beats_early_stopped_plsa_by_its_own_sweeps():
    counts, _ = admixed(400)
    model = BTMM(12).fit(counts[:200])
    early = PLSA(12, beta=1.0, early_stopping=True).fit(counts[:200])
    assert model.perplexity(counts[200:]) < early.perplexity(counts[200:])
    assert model.n_iter_ == model.max_iter
    assert np.abs(model.doc_topic_ - BTMM(12, max_iter=1).fit(counts[:200]).doc_topic_).max() > 0.1


def test_topics_never_return_to_a_document_under_btmm():
    counts, _ = admixed(100)
    early, late = (BTMM(20, topic_word_prior=0.1, init="random", max_iter=n).fit(counts) for n in (2, 300))
    assert (late.doc_topic_ > 1e-6).sum() < 0.5 * (early.doc_topic_ > 1e-6).sum()


def test_the_mixture_recovers_planted_clusters():
    weights = np.array([0.4, 0.25, 0.2, 0.1, 0.05])
    labels = np.random.default_rng(3).choice(5, 1000, p=weights)
    counts = drawn(np.eye(5)[labels], 30)
    model = MixtureOfUnigrams(5).fit(counts)
    order, distance = matched(model.components_, TOPICS)
    assert distance < 0.12 and adjusted_rand_score(labels, model.labels_) > 0.99
    assert_allclose(model.weights_[order], np.bincount(labels) / 1000, atol=0.005)
    assert_array_equal(model.predict(counts), model.labels_)
    assert (model.transform(model.sample(50, 60)).max(axis=1) > 0.999).all()


def test_ttmm_recovers_planted_themes():
    labels = np.random.default_rng(3).integers(7, size=1200)
    counts = drawn(THEMES[labels])
    model = TTMM(5, n_themes=7).fit(counts)
    assert adjusted_rand_score(labels, model.labels_) > 0.97
    order, distance = matched(model.themes_ @ model.components_, THEMES @ TOPICS)
    assert distance < 0.04 and matched(model.components_, TOPICS)[1] < 0.06
    assert_allclose(model.weights_[order], np.bincount(labels) / 1200, atol=0.01)
    assert_array_equal(model.predict(counts), model.labels_)
    assert_allclose(model.doc_theme_ @ model.themes_, model.doc_topic_, atol=1e-5)


@pytest.mark.parametrize(
    "model", [LDA(4, accelerate=False), MixtureOfUnigrams(7), TTMM(4, n_themes=9)], ids=lambda m: type(m).__name__
)
def test_em_is_monotone(model):
    model.set_params(init="random", tol=0, max_iter=30).fit(admixed(200)[0])
    objectives = [step.objective for step in model.history_]
    assert len(objectives) == 30 and np.diff(objectives).min() > -3e-6 and objectives[-1] > objectives[0] + 0.05


@pytest.mark.parametrize("model", [MixtureOfUnigrams(5), TTMM(5)], ids=lambda m: type(m).__name__)
def test_a_document_of_100_000_words_does_not_underflow(model):
    labels = np.arange(200) % 5
    counts = drawn(np.eye(5)[labels], np.r_[np.full(5, 100_000), np.full(195, 100)])
    model.fit(counts)
    assert adjusted_rand_score(labels, model.labels_) == 1 and np.isfinite(model.history_[-1].objective)
    assert_allclose(model.transform(counts[:1]) @ model.components_, TOPICS[:1], atol=0.01)


def test_the_unigram_model_is_the_words_frequencies():
    counts, _ = admixed(50)
    counts, model = counts[:, counts.any(axis=0)], Unigram(20)
    shares = counts.sum(axis=0) / counts.sum()
    assert_allclose(model.fit(counts).components_, [shares], rtol=1e-5)
    assert model.token_perplexity(counts) == pytest.approx(np.exp(-shares @ np.log(shares)), rel=1e-5)


def test_new_documents_of_lda_come_from_its_prior():
    model = LDA(5).fit(admixed()[0])
    model.doc_topic_prior_ = np.array([50.0, 50, 1e-3, 1e-3, 1e-3])
    assert_allclose(model.transform(model.sample(200, 500)).mean(axis=0), [0.5, 0.5, 0, 0, 0], atol=0.02)


@pytest.mark.parametrize("model", SAMPLERS, ids=str)
def test_samplers_refuse_what_cannot_be_tokens(model, monkeypatch):
    with pytest.raises(InputError, match="whole counts, but one is 0.5"):
        model.fit([[1, 2], [0.5, 3]])
    with pytest.raises(InputError, match="MB of memory, and .* is free"):
        model.fit([[1e13, 2], [1, 3]])
    monkeypatch.setattr(gibbs, "free_memory", lambda: 1e12)
    with pytest.raises(InputError, match="tokens of one document or word"):
        model.fit([[2e7, 2], [1, 3]])


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (LDA(method="Gibs"), "method"),
        (LDA(doc_topic_prior=0), "doc_topic_prior"),
        (LDA(tol=-1), "tol"),
        (BTMM(topic_word_prior="learn"), "topic_word_prior"),
        (MixtureOfUnigrams(init="kmeans"), "init"),
        (TTMM(n_themes=0), "n_themes"),
    ],
)
def test_bad_settings_are_named(model, name):
    with pytest.raises(InputError, match=f"{name} must be"):
        model.fit([[1, 2]])

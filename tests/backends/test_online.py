import numpy as np
import pytest

from plsakit import PLSA, DiskCounts, InputError, models
from plsakit.inference import online

EM_MODELS = ["PLSA", "LDA", "TTMM", "MixtureOfUnigrams", "Unigram"]


def passes(model, counts, size, n=3):
    for start in [*range(0, counts.shape[0], size)] * n:
        model.partial_fit(counts[start : start + size])
    return model


@pytest.mark.parametrize("name", EM_MODELS)
def test_three_passes_come_near_a_whole_fit_and_can_be_saved(name, counts):
    kind, train, test = getattr(models, name), counts[:1300], counts[1300:]
    model = passes(kind(5), train, 100)
    assert model.perplexity(test) < 1.1 * kind(5).fit(train).perplexity(test)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-4)
    loaded = kind.from_state(*model.state())
    np.testing.assert_array_equal(loaded.partial_fit(test).components_, model.partial_fit(test).components_)


@pytest.mark.parametrize("begin", ["fit", "partial_fit"])
def test_a_step_matches_the_equations(begin, counts, monkeypatch):
    monkeypatch.setattr(online, "_TOLERANCE", 1e-5)
    monkeypatch.setattr(online, "_MOST_STEPS", 1000)
    beta, eta, old, new = 0.8, 0.05, counts[:400].toarray(), counts[401:450].toarray()
    model = getattr(PLSA(5, beta=beta, topic_word_prior=eta), begin)(old)
    phi, shares, n, m = model.components_.astype(float), model.topic_shares_, old.sum(), new.sum()
    smoothed = phi + 0.02 * (old.sum(0) + new.sum(0)) / (n + m)
    theta = np.tile(shares, (len(new), 1))
    for _ in range(200):
        q = (theta[:, :, None] * smoothed) ** beta
        q *= new[:, None] / q.sum(axis=1, keepdims=True)
        theta = q.sum(axis=2) / new.sum(axis=1, keepdims=True)
    rate = 1 - (n / (n + m)) ** (1 if begin == "fit" else 5)
    before = phi * (n * shares[:, None] + eta * phi.shape[1]) - eta
    expected = (n + m) * ((1 - rate) * before / n + rate * q.sum(axis=0) / m) + eta
    model.partial_fit(new)
    np.testing.assert_allclose(model.doc_topic_, theta, atol=1e-3)
    np.testing.assert_allclose(model.components_, expected / expected.sum(axis=1, keepdims=True), rtol=2e-3, atol=1e-7)


@pytest.mark.parametrize("name", EM_MODELS[:4])
def test_a_new_word_joins_its_companions_topic_and_numbers_stay(name):
    old = np.repeat([[5, 5, 0, 0], [0, 0, 5, 5]], [30, 20], axis=0)
    model = getattr(models, name)(2).fit(old)
    model.partial_fit(np.tile([0, 0, 5, 5, 5], (40, 1)))
    assert model.components_.argmax(axis=0).tolist() == [0, 0, 1, 1, 1]
    assert model.topic_shares_ == pytest.approx([300 / 1100, 800 / 1100], abs=0.03)
    with pytest.raises(ValueError, match="4 features"):
        model.partial_fit(old)


def test_a_large_batch_is_shuffled_and_put_back_in_order_on_any_threads(counts, monkeypatch):
    monkeypatch.setattr(online, "_BATCH_ENTRIES", 2000)
    monkeypatch.setattr(online, "_WINDOW_ENTRIES", 10_000)
    one, two = (PLSA(5, n_jobs=n).fit(counts).partial_fit(X) for n, X in [(1, counts), (2, DiskCounts([counts]))])
    np.testing.assert_array_equal(one.components_, two.components_)
    np.testing.assert_array_equal(one.doc_lengths_, counts.sum(axis=1))
    assert np.abs(one.doc_topic_ - one.transform(counts)).mean() < 0.02


def test_seed_words_stay_with_their_topic(counts):
    word = int(counts.sum(axis=0).argmax())
    model = passes(PLSA(5, seed_words={"mine": [word]}), counts, 300, 1)
    assert model.components_[model.topic_names_.index("mine"), word] > 0.9999 * model.components_[:, word].sum()


def test_an_empty_batch_changes_nothing_and_a_changed_k_is_refused(counts):
    model = PLSA(5, max_iter=5).fit(counts)
    topics = model.components_
    assert model.partial_fit(np.zeros((3, 300))).components_ is topics
    with pytest.raises(InputError, match="cannot change"):
        model.set_params(n_components=4).partial_fit(counts)

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.utils.estimator_checks import check_estimator

from plsakit import LSA
from plsakit.models import lsa


def planted(n_documents=120, seed=0):
    topics = np.random.default_rng(0).dirichlet(np.full(60, 0.1), 4)
    rng = np.random.default_rng(seed)
    return rng.poisson(80 * rng.dirichlet(np.full(4, 0.3), n_documents) @ topics)


def test_matches_the_dense_decomposition():
    counts = planted()
    left, values, right = np.linalg.svd(counts.astype(float), full_matrices=False)
    model = LSA(4).fit(sp.csr_array(counts))
    np.testing.assert_allclose(model.singular_values_, values[:4], rtol=1e-4)
    np.testing.assert_allclose(model.doc_topic_ @ model.components_, left[:, :4] * values[:4] @ right[:4], atol=1e-2)
    np.testing.assert_allclose(model.transform(counts), model.doc_topic_, atol=1e-4)
    assert (model.components_.sum(axis=1) > 0).all()


def test_faint_dimensions_survive_beside_a_huge_count():
    counts = planted().astype(float)
    counts[0, 0] = 100_000
    model = LSA(5).fit(counts)
    np.testing.assert_allclose(model.singular_values_, np.linalg.svd(counts, compute_uv=False)[:5], rtol=1e-3)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(5), atol=1e-3)


def test_dimensions_past_the_rank_are_zero():
    model = LSA(5).fit(np.array([[1, 2, 0], [2, 4, 0], [0, 0, 3], [0, 0, 0]]))
    np.testing.assert_allclose(model.singular_values_, [5, 3, 0, 0, 0], rtol=1e-5)
    assert model.components_.shape == (5, 3) and not model.components_[2:].any()
    assert not model.doc_topic_[3].any()


def test_perplexity_follows_the_stated_conversion(monkeypatch):
    monkeypatch.setattr(lsa, "_SLAB", 500)
    counts = planted()
    held_out = np.random.default_rng(1).binomial(counts, 0.2)
    train = counts - held_out
    held_out[:, train.sum(axis=0) == 0] = 0
    model = LSA(4).fit(train)

    clipped = np.maximum(model.doc_topic_.astype(float) @ model.components_, 0)
    unigram = train.sum(axis=0) / train.sum()
    candidates = [
        (1 - e) * clipped**g / (clipped**g).sum(axis=1, keepdims=True) + e * unigram
        for g in lsa._EXPONENTS
        for e in lsa._SMOOTHINGS
    ]
    scores = np.array([(held_out * np.log(p + (held_out == 0))).sum(axis=1) for p in candidates])
    even, odd = scores[:, ::2].sum(axis=1), scores[:, 1::2].sum(axis=1)
    expected = np.exp(-(even[odd.argmax()] + odd[even.argmax()]) / held_out.sum())
    assert model.token_perplexity(held_out) == pytest.approx(expected, rel=1e-3)
    assert expected < 0.8 * np.exp(-(held_out * np.log(unigram + (held_out == 0))).sum() / held_out.sum())


def test_scores_a_single_unseen_document():
    assert 1 < LSA(4).fit(planted()).perplexity(planted(1, seed=2)) < 60


def test_survives_saving():
    model = LSA(3).fit(planted())
    again = LSA.from_state(*model.state())
    np.testing.assert_array_equal(again.transform(planted(5, seed=3)), model.transform(planted(5, seed=3)))
    np.testing.assert_array_equal(again.singular_values_, model.singular_values_)


def test_is_a_scikit_learn_estimator():
    check_estimator(LSA(2), on_skip=None)

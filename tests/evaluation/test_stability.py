import numpy as np
import pytest

from plsakit.evaluation.stability import similarity, stability

TOPICS = np.random.default_rng(0).dirichlet(np.full(300, 0.05), 12)


def test_the_same_topics_in_another_order_are_stable():
    assert stability(TOPICS, [TOPICS[::-1]]) == pytest.approx(1)
    assert stability(TOPICS[:1], [TOPICS[:1]]) == pytest.approx(1)


def test_only_the_topic_that_another_fit_lacks_is_unstable():
    found = stability(TOPICS, [np.vstack([TOPICS[1], TOPICS[1:]])])
    assert found[0] < 0.2 and found[1:] == pytest.approx(1)


def test_words_that_all_topics_share_do_not_make_them_alike():
    blurred = 0.2 * TOPICS + 0.8 * (zipf := 1 / np.arange(1, 301)) / zipf.sum()
    assert (similarity(blurred, blurred) - np.eye(12)).max() < 0.3

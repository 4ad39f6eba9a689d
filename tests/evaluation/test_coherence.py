from itertools import combinations
from math import log

import numpy as np
import pytest
from scipy.sparse import csr_array

from plsakit import InputError, coherence
from plsakit.evaluation.coherence import diversity

DOCUMENTS = [text.split() for text in ["a b b", "a b c", "a", "c d"]]


def plain_npmi(words, documents, window):
    windows = [set(d[at : at + window]) for d in documents if d for at in range(max(1, len(d) - window + 1))]

    def p(*some):
        return sum(set(some) <= held for held in windows) / len(windows)

    pairs = combinations(words, 2)
    return np.mean([log(p(a, b) / p(a) / p(b)) / -log(p(a, b)) if p(a, b) else -1 for a, b in pairs])


def test_npmi_worked_out_on_paper():
    ab, ac = log((2 / 4) / (3 / 4 * 2 / 4)) / log(2), log((1 / 4) / (3 / 4 * 2 / 4)) / log(4)
    assert coherence([["a", "b"], ["a", "c"], ["b", "c"], ["a", "d"]], DOCUMENTS) == pytest.approx([ab, ac, 0, -1])
    assert coherence([["a", "b", "c"]], DOCUMENTS) == pytest.approx([(ab + ac) / 3])


def test_umass_conditions_on_the_likelier_word():
    expected = [log(2 / 3), log(2 / 2), log(1 / 3)]
    assert coherence([["a", "c"], ["c", "a"], ["a", "d"]], DOCUMENTS, "umass") == pytest.approx(expected)


def test_a_repeated_word_stays_in_a_window_when_one_copy_leaves():
    # The windows are aba, bac and acc: a is in three, b in two, c in two, and b is with c in one.
    found = coherence([["a", "b"], ["b", "c"]], [["a", "b", "a", "c", "c"]], window=3)
    assert found == pytest.approx([0, log((1 / 3) / (4 / 9)) / log(3)])


@pytest.mark.parametrize("window", [2, 5, 12, None])
def test_matches_counting_every_window(window):
    rng = np.random.default_rng(0)
    documents = [rng.integers(15, size=rng.integers(20)).tolist() for _ in range(60)]
    topics = [rng.permutation(16)[:5].tolist() for _ in range(8)]
    expected = [plain_npmi(words, documents, window or 99) for words in topics]
    assert coherence(topics, documents, window=window) == pytest.approx(expected)
    if window is None:
        counts = csr_array([np.bincount(document, minlength=16) for document in map(np.int64, documents)])
        assert coherence(topics, counts) == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["npmi", "umass"])
@pytest.mark.parametrize("documents", [[["a", "b"]] * 3, [["x"]], [[]], []])
def test_is_finite_for_words_in_every_document_or_none(measure, documents):
    assert np.isfinite(coherence([["a", "b"], ["z", "a"]], documents, measure)).all()
    assert coherence([["a"]], documents, measure) == [0]


def test_words_that_are_always_together_score_one():
    assert coherence([["a", "b"]], [["a", "b"]] * 3) == [1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([["a", "b"], ["a"]], DOCUMENTS), "same number"),
        (([["a", "a"]], DOCUMENTS), "twice"),
        (([["a", "b"]], ["a b"]), "lists of tokens"),
        (([["a", "b"]], DOCUMENTS, "cv"), "npmi, umass"),
        (([["a", "b"]], DOCUMENTS, "npmi", 1), "at least 2"),
        (([[0, 3]], np.ones((2, 3))), "from 0 to 2"),
        (([[0, 1]], np.ones((2, 3)), "npmi", 5), "no word order"),
    ],
)
def test_refuses(arguments, cause):
    with pytest.raises(InputError, match=cause):
        coherence(*arguments)


def test_diversity():
    assert diversity([["a", "b"], ["b", "c"]]) == 0.75


def test_columns_may_have_a_narrow_type():
    counts, top = np.random.default_rng(0).poisson(0.5, (50, 256)), np.array([[255, 3, 100]])
    assert coherence(top.astype(np.uint8), counts) == coherence(top, counts)

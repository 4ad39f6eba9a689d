"""Ranking documents for queries. A match has a score above 0, and of equal scores the earlier document comes first.

Results go in flat arrays with the same number of places for each query, best first. A place left over has score 0.
"""

import numpy as np

from plsakit.kernels.jit import Floats, FloatsOut, Indices, IndicesOut, Offsets, OffsetsOut, Table, inline, kernel
from plsakit.kernels.steps import TINY
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import load, splat, store, total

_BLOCK = 64  # scores that one vector comparison can rule out together
_LAST = 2**32 - 1
_SURE = 1e12  # more than any sum


@inline
def _sift(heap: OffsetsOut, size: int, key: int) -> None:
    """Replace the least key of a heap."""
    at = 0
    while 2 * at + 1 < size:
        left, right = 2 * at + 1, min(2 * at + 2, size - 1)
        child = right if heap[right] < heap[left] else left
        if key <= heap[child]:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = key


@inline
def _keep_best(scores: Floats, places: IndicesOut, best: FloatsOut) -> None:
    # Positive floats order as their bits do, so a score and its place make one whole number to compare.
    bits, size = scores.view(np.int32), len(places)
    heap = np.full(size, _LAST, np.int64)
    for first in range(0, len(bits), _BLOCK):
        block, most = bits[first : first + _BLOCK], np.int32(0)
        for at in range(len(block)):
            most = max(most, block[at])
        if most > heap[0] >> 32:
            for at in range(len(block)):
                if block[at] > heap[0] >> 32:
                    _sift(heap, size, int(block[at]) * 2**32 + _LAST - first - at)
    for last in range(size - 1, -1, -1):
        places[last] = _LAST - (heap[0] & _LAST)
        best[last] = scores[places[last]] if heap[0] >> 32 else 0
        _sift(heap, last, heap[last])


@kernel
def keep_best(scores: Floats, places: IndicesOut, best: FloatsOut) -> None:
    """The places and values of the highest scores."""
    _keep_best(scores, places, best)


@kernel
def retrieve(
    starts: Offsets,
    terms: Indices,
    factors: Floats,
    lists: Offsets,
    listed: Indices,
    weights: Floats,
    n_documents: int,
    n_late: int,
    n_sure: int,
    documents: IndicesOut,
    best: FloatsOut,
) -> None:
    """The best documents for each query by Σ factor · weight, over its terms and those terms' lists of documents.

    The `n_sure` best by all but its last `n_late` terms come first, whatever those add.
    """
    scores, top = np.empty(n_documents, np.float32), len(documents) // (len(starts) - 1)
    sure, early = np.empty(n_sure, np.int32), np.empty(n_sure, np.float32)
    for query in range(len(starts) - 1):
        scores[:] = 0
        for entry in range(starts[query], starts[query + 1]):
            if entry == starts[query + 1] - n_late and n_sure:
                _keep_best(scores, sure, early)
                for place in range(n_sure):
                    scores[sure[place]] += _SURE * (early[place] > 0)
            term, factor = terms[entry], factors[entry]
            for at in range(np.uint64(lists[term]), np.uint64(lists[term + 1])):  # unsigned: no test for negatives
                scores[np.uint32(listed[at])] += factor * weights[at]
        _keep_best(scores, documents[query * top : (query + 1) * top], best[query * top : (query + 1) * top])


@kernel
def add_topics(
    starts: Offsets,
    words: Indices,
    factors: Floats,
    word_topic: Table,
    shares: Floats,
    first_topic: int,
    terms: IndicesOut,
    new_factors: FloatsOut,
) -> None:
    """Each query's words followed by its main topics, as many as `terms` has room for, numbered from `first_topic`.

    A topic's factor is Σ_w factor_w P(z|w), scaled so that their norm is that of the words'.
    """
    n_topics = (len(terms) - starts[-1] + starts[0]) // (len(starts) - 1)
    mixture, at = np.empty(len(shares), np.float32), 0
    for query in range(len(starts) - 1):
        mixture[:], squares = 0, 0.0
        for entry in range(starts[query], starts[query + 1]):
            word, factor = words[entry], factors[entry]
            terms[at], new_factors[at] = word, factor
            at += 1
            if word < len(word_topic):
                squares += factor * factor
                mass = splat(0.0)
                for k in range(0, len(shares), LANES):
                    mass += load(word_topic[word], k) * load(shares, k)
                scale = splat(factor / max(total(mass), TINY))
                for k in range(0, len(shares), LANES):
                    store(mixture, k, load(mixture, k) + load(word_topic[word], k) * load(shares, k) * scale)
        _keep_best(mixture, terms[at : at + n_topics], new_factors[at : at + n_topics])
        topic_squares = TINY
        for place in range(at, at + n_topics):
            topic_squares += new_factors[place] ** 2
        for place in range(at, at + n_topics):
            terms[place] += first_topic
            new_factors[place] *= np.sqrt(squares / topic_squares)
        at += n_topics

"""Ranking documents for queries. A match has a score above 0, and of equal scores the earlier document comes first.

Results go in flat arrays with the same number of places for each query, best first. A place left over has score 0.
"""

import numpy as np

from plsakit.kernels.group import dots, rows_at
from plsakit.kernels.jit import Floats, FloatsOut, Indices, IndicesOut, Offsets, OffsetsOut, Table, inline, kernel
from plsakit.kernels.steps import TINY, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import load, splat, store, total

_BLOCK = 64  # scores that one vector comparison can rule out together
_LAST = 2**32 - 1
PAIRED_WORDS = 64  # only this many of a query's distinct words count in pairs
OPENING = 10.0  # words over which the bonus for coming early falls by a factor of e
_OPENING_BONUS = np.exp(-np.arange(8 * OPENING) / OPENING).astype(np.float32)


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
    documents: IndicesOut,
    best: FloatsOut,
) -> None:
    """The best documents for each query by Σ factor · weight, over its terms and those terms' lists of documents."""
    scores, top = np.empty(n_documents, np.float32), len(documents) // (len(starts) - 1)
    for query in range(len(starts) - 1):
        scores[:] = 0
        for entry in range(starts[query], starts[query + 1]):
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
    strength: float,
    terms: IndicesOut,
    new_factors: FloatsOut,
) -> None:
    """Each query's words followed by its main topics, as many as `terms` has room for, numbered from `first_topic`.

    A topic's factor is Σ_w factor_w P(z|w), scaled so that their norm is `strength` times the norm of the words'.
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
            new_factors[place] *= strength * np.sqrt(squares / topic_squares)
        at += n_topics


@kernel
def match_words(
    words: Indices,
    factors: Floats,
    phrase: Indices,
    idf: Floats,
    candidates: Indices,
    starts: Offsets,
    tokens: Indices,
    norms: Floats,
    doc_topic: Table,
    word_topic: Table,
    slots: IndicesOut,
    pairing: float,
    opening: float,
    smoothing: float,
    saturation: float,
    scores: FloatsOut,
) -> None:
    """scores[c] = Σ_w factor_w S(t_w) + pairing Σ_pairs min(idf) S(n_pair / norm), with S(t) = t / (t + saturation) and

        t_w = Σ_places of w (1 + opening · e^(−place / OPENING)) / norm + smoothing · Σ_z θ_z φ_zw

    The query has the distinct `words` and reads as `phrase`. A pair is two neighbours in it, in either order.
    `slots` has a zero for each word of the vocabulary, and is left so.
    """
    n_words, n_paired = len(words), min(len(words), PAIRED_WORDS) + 1
    for slot in range(n_words):
        slots[words[slot]] = slot + 1
    pair_of, weights, n_pairs = np.zeros((n_paired, n_paired), np.int32), np.zeros(len(phrase) + 1, np.float32), 0
    for at in range(1, len(phrase)):
        a, b = slots[phrase[at - 1]], slots[phrase[at]]
        if max(a, b) < n_paired:
            if pair_of[a, b] == 0:
                n_pairs += 1
                pair_of[a, b] = pair_of[b, a] = n_pairs
            weights[pair_of[a, b]] += pairing * min(idf[phrase[at - 1]], idf[phrase[at]])

    found, pairs = np.zeros((n_words + 1, LANES), np.float32), np.zeros((n_pairs + 1, LANES), np.float32)
    lanes = np.zeros(LANES, np.float32)
    for first in range(0, len(candidates), LANES):
        n_lanes = min(LANES, len(candidates) - first)
        for lane in range(n_lanes):
            document, before = candidates[first + lane], 0
            text, unit = tokens[starts[document] : starts[document + 1]], 1 / norms[document]
            for place in range(len(text)):
                slot = slots[np.uint32(text[place])]
                if slot:
                    found[slot, lane] += unit * (1 + opening * _OPENING_BONUS[min(place, len(_OPENING_BONUS) - 1)])
                    if before and max(slot, before) < n_paired:
                        pairs[pair_of[before, slot], lane] += unit
                before = slot
        mixtures, sums = rows_at(doc_topic, candidates, first, len(candidates)), splat(0.0)
        for slot in range(1, n_words + 1):
            t = load(found, slot * LANES)
            if words[slot - 1] < len(word_topic):
                t += smoothing * dots(word_topic, words[slot - 1], mixtures)
            sums += factors[slot - 1] * t / (t + saturation)
            store(found, slot * LANES, splat(0.0))
        for pair in range(1, n_pairs + 1):
            t = load(pairs, pair * LANES)
            sums += weights[pair] * t / (t + saturation)
            store(pairs, pair * LANES, splat(0.0))
        store(lanes, 0, sums)
        for lane in range(n_lanes):
            scores[first + lane] = lanes[lane]
    for word in words:
        slots[word] = 0


@kernel
def feed_back(
    doc_topic: Table, centre: Floats, sharpness: float, term_weight: float, documents: IndicesOut, scores: FloatsOut
) -> None:
    """Blend the documents' scores with their likeness to the best of them, and put them in the new order.

    A document's profile is the unit vector along √θ − centre, and its likeness is the dot product with
    Σ (score / best score)^sharpness · profile. Both parts of the blend are scaled to a maximum of 1.
    """
    n, width = len(documents), len(centre)
    profiles, likeness = workspace(n + 1, width), np.empty(n, np.float32)  # the last row is their weighted sum
    best = most = np.float32(TINY)
    for row in range(n):
        best = max(best, scores[row])
    for row in range(n):
        profile, mixture = profiles[row], doc_topic[documents[row]]
        mass = squares = splat(0.0)
        for k in range(0, width, LANES):
            mass += load(mixture, k)
        if total(mass) > 0:  # a document that the topics know no word of has only zeros
            for k in range(width):
                profile[k] = np.sqrt(mixture[k]) - centre[k]
        for k in range(0, width, LANES):
            squares += load(profile, k) * load(profile, k)
        shrink, weight = splat(1 / np.sqrt(total(squares) + 1e-12)), splat((scores[row] / best) ** sharpness)
        for k in range(0, width, LANES):
            store(profile, k, load(profile, k) * shrink)
            store(profiles, n * width + k, load(profiles, n * width + k) + weight * load(profile, k))
    for row in range(n):
        products = splat(0.0)
        for k in range(0, width, LANES):
            products += load(profiles, row * width + k) * load(profiles, n * width + k)
        likeness[row] = max(total(products), 0)
        most = max(most, likeness[row])
    for row in range(n):  # no candidate may end at 0, which would mean no match
        likeness[row] = max(term_weight * scores[row] / best + (1 - term_weight) * likeness[row] / most, 1e-9)
    before = documents.copy()
    _keep_best(likeness, documents, scores)
    for row in range(n):
        documents[row] = before[documents[row]]

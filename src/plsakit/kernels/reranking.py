"""Scoring the candidates of one query more closely than lists of documents allow.

The candidates' *bags* are sparse rows over a small vocabulary of their own, which begins with the query's words. It
stays in cache, where the index's would not.
"""

import numpy as np

from plsakit.kernels.group import dots, rows_at
from plsakit.kernels.jit import Floats, FloatsOut, Indices, IndicesOut, Offsets, Table, inline, kernel
from plsakit.kernels.steps import TINY, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, splat, store, total

OPENING = 10.0  # words over which the bonus for coming early falls by a factor of e
_OPENING_BONUS = np.exp(-np.arange(8 * OPENING) / OPENING).astype(np.float32)
_DAMPED = np.log1p(np.arange(256)).astype(np.float32)
_SPACE, _FULL = 32, 2**48  # four letters of 16 bits each make one number, which is at least _FULL once all are there
_SCATTER = 0x2545F4914F6CDD1D


@kernel
def gather_bags(
    words: Indices, candidates: Indices, starts: Offsets, tokens: Indices, opening: float, slots: IndicesOut
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The bags' starts, words and counts; their vocabulary as the index's columns; and a table (words, candidates) of

        Σ_places of w (1 + opening · e^(−place / OPENING))

    for the query's distinct `words`. `slots` has a zero for each word of the index, and is left so.
    """
    n, n_tokens = len(candidates), 0
    for document in candidates:
        n_tokens += starts[document + 1] - starts[document]
    room, n_seen, n_entries = min(len(slots), len(words) + n_tokens) + 1, len(words), 0
    vocabulary, tally = np.empty(room, np.int32), np.zeros(room, np.int32)
    ends, held, counts = np.zeros(n + 1, np.int64), np.empty(n_tokens + 1, np.int32), np.empty(n_tokens, np.int32)
    found = np.zeros((len(words), n + -n % LANES), np.float32)
    for place in range(len(words)):
        vocabulary[place], slots[words[place]] = words[place], place + 1
    for row in range(n):
        text = tokens[starts[candidates[row]] : starts[candidates[row] + 1]]
        for place in range(len(text)):
            # Whether a word is new is too close to chance to branch on, so it is written down and then kept or not.
            word = np.uint32(text[place])
            known = slots[word]
            vocabulary[np.uint64(n_seen)] = word
            n_seen += known == 0
            slots[word] = known = known + n_seen * (known == 0)
            slot = np.uint32(known - 1)
            held[np.uint64(n_entries)] = slot
            n_entries += tally[slot] == 0
            tally[slot] += 1
            if slot < len(words):
                found[slot, row] += 1 + opening * _OPENING_BONUS[min(place, len(_OPENING_BONUS) - 1)]
        ends[row + 1] = n_entries
        for at in range(np.uint64(ends[row]), np.uint64(n_entries)):
            counts[at], tally[np.uint32(held[at])] = tally[np.uint32(held[at])], 0
    for word in vocabulary[:n_seen]:
        slots[word] = 0
    return ends, held[:n_entries], counts[:n_entries], vocabulary[:n_seen], found


@inline
def _closest(ends: Offsets, held: Indices, vocabulary: Indices, found: Table, rarities: Floats) -> Table:
    """For each candidate and each of the query's first eight words q, the largest cosine between q and another word w
    of the candidate: (candidates that have both) · rarity_q · rarity_w."""
    n, n_words = len(ends) - 1, min(len(found), LANES)
    cosines, closest = workspace(len(vocabulary), LANES), workspace(n, LANES)
    for row in range(n):
        for slot in range(n_words):
            closest[row, slot] = rarities[vocabulary[slot]] * (found[slot, row] > 0)
        own = load(closest, row * LANES)
        for at in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            store(cosines, held[at] * LANES, load(cosines, held[at] * LANES) + own)
    for slot in range(n_words):
        cosines[slot, slot] = 0
    for slot in range(len(vocabulary)):
        store(cosines, slot * LANES, load(cosines, slot * LANES) * rarities[np.uint32(vocabulary[slot])])
    for row in range(n):
        most = splat(0.0)
        for at in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            most = at_least(most, load(cosines, held[at] * LANES))
        store(closest, row * LANES, most)
    return closest


@kernel
def match_words(
    factors: Floats,
    ends: Offsets,
    held: Indices,
    vocabulary: Indices,
    found: Table,
    rarities: Floats,
    candidates: Indices,
    norms: Floats,
    doc_topic: Table,
    word_topic: Table,
    smoothing: float,
    association: float,
    saturation: float,
    scores: FloatsOut,
) -> None:
    """scores = Σ_w factor_w t_w / (t_w + saturation), scaled to a maximum of 1, where

    t_w = found_w / norm + smoothing · Σ_z θ_z φ_zw + association · (the cosine of w's closest word in the candidate)
    """
    closest, lanes = _closest(ends, held, vocabulary, found, rarities), np.zeros(LANES, np.float32)
    best = np.float32(TINY)
    for first in range(0, len(candidates), LANES):
        n_lanes = min(LANES, len(candidates) - first)
        for lane in range(n_lanes):
            lanes[lane] = 1 / norms[candidates[first + lane]]
        mixtures, units, sums = rows_at(doc_topic, candidates, first, len(candidates)), load(lanes, 0), splat(0.0)
        for slot in range(len(factors)):
            t = units * load(found, slot * found.shape[1] + first)
            if vocabulary[slot] < len(word_topic):
                t += smoothing * dots(word_topic, vocabulary[slot], mixtures)
            if slot < LANES:
                for lane in range(n_lanes):
                    lanes[lane] = closest[first + lane, slot]
                t += association * load(lanes, 0)
            sums += factors[slot] * t / (t + saturation)
        store(lanes, 0, sums)
        for lane in range(n_lanes):
            scores[first + lane], best = lanes[lane], max(best, lanes[lane])
    for row in range(len(scores)):
        scores[row] /= best


@inline
def _place(grams: Offsets, gram: int) -> int:
    """Where a gram is, or would go, in a table that has empty places and a power of two for its size."""
    at = (gram * _SCATTER >> 32) & (len(grams) - 1)
    while grams[np.uint64(at)] != 0 and grams[np.uint64(at)] != gram:
        at = (at + 1) & (len(grams) - 1)
    return at


@kernel
def match_letters(
    query: Indices,
    rows: Indices,
    candidates: Indices,
    starts: Offsets,
    tokens: Indices,
    spelt: Offsets,
    letters: Indices,
    norms: Floats,
    saturation: float,
    weight: float,
    scores: FloatsOut,
) -> None:
    """Add to the scores of these `rows` by BM25 on runs of four letters, as if they were the whole collection.

    Word w is `letters[spelt[w] : spelt[w + 1]]`, and ends in a space, as each word of the `query` does. What is added
    is `weight` times the lead over the last of the rows, as a share of the best one's score.
    """
    size = 1024
    while size < 8 * len(query):
        size *= 2
    grams, numbers, n_grams, gram = np.zeros(size, np.int64), np.zeros(size, np.int32), 0, _SPACE
    for letter in query:
        gram = gram << 16 | letter & 0xFFFF
        place = _place(grams, gram)
        if grams[place] == 0 and not 0 <= gram < _FULL:
            n_grams += 1
            grams[place], numbers[place] = gram, n_grams

    counts = np.zeros((n_grams + 1, len(rows)), np.int32)  # the first line is for all that the query lacks
    for row in range(len(rows)):
        document, gram = candidates[rows[row]], _SPACE
        for word in tokens[starts[document] : starts[document + 1]]:
            for at in range(np.uint64(spelt[word]), np.uint64(spelt[word + 1])):
                gram = gram << 16 | letters[at] & 0xFFFF
                counts[np.uint32(numbers[np.uint64(_place(grams, gram))]), row] += 1

    sums, least, most = np.zeros(len(rows), np.float32), np.inf, TINY
    for number in range(1, n_grams + 1):
        n_holders = 0
        for row in range(len(rows)):
            n_holders += counts[number, row] > 0
        idf = np.log((len(rows) + 1) / (n_holders + 0.5))
        for row in range(len(rows) if n_holders else 0):
            sums[row] += idf * counts[number, row] / (counts[number, row] + saturation * norms[candidates[rows[row]]])
    for row in range(len(rows)):
        least, most = min(least, sums[row]), max(most, sums[row])
    for row in range(len(rows)):
        scores[rows[row]] += weight * (sums[row] - least) / most


@inline
def _likeness_in_topics(says: Floats, candidates: Indices, doc_topic: Table, centre: Floats) -> FloatsOut:
    """Each profile's dot product with Σ say · profile, a profile being the unit vector along √θ − centre."""
    n, width = len(candidates), len(centre)
    profiles, likeness = workspace(n + 1, width), np.empty(n, np.float32)  # the last row is their weighted sum
    for row in range(n):
        profile, mixture = profiles[row], doc_topic[candidates[row]]
        mass = squares = splat(0.0)
        for k in range(0, width, LANES):
            mass += load(mixture, k)
        if total(mass) > 0:  # a document that the topics know no word of has only zeros
            for k in range(width):
                profile[k] = np.sqrt(mixture[k]) - centre[k]
        for k in range(0, width, LANES):
            squares += load(profile, k) * load(profile, k)
        shrink = splat(1 / np.sqrt(total(squares) + 1e-12))
        for k in range(0, width, LANES):
            store(profile, k, load(profile, k) * shrink)
            store(profiles, n * width + k, load(profiles, n * width + k) + says[row] * load(profile, k))
    for row in range(n):
        products = splat(0.0)
        for k in range(0, width, LANES):
            products += load(profiles, row * width + k) * load(profiles, n * width + k)
        likeness[row] = max(total(products), 0)
    return likeness


@inline
def _likeness_in_words(
    says: Floats, ends: Offsets, held: Indices, counts: Indices, vocabulary: Indices, idf: Floats
) -> FloatsOut:
    """The same for profiles along log(1 + n) · idf."""
    n, own = len(says), np.empty(len(vocabulary), np.float32)
    profiles, summed = np.empty(len(held), np.float32), np.zeros(len(vocabulary), np.float32)
    shrinks, likeness = np.empty(n, np.float32), np.empty(n, np.float32)
    for slot in range(len(vocabulary)):
        own[slot] = idf[np.uint32(vocabulary[slot])]
    for row in range(n):
        entries, squares = range(np.uint64(ends[row]), np.uint64(ends[row + 1])), np.float32(TINY)
        for at in entries:
            profiles[at] = _DAMPED[min(np.uint32(counts[at]), np.uint32(len(_DAMPED) - 1))] * own[np.uint32(held[at])]
            squares += profiles[at] * profiles[at]
        shrinks[row] = 1 / np.sqrt(squares)
        if says[row] > 0:
            for at in entries:
                summed[np.uint32(held[at])] += says[row] * shrinks[row] * profiles[at]
    for row in range(n):
        products = np.float32(0)
        for at in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            products += profiles[at] * summed[np.uint32(held[at])]
        likeness[row] = products * shrinks[row]
    return likeness


@kernel
def feed_back(
    ends: Offsets,
    held: Indices,
    counts: Indices,
    vocabulary: Indices,
    idf: Floats,
    candidates: Indices,
    doc_topic: Table,
    centre: Floats,
    sharpness: float,
    term_weight: float,
    scores: FloatsOut,
) -> None:
    """Blend the scores with the candidates' likeness to the best of them, which is half in topics and half in words.

    A candidate's say in what is best is (score / best score)^sharpness. Each part is scaled to a maximum of 1.
    """
    n, says = len(scores), np.empty(len(scores), np.float32)
    best = most_in_topics = most_in_words = np.float32(TINY)
    for row in range(n):
        best = max(best, scores[row])
    for row in range(n):
        say = (scores[row] / best) ** sharpness
        says[row] = say if say > 1e-6 else 0
    in_topics = _likeness_in_topics(says, candidates, doc_topic, centre)
    in_words = _likeness_in_words(says, ends, held, counts, vocabulary, idf)
    for row in range(n):
        most_in_topics, most_in_words = max(most_in_topics, in_topics[row]), max(most_in_words, in_words[row])
    for row in range(n):  # no candidate may end at 0, which would mean no match
        likeness = (in_topics[row] / most_in_topics + in_words[row] / most_in_words) / 2
        scores[row] = max(term_weight * scores[row] / best + (1 - term_weight) * likeness, 1e-9)

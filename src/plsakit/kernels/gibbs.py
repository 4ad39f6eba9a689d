"""Collapsed Gibbs sampling of tokens' topics.

Tokens come as three parallel arrays: their rows in the documents' table of counts n_dz, their rows in the words' table
n_wz, and their topics. A draw is dense: all topics' weights are summed eight at a time, and nothing branches on them.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from plsakit.kernels.jit import DoublesOut, Floats, Indices, IndicesOut, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import FLOATS, INT32, INTS, Vector, call, instruction, load, splat, store, total, vector

_AHEAD = 4  # tokens, by which a word's row is fetched before it is needed
_NEGLIGIBLE = 1e-9  # of the total weight; a topic with less can only have been drawn by rounding


@instruction(vector)
def _sums_before(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """In each lane, the sum of the lanes before it."""

    def shifted(by: int) -> ir.Value:
        return builder.shuffle_vector(x, FLOATS(None), INTS([i - by if i >= by else LANES for i in range(LANES)]))

    x = shifted(1)
    for distance in (1, 2, 4):
        x = builder.fadd(x, shifted(distance))
    return x


@instruction(types.uint64)
def _count_at_most(builder: ir.IRBuilder, x: ir.Value, bound: ir.Value) -> ir.Value:
    """In how many lanes x is at most the bound."""
    mask = builder.zext(builder.bitcast(builder.fcmp_ordered("<=", x, bound), ir.IntType(LANES)), ir.IntType(64))
    return builder.ctpop(mask)


@instruction(types.void)
def _prefetch(builder: ir.IRBuilder, array: Any, offset: ir.Value) -> None:
    address = builder.gep(array.data, [offset])
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(3), INT32(1))


@inline
def _next(state: np.uint64) -> tuple[np.uint64, np.float32]:
    """Knuth's 64-bit congruential generator, and its top bits as a number strictly between 0 and 1."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.float32(np.int32(state >> np.uint64(40)) | 1) * np.float32(2.0**-24)


@inline
def _by_lane(width: int) -> np.ndarray:
    """The columns in the order in which `_pick` counts them, and one more for a draw that rounds past the end."""
    order = np.zeros(width + 1, np.uint32)
    for column in range(width):
        order[column % LANES * (width // LANES) + column // LANES] = column
    return order


@inline
def _pick(running: Table, lanes: Vector, uniform: np.float32, order: np.ndarray) -> tuple[np.uint64, np.float32, bool]:
    """A topic drawn by weight, the total weight, and whether the draw is sound.

    `running` holds eight zeros and then each lane's running sum of the weights, which end at `lanes`.
    """
    mass = total(lanes)
    targets, passed = splat(uniform * mass) - _sums_before(lanes), np.uint64(0)
    for k in range(LANES, running.shape[1], LANES):
        passed += _count_at_most(load(running, k), targets)
    topic = np.uint64(order[passed])
    return topic, mass, running[0, topic + np.uint64(LANES)] - running[0, topic] > mass * np.float32(_NEGLIGIBLE)


@kernel
def draw_topics(
    documents: Indices, words: Indices, mixtures: Table, word_topic: Table, seed: int, topics: IndicesOut
) -> None:
    """Draw each token's topic with probability ∝ mixtures[d, z] word_topic[w, z]."""
    width, state = mixtures.shape[1], np.uint64(seed)
    running, order = workspace(1, LANES + width), _by_lane(width)
    for at in range(len(topics)):
        lanes = splat(0.0)
        for k in range(0, width, LANES):
            lanes += load(mixtures, documents[at] * width + k) * load(word_topic, words[at] * width + k)
            store(running, LANES + k, lanes)
        state, uniform = _next(state)
        topic, _, sound = _pick(running, lanes, uniform, order)
        topics[at] = topic if sound else 0


@kernel
def count_topics(rows: Indices, topics: Indices, counts: TableOut) -> None:
    """counts[rows[i], topics[i]] += 1."""
    for at in range(len(topics)):
        counts[np.uint32(rows[at]), np.uint32(topics[at])] += 1


@kernel
def resample(
    starts: Offsets,
    ends: Offsets,
    documents: Indices,
    words: Indices,
    topics: IndicesOut,
    doc_counts: TableOut,
    word_counts: TableOut,
    totals: DoublesOut,
    masses: Table,
    doc_prior: Floats,
    word_prior: float,
    priors_total: DoublesOut,
    seed: int,
) -> float:
    """Draw again the topic of each token in blocks b, from `starts[b]` to `ends[b]`, with its own count left out:

        P(z) ∝ (n_dz + doc_prior[z]) (n_wz + word_prior) masses[b, z] / (totals[b, z] + priors_total[b])

    The blocks must share no document and no word. They take turns token by token, so that the processor can work on
    one while it waits for another. `totals` is flat. Returns the sum of the logarithms of the tokens' total weights.
    """
    width, n_blocks, state = doc_counts.shape[1], len(starts), np.uint64(seed)
    running, order, scales = workspace(1, LANES + width), _by_lane(width), workspace(n_blocks, width)
    own_totals = totals.copy().reshape(n_blocks, width)  # so that no cache line is written by two threads
    smoothing, log_sum, product = splat(word_prior), 0.0, 1.0

    def move(block: np.uint64, at: np.uint64, topic: np.uint64, change: np.float32) -> None:
        doc_counts[np.uint32(documents[at]), topic] += change
        word_counts[np.uint32(words[at]), topic] += change
        own_totals[block, topic] += change
        scales[block, topic] = masses[block, topic] / np.float32(own_totals[block, topic] + priors_total[block])

    longest = 0
    for b in range(n_blocks):
        longest = max(longest, ends[b] - starts[b])
        for k in range(width):
            scales[b, k] = masses[b, k] / np.float32(own_totals[b, k] + priors_total[b])
        if starts[b] < ends[b]:
            move(np.uint64(b), np.uint64(starts[b]), np.uint64(topics[starts[b]]), np.float32(-1))

    for step in range(longest):
        for block in range(np.uint64(n_blocks)):
            at, end = np.uint64(starts[block] + step), np.uint64(ends[block])
            if at >= end:
                continue
            document, word, own = documents[at] * width, words[at] * width, np.int64(block) * width
            coming = words[min(at + np.uint64(_AHEAD), end - np.uint64(1))] * width
            lanes = splat(0.0)
            for k in range(0, width, LANES):
                _prefetch(word_counts, coming + k)
                share = (load(doc_counts, document + k) + load(doc_prior, k)) * load(scales, own + k)
                lanes += share * (load(word_counts, word + k) + smoothing)
                store(running, LANES + k, lanes)
            state, uniform = _next(state)
            topic, mass, sound = _pick(running, lanes, uniform, order)
            if sound:
                topics[at] = topic
            move(block, at, np.uint64(np.uint32(topics[at])), np.float32(1))
            at += np.uint64(1)
            if at < end:  # a turn early, since a vector load stalls on a number that has just been stored
                move(block, at, np.uint64(np.uint32(topics[at])), np.float32(-1))
            product *= mass
            if not 1e-250 < product < 1e250:
                log_sum, product = log_sum + math.log(product), 1.0
    for k in range(len(totals)):
        totals[k] = own_totals.flat[k]
    return log_sum + math.log(product)

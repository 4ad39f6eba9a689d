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
def _pick(running: Floats, at: int, width: int, uniform: np.float32, order: np.ndarray) -> tuple[int, np.float32]:
    """A topic drawn by weight, or -1 if rounding fell on one without weight, and the total weight.

    From `at` on, `running` holds eight zeros and then each lane's running sum of the weights.
    """
    lanes = load(running, at + width)
    mass = total(lanes)
    targets, passed = splat(uniform * mass) - _sums_before(lanes), np.uint64(0)
    for k in range(LANES, LANES + width, LANES):
        passed += _count_at_most(load(running, at + k), targets)
    topic = np.int64(order[passed])
    weight = running[np.uint64(at + topic + LANES)] - running[np.uint64(at + topic)]
    return topic if weight > mass * np.float32(_NEGLIGIBLE) else -1, mass


@kernel
def draw_topics(
    documents: Indices, words: Indices, mixtures: Table, word_topic: Table, seed: int, topics: IndicesOut
) -> None:
    """Draw each token's topic with probability ∝ mixtures[d, z] word_topic[w, z]."""
    width, state = mixtures.shape[1], np.uint64(seed)
    running, order = workspace(1, LANES + width)[0], _by_lane(width)
    for at in range(len(topics)):
        lanes = splat(0.0)
        for k in range(0, width, LANES):
            lanes += load(mixtures, documents[at] * width + k) * load(word_topic, words[at] * width + k)
            store(running, LANES + k, lanes)
        state, uniform = _next(state)
        topics[at] = max(_pick(running, 0, width, uniform, order)[0], 0)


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
    by_document, by_word, shares = doc_counts.reshape(-1), word_counts.reshape(-1), masses.reshape(-1)
    running, order = workspace(n_blocks, LANES + width).reshape(-1), _by_lane(width)
    sizes = totals + priors_total.repeat(width)
    scales = workspace(n_blocks, width).reshape(-1)
    for k in range(len(scales)):
        scales[k] = shares[k] / np.float32(sizes[k])
    smoothing, log_sum, product = splat(word_prior), 0.0, 1.0
    u = np.uint64

    def move(block: int, at: int, change: np.float32) -> None:
        topic = topics[u(at)]
        d, w, z = u(documents[u(at)] * width + topic), u(words[u(at)] * width + topic), u(block * width + topic)
        size = sizes[z] + change
        by_document[d], by_word[w], sizes[z], scales[z] = by_document[d] + change, by_word[w] + change, size, shares[z] / np.float32(size)

    for step in range((ends - starts).max()):
        for block in range(n_blocks):
            at = starts[block] + step
            if at < ends[block]:
                move(block, at, np.float32(-1))
        for block in range(n_blocks):
            at = starts[block] + step
            if at < ends[block]:
                document, word = documents[u(at)] * width, words[u(at)] * width
                coming = u(min(at + _AHEAD, ends[block] - 1))
                later = words[coming] * width
                lanes = splat(0.0)
                for k in range(0, width, LANES):
                    _prefetch(by_word, later + k)
                    share = (load(by_document, document + k) + load(doc_prior, k)) * load(scales, block * width + k)
                    lanes += share * (load(by_word, word + k) + smoothing)
                    store(running, block * (LANES + width) + LANES + k, lanes)
        for block in range(n_blocks):
            at = starts[block] + step
            if at < ends[block]:
                state, uniform = _next(state)
                topic, mass = _pick(running, block * (LANES + width), width, uniform, order)
                if topic >= 0:
                    topics[u(at)] = topic
                product *= mass
        for block in range(n_blocks):
            at = starts[block] + step
            if at < ends[block]:
                move(block, at, np.float32(1))
        if not 1e-50 < product < 1e50:
            log_sum, product = log_sum + math.log(product), 1.0
    totals[:] = np.rint(sizes - priors_total.repeat(width))
    return log_sum + math.log(product)

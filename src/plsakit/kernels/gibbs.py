"""Collapsed Gibbs sampling of tokens' topics.

Tokens come as three parallel arrays: their rows in the documents' table of counts n_dz, their rows in the words' table
n_wz, and their topics. A draw is dense: all topics' weights are summed eight at a time, and nothing branches on them.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from plsakit.kernels.group import fetch
from plsakit.kernels.jit import DoublesOut, Floats, Indices, IndicesOut, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import (
    FLOATS,
    INT32,
    INTS,
    Vector,
    instruction,
    load,
    splat,
    spread,
    store,
    total,
    vector,
)

_AHEAD = 4  # tokens, by which a word's row is fetched before it is needed
_NEGLIGIBLE = np.float32(1e-9)  # of the total weight; a topic with less can only have been drawn by rounding


@instruction(vector)
def _sums_before(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """In each lane, the sum of the lanes before it. Moves between the two halves are slow, so there is just one."""

    def moved(x: ir.Value, sources: list[int]) -> ir.Value:
        return builder.shuffle_vector(x, FLOATS(None), INTS(sources))

    one, two = ([i - by if i % 4 >= by else LANES for i in range(LANES)] for by in (1, 2))
    x = builder.fadd(x, moved(x, one))
    x = builder.fadd(x, moved(x, two))
    return builder.fadd(moved(x, one), moved(x, [LANES] * 4 + [3] * 4))


@instruction(types.int64)
def _count_at_most(builder: ir.IRBuilder, x: ir.Value, bound: ir.Value) -> ir.Value:
    """In how many lanes x is at most the bound."""
    mask = builder.zext(builder.bitcast(builder.fcmp_ordered("<=", x, bound), ir.IntType(LANES)), ir.IntType(64))
    return builder.ctpop(mask)


@instruction(vector)
def _without(builder: ir.IRBuilder, x: ir.Value, column: ir.Value, k: ir.Value) -> ir.Value:
    """The columns from `k` on, with 0 in `column` if it is among them."""
    places = builder.add(INTS(list(range(LANES))), spread(builder, builder.trunc(k, INT32)))
    is_column = builder.icmp_signed("==", places, spread(builder, builder.trunc(column, INT32)))
    return builder.select(is_column, FLOATS(None), x)


@instruction(types.void)
def _prefetch(builder: ir.IRBuilder, array: Any, offset: ir.Value) -> None:
    fetch(builder, builder.gep(array.data, [offset]), 3, to_write=True)


@inline
def _next(state: np.uint64) -> tuple[np.uint64, np.float32]:
    """Knuth's 64-bit congruential generator, and its top bits as a number strictly between 0 and 1."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.float32(np.int32(state >> np.uint64(40)) | 1) * np.float32(2.0**-24)


@inline
def _by_lane(width: int) -> np.ndarray:
    """The columns in the order in which `_pick` counts them, and one more for a draw that rounds past the end."""
    order = np.zeros(width + 1, np.int64)
    for column in range(width):
        order[column % LANES * (width // LANES) + column // LANES] = column
    return order


@inline
def _targets(lanes: Vector, uniform: np.float32) -> tuple[Vector, np.float32]:
    """How far into each lane's weights a draw reaches, given the lanes' sums, and the total weight."""
    mass = total(lanes)
    return splat(uniform * mass) - _sums_before(lanes), mass


@inline
def _weight(running: Floats, at: int) -> np.float32:
    """The weight of the topic whose lane's running sum goes from `running[at]` to `running[at + 8]`."""
    return running[np.uint64(at + LANES)] - running[np.uint64(at)]


@kernel
def draw_topics(
    documents: Indices, words: Indices, mixtures: Table, word_topic: Table, seed: int, topics: IndicesOut
) -> None:
    """Draw each token's topic with probability ∝ mixtures[d, z] word_topic[w, z]."""
    width, state = mixtures.shape[1], np.uint64(seed)
    running, order = workspace(1, LANES + width)[0], _by_lane(width)
    for at in range(len(topics)):
        lanes, passed = splat(0.0), 0
        for k in range(0, width, LANES):
            lanes += load(mixtures, documents[at] * width + k) * load(word_topic, words[at] * width + k)
            store(running, LANES + k, lanes)
        state, uniform = _next(state)
        targets, mass = _targets(lanes, uniform)
        for k in range(0, width, LANES):
            passed += _count_at_most(load(running, LANES + k), targets)
        topics[at] = order[passed] if _weight(running, order[passed]) > mass * _NEGLIGIBLE else 0


@kernel
def count_topics(rows: Indices, topics: Indices, counts: TableOut) -> None:
    """counts[rows[i], topics[i]] += 1."""
    for at in range(len(topics)):
        counts[np.uint32(rows[at]), np.uint32(topics[at])] += 1


@kernel
def resample(
    bounds: Offsets,
    documents: Indices,
    words: Indices,
    topics: IndicesOut,
    doc_counts: TableOut,
    word_counts: TableOut,
    sizes: DoublesOut,
    masses: Floats,
    doc_prior: Floats,
    word_prior: float,
    restless: bool,
    seed: int,
) -> float:
    """Draw again the topic of each token in two blocks, with the token's own count left out:

        P(z) ∝ (n_dz + doc_prior[z]) (n_wz + word_prior) masses[z] / sizes[z]

    A `restless` draw is among the other topics alone, and is accepted with probability (1 − P(old)) / (1 − P(new)).
    This is Liu's Metropolised Gibbs step: it keeps P, and moves more tokens.

    The blocks lie between the three `bounds`, and each has its half of `masses` and of `sizes`, which counts its tokens
    as the tables do. They must share no document and no word. One draw is a long chain of dependent steps, so the
    blocks go in step, which keeps the processor busy. Returns the sum of the logarithms of the tokens' total weights.
    """
    width, state, u = doc_counts.shape[1], np.uint64(seed), np.uint64
    by_document, by_word, order = doc_counts.reshape(-1), word_counts.reshape(-1), _by_lane(width)
    running, scales, other = workspace(2, LANES + width).reshape(-1), workspace(2, width).reshape(-1), LANES + width
    own_sizes = np.empty(2 * width + 2 * LANES)[LANES:]  # on cache lines that no other thread writes
    for k in range(2 * width):
        own_sizes[k], scales[k] = sizes[k], masses[k] / np.float32(sizes[k])

    def token(at: int, end: int, half: int) -> tuple[int, int, int, int, np.float32]:
        """Where a token is counted, its topic, and its count, which is 0 past the end of its block."""
        here = u(max(min(at, end - 1), 0))
        return documents[here] * width, words[here] * width, half, topics[here], np.float32(at < end)

    def add(token: tuple[int, int, int, int, np.float32], topic: int, sign: np.float32) -> None:
        document, word, half, _, count = token
        if count:
            d, w, z = u(document + topic), u(word + topic), u(half + topic)
            size, mass, in_document, in_word = own_sizes[z] + sign, masses[z], by_document[d] + sign, by_word[w] + sign
            by_document[d], by_word[w], own_sizes[z], scales[z] = in_document, in_word, size, mass / np.float32(size)

    def weights(token: tuple[int, int, int, int, np.float32], k: int) -> Vector:
        share = (load(by_document, token[0] + k) + load(doc_prior, k)) * load(scales, token[2] + k)
        return share * _without(load(by_word, token[1] + k) + word_prior, token[3] if restless else -1, k)

    def left_out(token: tuple[int, int, int, int, np.float32]) -> np.float32:
        """The weight of a restless token's own topic."""
        document, word, half, topic, _ = token
        share = (by_document[u(document + topic)] + doc_prior[u(topic)]) * scales[u(half + topic)]
        return share * (by_word[u(word + topic)] + np.float32(word_prior)) * np.float32(restless)

    def least_weight(mass: np.float32, aside: np.float32, uniform: np.float32) -> np.float32:
        """What a drawn topic must weigh to be accepted."""
        return max(mass + aside - mass / uniform, mass * _NEGLIGIBLE)

    first, middle, last = bounds[0], bounds[1], bounds[2]
    one, log_sum, product = np.float32(1), 0.0, 1.0
    a, b = token(first, middle, 0), token(middle, last, width)
    add(a, a[3], -one)
    add(b, b[3], -one)
    for step in range(max(middle - first, last - middle)):
        next_a, next_b = token(first + step + 1, middle, 0), token(middle + step + 1, last, width)
        soon_a, soon_b = token(first + step + _AHEAD, middle, 0), token(middle + step + _AHEAD, last, width)
        aside_a, aside_b = left_out(a), left_out(b)
        lanes_a = lanes_b = splat(0.0)
        for k in range(0, width, LANES):
            _prefetch(by_word, soon_a[1] + k)
            _prefetch(by_word, soon_b[1] + k)
            lanes_a, lanes_b = lanes_a + weights(a, k), lanes_b + weights(b, k)
            store(running, LANES + k, lanes_a)
            store(running, other + LANES + k, lanes_b)
        state, uniform_a = _next(state)
        state, uniform_b = _next(state)
        (targets_a, mass_a), (targets_b, mass_b) = _targets(lanes_a, uniform_a), _targets(lanes_b, uniform_b)
        passed_a = passed_b = 0
        for k in range(LANES, LANES + width, LANES):
            passed_a += _count_at_most(load(running, k), targets_a)
            passed_b += _count_at_most(load(running, other + k), targets_b)
        add(next_a, next_a[3], -one)
        add(next_b, next_b[3], -one)
        state, uniform_a = _next(state)
        state, uniform_b = _next(state)
        new_a, new_b = order[u(passed_a)], order[u(passed_b)]
        topic_a = new_a if _weight(running, new_a) > least_weight(mass_a, aside_a, uniform_a) else a[3]
        topic_b = new_b if _weight(running, other + new_b) > least_weight(mass_b, aside_b, uniform_b) else b[3]
        if a[4]:
            topics[u(first + step)], product = topic_a, product * float(mass_a + aside_a)
        if b[4]:
            topics[u(middle + step)], product = topic_b, product * float(mass_b + aside_b)
        add(a, topic_a, one)
        add(b, topic_b, one)
        a, b = next_a, next_b
        if not 1e-200 < product < 1e200:
            log_sum, product = log_sum + math.log(product), 1.0
    for k in range(2 * width):
        sizes[k] = own_sizes[k]
    return log_sum + math.log(product)

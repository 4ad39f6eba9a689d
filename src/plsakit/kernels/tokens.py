"""Sums and random splits of the tokens in sparse counts."""

import math

import numpy as np

from plsakit.kernels.jit import DoublesOut, Floats, FloatsOut, Indices, Offsets, inline, kernel

_MOST_DRAWS = 256  # a larger count is split in this many equal lots, so that time does not grow with it


@kernel
def margins(indptr: Offsets, indices: Indices, counts: Floats, lengths: DoublesOut, word_totals: DoublesOut) -> None:
    """lengths[d] = Σ_w n(d,w), and word_totals[w] += Σ_d n(d,w)."""
    for row in range(len(indptr) - 1):
        length = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            length += counts[at]
            word_totals[np.uint32(indices[at])] += counts[at]
        lengths[row] = length


@inline
def _scramble(x: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def draw_tokens(
    indptr: Offsets, indices: Indices, counts: Floats, first: int, share: float, seed: int, out: FloatsOut
) -> None:
    """out = the part of each count that is drawn when every token is, with probability `share`.

    The draw is a hash of the seed, the document's number counted from `first`, and the word, so it does not depend on
    how the corpus is cut into blocks. A fractional count is split in equal parts of at most one token.
    """
    threshold = np.uint64(share * 2.0**53)
    for row in range(len(indptr) - 1):
        key = _scramble(_scramble(np.uint64(seed) + np.uint64(1)) + np.uint64(first + row))
        for at in range(indptr[row], indptr[row + 1]):
            n, word = counts[at], key + np.uint64(indices[at]) * np.uint64(_MOST_DRAWS)
            draws, hits = math.ceil(min(n, _MOST_DRAWS)), 0
            for draw in range(draws):
                hits += 1 if _scramble(word + np.uint64(draw)) >> np.uint64(11) < threshold else 0
            if hits == 0 or hits == draws:
                out[at] = n if hits else 0
            else:
                out[at] = np.rint(n * hits / draws) if n == np.rint(n) else n * hits / draws

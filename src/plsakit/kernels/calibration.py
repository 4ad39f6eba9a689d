"""How sure a model is of its topics, beside how sure held-out tokens say that it should be."""

import numpy as np

from plsakit.kernels.jit import DoublesOut, Floats, Indices, Offsets, Table, kernel
from plsakit.kernels.steps import LN2, TINY, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, log2, splat, store, total

BACKGROUND = 0.01  # the unigram model's share in held-out scores: the floor that keeps one token from ruling them


@kernel
def topic_divergences(words: Table, scale: Floats, unigram: Floats, out: DoublesOut) -> None:
    """out[z] += Σ_w φ_zw log (φ_zw / P(w)), where φ = `words` ∘ `scale`."""
    width = words.shape[1]
    sums = workspace(1, width)
    for word in range(len(words)):
        if unigram[word] > 0:
            rarity = splat(1 / unigram[word])
            for k in range(0, width, LANES):
                phi = load(words, word * width + k) * load(scale, k)
                store(sums, k, load(sums, k) + phi * log2(at_least(phi * rarity, TINY)))
    for k in range(width):
        out[k] += LN2 * sums[0, k]


@kernel
def score_held_out(
    indptr: Offsets,
    indices: Indices,
    counts: Floats,
    documents: Table,
    words: Table,
    scale: Floats,
    unigram: Floats,
    divergences: Floats,
    out: DoublesOut,
) -> None:
    """Add four sums over held-out tokens to `out`, where q(z) ∝ θ_dz φ_zw is a token's untempered posterior:

        tokens,  log P(w|d),  E_q log φ_zw / P(w),  E_q divergences[z]

    θ is `documents` scaled by row and φ = `words` ∘ `scale`. Words with P(w) = 0 are left out, and in the last two sums
    a token counts as far as the topics, not the background, explain it.
    """
    width = words.shape[1]
    for row in range(len(indptr) - 1):
        for at in range(indptr[row], indptr[row + 1]):
            word, n = np.int64(indices[at]), counts[at]
            if unigram[word] == 0:
                continue
            rarity = splat(1 / unigram[word])
            mass = lift = got = expected = splat(0.0)
            for k in range(0, width, LANES):
                theta = load(documents, row * width + k)
                ratio = load(words, word * width + k) * load(scale, k) * rarity
                mass += theta
                lift += theta * ratio
                got += theta * ratio * log2(at_least(ratio, TINY))
                expected += theta * ratio * load(divergences, k)
            explained = (1 - BACKGROUND) / total(mass)
            smoothed = explained * total(lift) + BACKGROUND
            out[0] += n
            out[1] += n * np.log(smoothed * unigram[word])
            out[2] += n * explained / smoothed * LN2 * total(got)
            out[3] += n * explained / smoothed * total(expected)

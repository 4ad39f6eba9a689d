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
    n_topics: int,
    out: DoublesOut,
) -> None:
    """Add six sums over held-out tokens to `out`, where q(z) ∝ θ_dz φ_zw is a token's untempered posterior:

        tokens,  log P(w|d),  E_q log Kθ_dz,  E_θ log Kθ_dz,  E_q log φ_zw / P(w),  E_q divergences[z]

    θ is `documents` scaled by row and φ = `words` ∘ `scale`. Words with P(w) = 0 are left out, and in the last four sums
    a token counts as far as the topics, not the background, explain it.
    """
    width = words.shape[1]
    work = workspace(2, width)
    for row in range(len(indptr) - 1):
        if indptr[row] == indptr[row + 1]:
            continue
        mass = sureness = splat(0.0)
        for k in range(0, width, LANES):
            mass += load(documents, row * width + k)
        shrink = splat(1 / total(mass))
        for k in range(0, width, LANES):
            theta = load(documents, row * width + k) * shrink
            logs = log2(at_least(theta * float(n_topics), TINY))
            store(work, k, theta)
            store(work, width + k, logs)
            sureness += theta * logs
        for at in range(indptr[row], indptr[row + 1]):
            word, n = np.int64(indices[at]), counts[at]
            if unigram[word] == 0:
                continue
            rarity = splat(1 / unigram[word])
            lift = by_document = by_word = by_topic = splat(0.0)
            for k in range(0, width, LANES):
                ratio = load(words, word * width + k) * load(scale, k) * rarity
                joint = load(work, k) * ratio
                lift += joint
                by_document += joint * load(work, width + k)
                by_word += joint * log2(at_least(ratio, TINY))
                by_topic += joint * load(divergences, k)
            smoothed = (1 - BACKGROUND) * total(lift) + BACKGROUND
            weight = n * (1 - BACKGROUND) / smoothed
            out[0] += n
            out[1] += n * np.log(smoothed * unigram[word])
            out[2] += weight * LN2 * total(by_document)
            out[3] += weight * LN2 * total(lift) * total(sureness)
            out[4] += weight * LN2 * total(by_word)
            out[5] += weight * total(by_topic)

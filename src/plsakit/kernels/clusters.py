"""EM's steps for models that give a whole document one class: sums of logarithms, and the themes' products."""

import math

import numpy as np

from plsakit.kernels.group import add_rows, load_until, rows_at
from plsakit.kernels.jit import Floats, Indices, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import LN2, TINY, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, exp2, load, log2, splat, store, total

_RUN = 64  # non-zeros that are summed before the largest score is taken out
_LOWEST_POWER = -40.0  # of 2, for a posterior; it keeps what follows clear of zeros and denormals
_NEGLIGIBLE = 1e-7  # of a word's count


@kernel
def take_logs(table: Table, scale: Floats, out: TableOut) -> None:
    """out = log₂ (table ∘ scale)."""
    width = table.shape[1]
    for at in range(0, table.size, width):
        for k in range(0, width, LANES):
            store(out, at + k, log2(at_least(load(table, at + k) * load(scale, k), TINY)))


@inline
def _take_out_largest(work: TableOut) -> np.float32:
    """Subtract from `work[0]` its largest element, and return that. `work[1]` is overwritten."""
    width, most = work.shape[1], load(work, 0)
    for k in range(LANES, width, LANES):
        most = at_least(load(work, k), most)
    store(work, width, most)
    largest = work[1, 0]
    for lane in range(1, LANES):
        largest = max(largest, work[1, lane])
    for k in range(0, width, LANES):
        store(work, k, load(work, k) - largest)
    return largest


@kernel
def class_posteriors(
    indptr: Offsets, indices: Indices, counts: Floats, log_words: Table, log_weights: Floats, out: TableOut
) -> float:
    """out[d, j] ∝ π_j Π_w P(w|j)^n(d,w), from logarithms to base 2. Returns Σ_d log P(d). An empty row gets π.

    Scores are kept relative to the leader's, so that in float32 the close ones stay apart in a document of any length.
    """
    width, log_sum = log_words.shape[1], 0.0
    work = workspace(2, width)
    for row in range(len(indptr) - 1):
        end, mass = indptr[row + 1], splat(0.0)
        for k in range(0, width, LANES):
            store(work, k, load(log_weights, k))
        for first in range(indptr[row], end, _RUN):
            for at in range(first, min(first + _RUN, end), LANES):
                add_rows(work, 0, load_until(counts, at, end), rows_at(log_words, indices, at, end))
            log_sum += float(_take_out_largest(work))
        for k in range(0, width, LANES):
            odds = exp2(at_least(load(work, k), _LOWEST_POWER))
            store(work, k, odds)
            mass += odds
        for k in range(0, width, LANES):
            store(out, row * width + k, load(work, k) / total(mass))
        log_sum += math.log2(total(mass))
    return LN2 * log_sum


@kernel
def weighted_sums(indptr: Offsets, indices: Indices, counts: Floats, other: Table, out: TableOut, add: bool) -> None:
    """out = counts @ other, or with `add`, out += that."""
    width = other.shape[1]
    for row in range(len(indptr) - 1):
        for k in range(0, 0 if add else width, LANES):
            store(out, row * width + k, splat(0.0))
        end = indptr[row + 1]
        for at in range(indptr[row], end, LANES):
            add_rows(out, row, load_until(counts, at, end), rows_at(other, indices, at, end))


@kernel
def multiply(left: Table, right: Table, out: TableOut) -> None:
    """out = left @ right. Unlike BLAS it starts no threads, and a row's bits depend on that row alone."""
    n_terms, width, last = len(right), right.shape[1], len(out) - 1
    panels = workspace(width // LANES, n_terms * LANES)  # `right` in strips of eight columns, each contiguous
    for term in range(n_terms):
        for k in range(0, width, LANES):
            store(panels, k * n_terms + term * LANES, load(right, term * width + k))
    for top in range(0, len(out), LANES):
        # Eight rows by eight columns are summed in registers. Past the last row, that one is repeated.
        r0, r1, r2, r3 = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
        r4, r5, r6, r7 = min(top + 4, last), min(top + 5, last), min(top + 6, last), min(top + 7, last)
        for k in range(0, width, LANES):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
            for term in range(n_terms):
                x = load(panels, k * n_terms + term * LANES)
                s0, s1 = s0 + x * left[r0, term], s1 + x * left[r1, term]
                s2, s3 = s2 + x * left[r2, term], s3 + x * left[r3, term]
                s4, s5 = s4 + x * left[r4, term], s5 + x * left[r5, term]
                s6, s7 = s6 + x * left[r6, term], s7 + x * left[r7, term]
            store(out, r0 * width + k, s0)
            store(out, r1 * width + k, s1)
            store(out, r2 * width + k, s2)
            store(out, r3 * width + k, s3)
            store(out, r4 * width + k, s4)
            store(out, r5 * width + k, s5)
            store(out, r6 * width + k, s6)
            store(out, r7 * width + k, s7)


@kernel
def split_themes(counts: Table, products: Table, words: Table, themes: Table, out: TableOut, sums: TableOut) -> None:
    """PLSA's step on the themes' counts m (words, themes), where `products` = B Aᵀ, B = `words` and A = `themes`.

    With R = m / (B Aᵀ):  out = B ∘ (R A)  and  sums += Rᵀ B.  Most of m is below float32's notice, and is skipped.
    """
    width, work = words.shape[1], workspace(1, words.shape[1])
    used, ratios = np.zeros(len(themes), np.int32), np.empty(len(themes), np.float32)
    for word in range(len(words)):
        mass, n_used = splat(0.0), 0
        for k in range(0, counts.shape[1], LANES):
            mass += load(counts, word * counts.shape[1] + k)
        least = total(mass) * np.float32(_NEGLIGIBLE)
        for theme in range(len(themes)):
            used[np.uint64(n_used)] = theme
            n_used += counts[word, theme] > least
        for at in range(n_used):
            theme = used[at]
            ratios[at] = ratio = counts[word, theme] / products[word, theme]
            for k in range(0, width, LANES):
                store(sums, theme * width + k, load(sums, theme * width + k) + ratio * load(words, word * width + k))
        for at in range(0, n_used, LANES):
            add_rows(work, 0, load_until(ratios, at, n_used), rows_at(themes, used, at, n_used))
        for k in range(0, width, LANES):
            store(out, word * width + k, load(work, k) * load(words, word * width + k))
            store(work, k, splat(0.0))

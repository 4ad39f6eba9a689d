"""EM's steps for models that give a whole document one class: sums of logarithms, and the themes' products."""

import math

import numpy as np
from llvmlite import ir
from numba import types

from plsakit.kernels.group import add_rows, load_until, rows_at, stream
from plsakit.kernels.jit import DoublesOut, Floats, Indices, IndicesOut, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import LN2, TINY, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import Vector, at_least, exp2, instruction, load, log2, splat, store, total

_RUN = 64  # non-zeros that are summed before the largest score is taken out
_LOWEST_POWER = -40.0  # of 2, for a posterior; it keeps what follows clear of zeros and denormals
_NEGLIGIBLE = 1e-7  # of a word's count
_HEIGHT, _BITS = 6, 64  # rows of a product that are summed at once; themes to a mask


@instruction(types.int64)
def _lanes_above(builder: ir.IRBuilder, x: ir.Value, bound: ir.Value) -> ir.Value:
    """A bit for each lane in which x is above the bound."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">", x, bound), ir.IntType(LANES)), ir.IntType(64))


@instruction(types.int64)
def _lowest_bit(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.cttz(mask, ir.IntType(1)(0))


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
    indptr: Offsets,
    indices: Indices,
    counts: Floats,
    log_words: Table,
    log_weights: Floats,
    out: TableOut,
    sizes: DoublesOut,
) -> float:
    """out[d, j] ∝ π_j Π_w P(w|j)^n(d,w), from logarithms to base 2. Returns Σ_d log P(d).

    An empty row gets π, and the others are added to `sizes`. Scores are kept relative to the leader's, so that in
    float32 the close ones stay apart in a document of any length.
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
        shrink = splat(1 / total(mass))
        for k in range(0, width, LANES):
            store(out, row * width + k, load(work, k) * shrink)
        for k in range(width if indptr[row] < end else 0):
            sizes[k] += out[row, k]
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
def find_strips(posteriors: Table, strips: IndicesOut) -> int:
    """List each row's strips of eight columns in which a posterior is above the floor, and return their number.

    `strips` has 1 + width / 8 places for each row: how many it has, and their first columns.
    """
    width, n_strips = posteriors.shape[1], 0
    for row in range(len(posteriors)):
        first, n = row * (1 + width // LANES), 0
        for k in range(0, width, LANES):
            strips[np.uint64(first + 1 + n)] = k
            n += _lanes_above(load(posteriors, row * width + k), 2 * 2**_LOWEST_POWER) != 0
        strips[first] = n
        n_strips += n
    return n_strips


@kernel
def weighted_strips(
    strips: Indices, indptr: Offsets, indices: Indices, counts: Floats, other: Table, out: TableOut, add: bool
) -> None:
    """`weighted_sums` over those `strips` of `other` that `find_strips` listed."""
    width, u = other.shape[1], np.uint64
    for row in range(len(indptr) - 1):
        for k in range(0, 0 if add else width, LANES):
            store(out, row * width + k, splat(0.0))
        for at in range(indptr[row], indptr[row + 1]):
            n, source = splat(counts[u(at)]), indices[u(at)]
            place = source * (1 + width // LANES)
            last = place + strips[u(place)]
            while place < last:
                place += 1
                k = strips[u(place)]
                store(out, row * width + k, load(out, row * width + k) + n * load(other, source * width + k))


@inline
def _add_term(sums: tuple[Vector, Vector], x: Vector, y: Vector, factor: np.float32) -> tuple[Vector, Vector]:
    return sums[0] + x * factor, sums[1] + y * factor


@kernel
def multiply(left: Table, right: Table, out: TableOut, logs: bool) -> None:
    """out = left @ right, or its log₂. Unlike BLAS it starts no threads, and a row's bits depend on that row alone."""
    n_terms, width, last = len(right), right.shape[1], len(out) - 1
    # Six rows by sixteen columns are summed in registers. Past the last row, or eight columns, those are repeated.
    panels = workspace(width // LANES + 1, n_terms * LANES)  # `right` in strips of sixteen columns, each contiguous
    for term in range(n_terms):
        for k in range(0, width, 2 * LANES):
            at = k * n_terms + 2 * LANES * term
            store(panels, at, load(right, term * width + k))
            store(panels, at + LANES, load(right, term * width + min(k + LANES, width - LANES)))
    for top in range(0, len(out), _HEIGHT):
        r0, r1, r2 = top, min(top + 1, last), min(top + 2, last)
        r3, r4, r5 = min(top + 3, last), min(top + 4, last), min(top + 5, last)
        for k in range(0, width, 2 * LANES):
            s0 = s1 = s2 = s3 = s4 = s5 = splat(0.0), splat(0.0)
            for term in range(n_terms):
                at = k * n_terms + 2 * LANES * term
                x, y = load(panels, at), load(panels, at + LANES)
                s0, s1 = _add_term(s0, x, y, left[r0, term]), _add_term(s1, x, y, left[r1, term])
                s2, s3 = _add_term(s2, x, y, left[r2, term]), _add_term(s3, x, y, left[r3, term])
                s4, s5 = _add_term(s4, x, y, left[r4, term]), _add_term(s5, x, y, left[r5, term])
            for row, sums in ((r0, s0), (r1, s1), (r2, s2), (r3, s3), (r4, s4), (r5, s5)):
                store(out, row * width + k, sums[0])
                store(out, row * width + min(k + LANES, width - LANES), sums[1])
        if logs:
            for at in range(top * width, (r5 + 1) * width, LANES):
                store(out, at, log2(at_least(load(out, at), TINY)))


@kernel
def split_themes(counts: Table, logs: Table, words: Table, themes: Table, out: TableOut, sums: TableOut) -> None:
    """PLSA's step on the themes' counts m (words, themes), where `logs` = log₂ (B Aᵀ), B = `words` and A = `themes`.

    With R = m / (B Aᵀ):  out = B ∘ (R A)  and  sums += Rᵀ B.  Most of m is below float32's notice, and is skipped.
    """
    width, n_columns, u = words.shape[1], counts.shape[1], np.uint64
    work, used = workspace(1, width), np.zeros(n_columns + LANES, np.int32)
    ratios, powers = np.zeros(n_columns, np.float32), np.zeros(n_columns, np.float32)
    for word in range(len(words)):
        mass, n_used = splat(0.0), 0
        for k in range(0, n_columns, LANES):
            mass += load(counts, word * n_columns + k)
        for k in range(0, n_columns, 2 * LANES):  # which leaves the second cache to A and the sums
            stream(counts, (word + 2) * n_columns + k)
            stream(logs, (word + 2) * n_columns + k)
        for k in range(0, width, 2 * LANES):
            stream(words, (word + 2) * width + k)
            stream(out, (word + 2) * width + k)
        least = total(mass) * np.float32(_NEGLIGIBLE)
        for first in range(0, len(themes), _BITS):
            mask = 0
            for k in range(first, min(first + _BITS, n_columns), LANES):
                mask |= _lanes_above(load(counts, word * n_columns + k), least) << (k - first)
            while mask:
                theme = u(first + _lowest_bit(mask))
                used[u(n_used)], ratios[u(n_used)], powers[u(n_used)] = theme, counts[word, theme], -logs[word, theme]
                mask, n_used = mask & (mask - 1), n_used + 1
        while n_used and used[n_used - 1] >= len(themes):  # a spare column has no theme
            n_used -= 1
        for at in range(0, n_used, LANES):
            weights = load_until(ratios, at, n_used) * exp2(load(powers, at))
            store(ratios, at, weights)
            add_rows(work, 0, weights, rows_at(themes, used, at, n_used))
        for at in range(n_used):
            row, ratio = used[at] * width, splat(ratios[at])
            for k in range(0, width, LANES):
                store(sums, row + k, load(sums, row + k) + ratio * load(words, word * width + k))
        for k in range(0, width, LANES):
            store(out, word * width + k, load(work, k) * load(words, word * width + k))
            store(work, k, splat(0.0))

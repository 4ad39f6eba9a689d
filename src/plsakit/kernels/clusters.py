"""EM's steps for models that give a whole document one class: sums of logarithms, and a dense product."""

import math

import numpy as np

from plsakit.kernels.group import add_rows, load_until, rows_at
from plsakit.kernels.jit import Floats, Indices, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import LN2, TINY, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, exp2, load, log2, splat, store, total

_RUN = 64  # non-zeros that are summed before the largest score is taken out
_LOWEST_POWER = -40.0  # of 2, for a posterior; it keeps what follows clear of zeros and denormals
_TILE = 128  # terms of a dense product that are taken together, so that their rows stay in cache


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
            log_sum += _take_out_largest(work)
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
def multiply(left: Table, transposed: bool, right: Table, out: TableOut) -> None:
    """out = left @ right, or leftᵀ @ right. Unlike BLAS it starts no threads, and a row's bits depend on it alone."""
    flat, width, last = left.reshape(-1), right.shape[1], len(out) - 1
    across, along = (1, left.shape[1]) if transposed else (left.shape[1], 1)
    for first in range(0, len(right), _TILE):
        for top in range(0, len(out), LANES):
            # Eight rows by eight columns are summed in registers. Past the last row, that one is repeated.
            r0, r1, r2, r3 = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
            r4, r5, r6, r7 = min(top + 4, last), min(top + 5, last), min(top + 6, last), min(top + 7, last)
            for k in range(0, width, LANES):
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
                for term in range(first, min(first + _TILE, len(right))):
                    x, at = load(right, term * width + k), term * along
                    s0, s1 = s0 + x * flat[np.uint64(r0 * across + at)], s1 + x * flat[np.uint64(r1 * across + at)]
                    s2, s3 = s2 + x * flat[np.uint64(r2 * across + at)], s3 + x * flat[np.uint64(r3 * across + at)]
                    s4, s5 = s4 + x * flat[np.uint64(r4 * across + at)], s5 + x * flat[np.uint64(r5 * across + at)]
                    s6, s7 = s6 + x * flat[np.uint64(r6 * across + at)], s7 + x * flat[np.uint64(r7 * across + at)]
                sums = s0, s1, s2, s3, s4, s5, s6, s7
                for lane in range(min(LANES, len(out) - top)):
                    at = (top + lane) * width + k
                    store(out, at, sums[lane] + load(out, at) if first else sums[lane])

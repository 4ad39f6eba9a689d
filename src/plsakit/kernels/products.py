"""Products of sparse counts with dense tables.

For counts n, factors A (rows, K) and B (columns, K) and a diagonal S, let R = n / (A S Bᵀ) on the non-zeros. EM's
expected counts are A S ∘ (R B) and B S ∘ (Rᵀ A). The two have one form, so one kernel gives both: it is run over the
documents and then over the transposed counts. Every row is summed by one thread in one order, and nothing is scattered,
so the bits do not depend on how rows are dealt to threads.

Sparse rows come as CSR arrays. `indptr` may be a slice; its entries still index the whole of `indices` and `counts`.
"""

import functools
from collections.abc import Callable

import numpy as np
from numba import carray

from plsakit.kernels.group import dots, load_until, prefetch, rows_at
from plsakit.kernels.jit import DoublesOut, Floats, Indices, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import LN2, TINY, gather_group, take_row, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, log2, registers, splat, store, total

_NARROW = 32  # columns
_AHEAD = 24  # non-zeros
_RUN = 1024  # logarithms summed in float32 before they join a float64 total


@inline
def _weighted_logs(counts: Floats, probabilities: Floats) -> float:
    """Σ n log p. In a loop of its own, the logarithm's constants stay in registers."""
    log_sum = 0.0
    for first in range(0, len(counts), _RUN):
        logs = splat(0.0)
        for at in range(first, min(first + _RUN, len(counts)), LANES):
            logs += load_until(counts, at, len(counts)) * log2(load(probabilities, at))
        log_sum += total(logs)
    return LN2 * log_sum


def expected_counts(
    indptr: Offsets,
    indices: Indices,
    counts: Floats,
    own: Table,
    scale: Floats,
    other: Table,
    out: TableOut,
    add: bool,
    score: bool,
) -> float:
    """out = A S ∘ (R B), or with `add`, out += that; A is `own`, B is `other`, and `out` may be `own` itself.

    With `score`, returns Σ n log (A S Bᵀ) over the non-zeros.
    """
    narrow = own.shape[1] if own.shape[1] <= _NARROW else 0
    return _expected_counts(narrow)(indptr, indices, counts, own, scale, other, out, add, score)


@functools.cache
def _expected_counts(narrow: int) -> Callable[..., float]:
    """The kernel for tables of exactly this width, or with 0 for any.

    A narrow row fits in registers. Its arithmetic is then over before the next rows have arrived, so they are asked for
    ahead of time.
    """

    def expected(
        indptr: Offsets,
        indices: Indices,
        counts: Floats,
        own: Table,
        scale: Floats,
        other: Table,
        out: TableOut,
        add: bool,
        score: bool,
    ) -> float:
        work = carray(registers(), (2, narrow)) if narrow else workspace(2, own.shape[1])
        width, first, last = work.shape[1], indptr[0], indptr[-1]
        seen = np.empty(last - first + LANES if score else 0, np.float32)
        for row in range(len(indptr) - 1):
            at, end = indptr[row], indptr[row + 1]
            if add and at == end:
                continue
            take_row(work, own, row, scale)
            while at < end:
                if narrow and at + _AHEAD + LANES <= len(indices):
                    prefetch(work, rows_at(other, indices, at + _AHEAD, at + _AHEAD + LANES))
                p = gather_group(work, indices, counts, at, end, other)
                if score:
                    store(seen, at - first, p)
                at += LANES
            for k in range(0, width, LANES):
                found = load(work, k) * load(work, width + k)
                store(out, row * width + k, found + load(out, row * width + k) if add else found)
        return _weighted_logs(counts[first:last], seen) if score else 0.0

    expected.__qualname__ = f"expected_counts_{narrow}"  # a cache file for each width
    return kernel(expected)


@kernel
def log_likelihoods(
    indptr: Offsets, indices: Indices, counts: Floats, own: Table, other: Table, out: DoublesOut
) -> None:
    """out[row] = Σ n log (A Bᵀ) over the row's non-zeros; A is `own` and B is `other`."""
    for row in range(len(indptr) - 1):
        end, log_sum = indptr[row + 1], 0.0
        for at in range(indptr[row], end, LANES):
            p = at_least(dots(own, row, rows_at(other, indices, at, end)), TINY)
            log_sum += total(load_until(counts, at, end) * log2(p))
        out[row] = LN2 * log_sum

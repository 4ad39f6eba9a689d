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

from plsakit.kernels.group import dots, load_until, rows_at, stream
from plsakit.kernels.jit import DoublesOut, Floats, Indices, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.steps import LN2, NARROW, TINY, gather, take_row, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, log2, registers, splat, store, total

_ROWS_AHEAD = 3  # of `own` and `out`
_RUN = 1024  # non-zeros; at most twice as many logarithms are summed in float32 before they join a float64 total


@inline
def _weighted_logs(counts: Floats, start: int, end: int, probabilities: Floats) -> float:
    """Σ n log₂ p over `counts[start:end]`. In a loop of its own, the logarithm's constants stay in registers."""
    logs = splat(0.0)
    for at in range(start, end, LANES):
        logs += load_until(counts, at, end) * log2(load(probabilities, at - start))
    return total(logs)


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
    narrow = own.shape[1] if own.shape[1] <= NARROW else 0
    return _expected_counts(narrow)(indptr, indices, counts, own, scale, other, out, add, score)


@functools.cache
def _expected_counts(narrow: int) -> Callable[..., float]:
    """The kernel for tables of exactly this width, or with 0 for any.

    A narrow row fits in registers. Whatever is read once is streamed, which leaves the last-level cache to `other`.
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
        width, log_sum = work.shape[1], 0.0
        seen, scored, last = np.empty(2 * _RUN + LANES, np.float32), indptr[0], indptr[-1]
        for row in range(len(indptr) - 1):
            at, end = indptr[row], indptr[row + 1]
            if add and at == end:
                continue
            for k in range(0, width, 2 * LANES):
                stream(own, (row + _ROWS_AHEAD) * width + k)
                stream(out, (row + _ROWS_AHEAD) * width + k)
            take_row(work, own, row, scale)
            while at < end:
                stop = min(at + _RUN, end)
                gather(work, indices, counts, at, stop, other, seen, scored)
                at = stop
                if at - scored >= _RUN or at == last:
                    log_sum += _weighted_logs(counts, scored, at, seen) if score else 0.0
                    scored = at
            for k in range(0, width, LANES):
                found = load(work, k) * load(work, width + k)
                store(out, row * width + k, found + load(out, row * width + k) if add else found)
        return LN2 * log_sum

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

"""Products of sparse counts with dense tables.

For counts n, factors A (rows, K) and B (columns, K) and a diagonal S, let R = n / (A S Bᵀ) on the non-zeros. EM's
expected counts are A S ∘ (R B) and B S ∘ (Rᵀ A). The two have one form, so one kernel gives both: it is run over the
documents and then over the transposed counts. Every row is summed by one thread in one order, and nothing is scattered,
so the bits do not depend on how rows are dealt to threads.

Sparse rows come as CSR arrays. `indptr` may be a slice; its entries still index the whole of `indices` and `counts`.
"""

import math

import numpy as np

from plsakit.kernels.group import add_rows, dots, load_until, rows_at
from plsakit.kernels.jit import DoublesOut, Floats, Indices, Offsets, Table, TableOut, inline, kernel
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, log2, splat, store, total

TINY = 1e-30  # no probability is taken to be smaller, so that no ratio overflows
LN2 = math.log(2)
_RUN = 256  # non-zeros summed in float32 before the sum joins a float64 total


@inline
def _weigh(own: Table, row: int, scale: Floats, work: TableOut) -> None:
    """work[0] = own[row] S, and work[1] = 0."""
    width = own.shape[1]
    for k in range(0, width, LANES):
        store(work, k, load(own, row * width + k) * load(scale, k))
        store(work, width + k, splat(0.0))


@inline
def _workspace(n_rows: int, width: int) -> TableOut:
    buffer = np.empty(n_rows * width + LANES, np.float32)
    start = (-np.int64(buffer.ctypes.data) // 4) % LANES
    return buffer[start : start + n_rows * width].reshape(n_rows, width)


@kernel
def expected_counts(
    indptr: Offsets, indices: Indices, counts: Floats, own: Table, scale: Floats, other: Table, out: TableOut,
    add: bool, score: bool,
) -> float:
    """out = A S ∘ (R B), for A = `own` and B = `other`; with `add` it is added to `out` instead.

    With `score`, returns Σ n log (A S Bᵀ) over the non-zeros.
    """
    width, log_sum = own.shape[1], 0.0
    work = _workspace(2, width)
    for row in range(len(indptr) - 1):
        start, end = indptr[row], indptr[row + 1]
        if add and start == end:
            continue
        _weigh(own, row, scale, work)
        for first in range(start, end, _RUN):
            logs = splat(0.0)
            for at in range(first, min(first + _RUN, end), LANES):
                rows, n = rows_at(other, indices, at, end), load_until(counts, at, end)
                p = at_least(dots(work, 0, rows), TINY)
                add_rows(work, 1, n / p, rows)
                if score:
                    logs += n * log2(p)
            log_sum += total(logs)
        for k in range(0, width, LANES):
            expected = load(work, k) * load(work, width + k)
            store(out, row * width + k, expected + load(out, row * width + k) if add else expected)
    return LN2 * log_sum


@kernel
def log_likelihoods(
    indptr: Offsets, indices: Indices, counts: Floats, own: Table, scale: Floats, other: Table,
    background: Floats, out: DoublesOut,
) -> None:
    """out[row] = Σ n log (A S Bᵀ + background) over the row's non-zeros; `background` has a value for each of them."""
    work = _workspace(2, own.shape[1])
    for row in range(len(indptr) - 1):
        start, end, log_sum = indptr[row], indptr[row + 1], 0.0
        if start < end:
            _weigh(own, row, scale, work)
        for at in range(start, end, LANES):
            p = dots(work, 0, rows_at(other, indices, at, end)) + load_until(background, at, end)
            log_sum += total(load_until(counts, at, end) * log2(at_least(p, TINY)))
        out[row] = LN2 * log_sum

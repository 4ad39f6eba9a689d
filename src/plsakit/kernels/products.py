"""Products of sparse counts with dense tables.

For counts n, factors A (rows, K) and B (columns, K) and a diagonal S, let R = n / (A S Bᵀ) on the non-zeros. EM's
expected counts are A S ∘ (R B) and B S ∘ (Rᵀ A). The two have one form, so one kernel gives both: it is run over the
documents and then over the transposed counts. Every row is summed by one thread in one order, and nothing is scattered,
so the bits do not depend on how rows are dealt to threads.

Sparse rows come as CSR arrays. `indptr` may be a slice; its entries still index the whole of `indices` and `counts`.
"""

from plsakit.kernels.group import dots, load_until, rows_at
from plsakit.kernels.jit import DoublesOut, Floats, Indices, Offsets, Table, TableOut, kernel
from plsakit.kernels.steps import LN2, TINY, gather, take_row, workspace
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, load, log2, store, total


@kernel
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
    width, log_sum = own.shape[1], 0.0
    work = workspace(2, width)
    for row in range(len(indptr) - 1):
        start, end = indptr[row], indptr[row + 1]
        if add and start == end:
            continue
        take_row(work, own, row, scale)
        log_sum += gather(work, indices, counts, start, end, other, score)
        for k in range(0, width, LANES):
            expected = load(work, k) * load(work, width + k)
            store(out, row * width + k, expected + load(out, row * width + k) if add else expected)
    return log_sum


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

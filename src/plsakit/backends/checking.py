"""The checks that make a user's counts safe to hand to kernels."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from plsakit.backends.rows import Rows
from plsakit.corpus.matrices import checked_csr
from plsakit.errors import InputError

LARGEST_COUNT, SMALLEST_PEAK = 1e15, 1e-12  # beyond these, products of float32 factors could overflow or vanish


def checked_rows(counts: Any) -> Rows:
    """Any matrix of counts, left unchanged, as canonical rows, so that dense and sparse forms give the same bits."""
    counts = counts if sp.issparse(counts) else np.asarray(counts)
    if max(counts.shape) >= 2**31:
        raise InputError(f"the counts have shape {counts.shape}; rows and columns are limited to 2,147,483,647")
    matrix = checked_csr(counts)
    least, most = (matrix.data.min(), matrix.data.max()) if matrix.nnz else (1, 1)
    if not (np.isfinite(least) and np.isfinite(most)):
        raise InputError("the counts contain NaN or infinity; use 0 where a word does not occur")
    if least < 0:
        raise InputError(f"Negative values in data: counts must be zero or more, but one is {least:g}")
    if most > LARGEST_COUNT or 0 < most < SMALLEST_PEAK:
        raise InputError(
            f"the largest count is {most:g}; rescale it to between {SMALLEST_PEAK:g} and {LARGEST_COUNT:g}"
        )
    if least == 0 or not matrix.has_canonical_format:
        matrix = sp.csr_array(
            (matrix.data.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()), matrix.shape
        )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return Rows.of(matrix)

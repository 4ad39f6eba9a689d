"""Damping counts such as plays or clicks, of which a few would otherwise outweigh all the rest."""

import numpy as np
from scipy.sparse import csr_array


def is_heavy_tailed(counts: csr_array) -> bool:
    """Whether the largest counts dwarf the typical one, which word counts and ratings do not."""
    values = counts.data[counts.data > 0]
    if len(values) == 0:
        return False
    median, high, highest = np.quantile(values, [0.5, 0.99, 1])
    return bool(high > max(50, 10 * median) or highest > 1000 * max(1, median))


def damp(counts: csr_array) -> csr_array:
    """Each count n as log2(1 + n), rounded to a whole number, and to at least 1 unless n is 0."""
    damped = np.where(counts.data > 0, np.maximum(1, np.rint(np.log2(1.0 + counts.data))), 0)
    return csr_array((damped.astype(np.int32), counts.indices, counts.indptr), shape=counts.shape)

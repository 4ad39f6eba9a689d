"""Sparse counts in the form that kernels take."""

import itertools
import math
from typing import Any, NamedTuple, Self

import numpy as np
import scipy  # it loads `sparse` at the first use, which a search never comes to

from plsakit.kernels.tokens import draw_tokens, margins

_ROW_COST = 12  # what starting and finishing a row costs, in non-zeros
_SMALLEST_PART = 250_000  # non-zeros × columns: less is not worth waking a thread for


def split_work(cost: np.ndarray, width: int) -> list[slice]:
    """Runs of rows for threads to take in turn, given the running total of the rows' costs, from 0.

    The runs shrink, so that threads finish together. They depend on the data alone, and so do sums taken over them.
    """
    n_parts = max(1, math.isqrt(int(cost[-1]) * width // _SMALLEST_PART))
    if n_parts == 1:
        return [slice(0, len(cost) - 1)]
    cuts = np.searchsorted(cost, (cost[-1] * (1 - np.linspace(1, 0, n_parts + 1) ** 2)).astype(np.int64))
    return [slice(start, stop) for start, stop in itertools.pairwise(cuts.tolist()) if start < stop]


def split_table(table: np.ndarray) -> list[slice]:
    """Runs of a dense table's rows, for element-wise work."""
    n_rows, width = table.shape
    n_parts = min(n_rows, max(1, math.isqrt(n_rows * width // 25_000)))
    return [slice(n_rows * part // n_parts, n_rows * (part + 1) // n_parts) for part in range(n_parts)]


class Rows(NamedTuple):
    """CSR arrays. `kernel(*rows, ...)` passes them on, and `kernel(*rows.part(run), ...)` passes some rows."""

    indptr: np.ndarray  # int64
    indices: np.ndarray  # int32
    counts: np.ndarray  # float32

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """The rows of a well-formed CSR matrix, sharing its arrays where their types allow."""
        arrays = zip((matrix.indptr, matrix.indices, matrix.data), (np.int64, np.int32, np.float32), strict=True)
        return cls(*(np.ascontiguousarray(array, dtype) for array, dtype in arrays))

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    def part(self, run: slice) -> "Rows":
        """Some of the rows, for a kernel; `indptr` does not start from 0."""
        return Rows(self.indptr[run.start : run.stop + 1], self.indices, self.counts)

    def cut(self, run: slice) -> "Rows":
        """Some of the rows as a matrix of their own, on the same memory."""
        indptr = self.indptr[run.start : run.stop + 1]
        return Rows(indptr - indptr[0], self.indices[indptr[0] : indptr[-1]], self.counts[indptr[0] : indptr[-1]])

    def cost(self) -> np.ndarray:
        """The running total of the work that the rows take, from 0."""
        return self.indptr + _ROW_COST * np.arange(len(self.indptr))

    def runs(self, width: int) -> list[slice]:
        """Runs of rows to share among threads, for a product with a table this wide."""
        return split_work(self.cost(), width)

    def matrix(self, n_columns: int) -> "scipy.sparse.csr_array":
        """The rows as a SciPy array."""
        indptr = self.indptr.astype(np.int32) if self.indptr[-1] < 2**31 else self.indptr
        return scipy.sparse.csr_array((self.counts, self.indices, indptr), shape=(self.n_rows, n_columns))

    def transposed(self, n_columns: int) -> "Rows":
        return Rows.of(self.matrix(n_columns).tocsc())

    def where(self, keep: np.ndarray) -> "Rows":
        """The same rows with only the non-zeros that `keep` marks."""
        kept = np.flatnonzero(keep)
        return Rows(np.searchsorted(kept, self.indptr), self.indices[kept], self.counts[kept])

    def margins(self, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
        """The row sums and the column sums, in float64."""
        sums = np.empty(self.n_rows), np.zeros(n_columns)
        margins(*self, *sums)
        return sums

    def split(self, share: float, seed: int, first: int = 0) -> tuple["Rows", "Rows"]:
        """The tokens left and the tokens drawn, each with probability `share`. The former may hold explicit zeros."""
        counts = np.empty_like(self.counts)
        draw_tokens(*self, first, share, seed, counts)
        drawn = self._replace(counts=counts).where(counts > 0)
        return self._replace(counts=np.subtract(self.counts, counts, out=counts)), drawn

"""From documents to a table of counts. Each call stands alone, so a corpus can be counted chunk by chunk."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from plsakit.corpus import phrases
from plsakit.corpus.analyser import Analyser
from plsakit.corpus.stream import GAP, read_forms

if TYPE_CHECKING:
    from plsakit.corpus.stream import Documents


class Counts(NamedTuple):
    """Counts with a column for each distinct form. `Vocabulary.project` merges and orders the columns.

    A row of `matrix` may list a column more than once, and the entries then add up.
    """

    matrix: csr_array
    forms: Sequence[str]
    terms: Sequence[str]  # the term of each form; several forms may share one


def count(analyser: Analyser, documents: "Documents", n_jobs: int | None = None) -> Counts:
    """Count texts or token lists, given as a list or a Polars series."""
    (ids, offsets, words), terms = phrases.join(analyser, read_forms(analyser, documents, n_jobs))
    places = np.flatnonzero(ids != GAP)
    starts = np.searchsorted(places, offsets).astype(np.int32 if len(places) < 2**31 else np.int64)
    ones = np.ones(len(places), np.int32)
    return Counts(csr_array((ones, ids.take(places), starts), shape=(len(offsets) - 1, len(words))), words, terms)


def regroup(matrix: csr_array, columns: np.ndarray, n_columns: int) -> csr_array | csc_array:
    """`matrix` with column j added into column `columns[j]`, or dropped if that is GAP. No duplicates, no zeros."""
    indices = columns.take(matrix.indices)
    data = matrix.data * (indices != GAP)
    shape = (matrix.shape[0], n_columns)
    if n_columns == 0:
        return csr_array(shape, dtype=data.dtype)
    grouped = csr_array((data, np.maximum(indices, 0, out=indices), matrix.indptr.copy()), shape=shape)
    grouped.eliminate_zeros()
    if grouped.nnz > n_columns:  # transposing sorts in linear time
        grouped = grouped.tocsc()
    grouped.sum_duplicates()
    return grouped

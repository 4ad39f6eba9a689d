"""From documents to a table of counts. Each call stands alone, so a corpus can be counted chunk by chunk."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from plsakit.corpus import phrases
from plsakit.corpus.analyser import Analyser
from plsakit.corpus.stream import GAP, Stream, number, read_forms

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
    return count_stream(analyser, read_forms(analyser, documents, n_jobs))


def count_stream(analyser: Analyser, forms: Stream) -> Counts:
    """Count forms that have been read already."""
    (ids, offsets, words), terms = phrases.join(analyser, forms)
    places = np.flatnonzero(ids != GAP)
    starts = np.searchsorted(places, offsets).astype(np.int32 if len(places) < 2**31 else np.int64)
    ones = np.ones(len(places), np.int32)
    return Counts(csr_array((ones, ids.take(places), starts), shape=(len(offsets) - 1, len(words))), words, terms)


def regroup(matrix: csr_array, columns: np.ndarray, n_columns: int) -> csr_array:
    """`matrix` with column j added into column `columns[j]`, or dropped if that is GAP; canonical."""
    indices = columns.take(matrix.indices)
    data, starts = matrix.data, matrix.indptr
    if (columns == GAP).any():
        places = np.flatnonzero(indices != GAP)
        data, indices, starts = data.take(places), indices.take(places), np.searchsorted(places, starts)
    starts = starts.astype(matrix.indptr.dtype)
    grouped = csr_array((data.copy(), indices, starts), shape=(matrix.shape[0], n_columns))
    if grouped.nnz > n_columns:  # transposing sorts in linear time
        grouped = grouped.tocsc()
    grouped.sum_duplicates()
    return grouped.tocsr()


def by_term(counts: Counts) -> tuple[csr_array, list[str]]:
    """The counts with one column for each term, and those terms."""
    terms: dict[str, int] = {}
    columns = number(counts.terms, terms)
    return regroup(counts.matrix, columns, len(terms)), list(terms)

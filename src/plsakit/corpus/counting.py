"""From documents to a table of counts. Each call stands alone, so a corpus can be counted chunk by chunk."""

import dataclasses
import functools
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csc_array, csr_array

from plsakit.corpus import phrases
from plsakit.corpus.analyser import Analyser
from plsakit.corpus.frames import number
from plsakit.corpus.stream import GAP, Documents, read_forms


@dataclasses.dataclass(frozen=True)
class Counts:
    """Counts with a column or more for each form. `Vocabulary.project` merges and orders the columns.

    A row of `matrix` may list a column more than once, and the entries then add up.
    """

    matrix: csr_array
    forms: pl.Series
    terms: pl.Series  # the term of each form; several forms may share one

    @functools.cached_property
    def by_term(self) -> tuple[csc_array, pl.Series]:
        """The counts with one column for each term, without duplicates or zeros, and those terms."""
        columns, distinct = number(self.terms)
        entries = self.matrix.data, columns.take(self.matrix.indices), self.matrix.indptr
        merged = csr_array(entries, shape=(self.matrix.shape[0], len(distinct))).tocsc()  # this sorts in linear time
        merged.sum_duplicates()
        merged.eliminate_zeros()
        return merged, distinct

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (self.matrix, self.forms, self.terms)


def count(analyser: Analyser, documents: Documents, n_jobs: int | None = None) -> Counts:
    """Count texts or token lists, given as a list or a Polars series."""
    (ids, offsets, words), terms = phrases.join(analyser, read_forms(analyser, documents, n_jobs))
    places = np.flatnonzero(ids != GAP)
    starts = np.searchsorted(places, offsets).astype(np.int32 if len(places) < 2**31 else np.int64)
    ones = np.ones(len(places), np.int32)
    return Counts(csr_array((ones, ids.take(places), starts), shape=(len(offsets) - 1, len(words))), words, terms)

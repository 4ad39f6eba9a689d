"""Queries in the form that rankers take, and results in the form that they give."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.kernels.ranking import retrieve
from plsakit.retrieval.arrays import Ragged
from plsakit.retrieval.postings import Postings


class Query(NamedTuple):
    terms: Sequence[str]  # in order, with those that no document has
    columns: Sequence[int]  # of those that some document has


class Queries(NamedTuple):
    bags: Rows  # (queries, words); a row lists its words in the order in which they first come
    given: Sequence[Query]

    @classmethod
    def of(cls, given: Sequence[Query]) -> Self:
        bags = [Counter(query.columns) for query in given]
        counts = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.float32)
        return cls(Rows(*Ragged.of(bags), counts), given)

    def weighted(self, weights: np.ndarray) -> Rows:
        """The bags with each count multiplied by its word's weight."""
        return Rows(self.bags.indptr, self.bags.indices, self.bags.counts * weights[self.bags.indices])


class Ranking(NamedTuple):
    """Each query's best documents, both of shape (queries, top). A place that no document matches has score 0."""

    documents: np.ndarray
    scores: np.ndarray

    @classmethod
    def blank(cls, n_queries: int, top: int) -> Self:
        return cls(np.zeros((n_queries, top), np.int32), np.zeros((n_queries, top), np.float32))

    @classmethod
    def from_lists(cls, terms: Rows, postings: Postings, top: int, n_late: int = 0, n_sure: int = 0) -> Self:
        """By the sum of each row's factors times the weights in its terms' lists, as `retrieve` describes."""
        found = cls.blank(terms.n_rows, top)
        retrieve(*terms, *postings.lists, len(postings.lengths), n_late, n_sure, *(part.ravel() for part in found))
        return found

"""The inverted index: for each word, and then for each topic, the documents that have it."""

import dataclasses
import functools
from typing import TYPE_CHECKING, Self

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.retrieval.arrays import Saved
from plsakit.retrieval.spaces import Ensemble, unit_rows
from plsakit.storage import Arrays, require

if TYPE_CHECKING:
    from scipy.sparse import csr_array

K1, B = 1.2, 0.75  # BM25's usual constants
_TOPICS_LISTED = 24  # for each document, of the whole ensemble's
_SLAB = 4096  # documents


@dataclasses.dataclass(frozen=True)
class Postings:
    """A word's weight in a document is BM25's without the idf, and a topic's is its part in the document's profile."""

    lists: Rows  # (words + topics, documents), the weights
    counts: np.ndarray  # n(d,w), for each entry of the words' lists
    lengths: np.ndarray  # (documents,)
    n_words: int

    @classmethod
    def of(cls, counts: "csr_array", ensemble: Ensemble) -> Self:
        lengths = counts.sum(axis=1, dtype=np.float64).astype(np.float32)
        words, topics = Rows.of(counts.tocsc()), Rows.of(_main_topics(ensemble).tocsc())
        weights = words.counts / (words.counts + K1 * _norms(lengths)[words.indices])
        lists = Rows(
            np.concatenate([words.indptr, topics.indptr[1:] + words.indptr[-1]]),
            np.concatenate([words.indices, topics.indices]),
            np.concatenate([weights, topics.counts]),
        )
        return cls(lists, words.counts, lengths, counts.shape[1])

    @functools.cached_property
    def by_word(self) -> Rows:
        """The counts, (words, documents)."""
        return Rows(self.lists.indptr[: self.n_words + 1], self.lists.indices[: len(self.counts)], self.counts)

    def matrix(self) -> "csr_array":
        """The counts, (documents, words)."""
        return self.by_word.matrix(len(self.lengths)).T.tocsr()

    @functools.cached_property
    def n_holders(self) -> np.ndarray:
        """The number of documents that have each word."""
        return np.diff(self.by_word.indptr)

    @functools.cached_property
    def idf(self) -> np.ndarray:
        return np.log((np.count_nonzero(self.lengths) + 1) / (self.n_holders + 0.5)).astype(np.float32)

    @functools.cached_property
    def rarities(self) -> np.ndarray:
        """1 over the root of the number of documents that have each word."""
        return 1 / np.sqrt(np.maximum(self.n_holders, 1), dtype=np.float32)

    @functools.cached_property
    def mean_length(self) -> float:
        return _mean(self.lengths)

    @functools.cached_property
    def norms(self) -> np.ndarray:
        """What BM25 divides each document's counts by."""
        return _norms(self.lengths)

    @functools.cached_property
    def inverse_norms(self) -> np.ndarray:
        """1 over the Euclidean length of each document's counts."""
        squares = np.bincount(self.by_word.indices, np.square(self.counts, dtype=np.float64), len(self.lengths))
        return (np.where(squares > 0, squares, np.inf) ** -0.5).astype(np.float32)

    def state(self) -> Arrays:
        names = ("lists/starts", "lists/values", "weights", "counts", "lengths")
        return dict(zip(names, (*self.lists, self.counts, self.lengths), strict=True))

    @classmethod
    def from_state(cls, saved: Saved, n_documents: int, n_words: int, n_topics: int) -> Self:
        starts, documents = saved.lists("lists", n_words + n_topics, below=n_documents)
        lists = Rows(starts, documents, saved.weights("weights", len(documents)))
        lengths = saved.weights("lengths", n_documents)
        require(lengths.any(), "all its documents are empty")
        return cls(lists, saved.weights("counts", starts[n_words]), lengths, n_words)


def _mean(lengths: np.ndarray) -> float:
    """Blank documents are left out, so that they change no score."""
    return float(lengths.sum(dtype=np.float64) / np.count_nonzero(lengths))


def _norms(lengths: np.ndarray) -> np.ndarray:
    return 1 - B + B * lengths / np.float32(_mean(lengths))


def _main_topics(ensemble: Ensemble) -> "csr_array":
    """The largest positive parts of each document's profile, the unit vector along √θ − centre."""
    import scipy.sparse as sp

    slabs = []
    for first in range(0, len(ensemble.doc_topic), _SLAB):
        profiles = unit_rows(np.sqrt(ensemble.doc_topic[first : first + _SLAB]) - ensemble.centre)
        cut = max(0, profiles.shape[1] - _TOPICS_LISTED)
        least = np.maximum(np.partition(profiles, cut, axis=1)[:, cut, None], 1e-6)
        slabs.append(sp.csr_array(profiles * (profiles >= least)))
    return sp.vstack(slabs, format="csr")

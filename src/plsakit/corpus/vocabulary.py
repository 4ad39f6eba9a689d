"""The vocabulary: which terms a model knows, in which order, and the word shown for each."""

import copy
import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from plsakit.errors import InputError
from plsakit.storage import require

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array

    from plsakit.corpus.counting import Counts

MAX_WORDS = 100_000


class Tally:
    """What choosing a vocabulary needs to know of a corpus. Those of its chunks add up, with `+=`, to the whole's."""

    def __init__(self) -> None:
        import polars as pl

        self.n_documents = 0  # that have a term
        self.terms = pl.DataFrame(schema={"term": pl.String, "documents": pl.Int64})
        self.forms = pl.DataFrame(schema={"term": pl.String, "form": pl.String, "occurrences": pl.Float64})

    @classmethod
    def of(cls, counts: "Counts") -> Self:
        import polars as pl

        tally, matrix, (by_term, terms) = cls(), counts.matrix, counts.by_term
        totals = np.ones(matrix.shape[0]) @ matrix  # `sum` may sort the entries in place, and theirs is the word order
        tally.n_documents = int(np.count_nonzero(np.diff(matrix.indptr)))
        tally.terms = pl.DataFrame({"term": terms, "documents": np.diff(by_term.indptr).astype(np.int64)})
        tally.forms = pl.DataFrame({"term": counts.terms, "form": counts.forms, "occurrences": totals})
        return tally

    def __iadd__(self, other: Self) -> Self:
        self.n_documents += other.n_documents
        self.terms = self.terms.vstack(other.terms).group_by("term").sum()
        self.forms = self.forms.vstack(other.forms).group_by("term", "form").sum()
        return self

    def trim(self, most: int) -> None:
        """If there are over `most` terms, forget those that are in no more documents than half of them are."""
        if len(self.terms) > most:
            self.terms = self.terms.filter(self.terms["documents"] > self.terms["documents"].median())
            self.forms = self.forms.join(self.terms, on="term", how="semi")

    def where(self, condition: "pl.Series") -> Self:
        """A tally of the `terms` that meet a condition."""
        part = copy.copy(self)
        part.terms = self.terms.filter(condition)
        return part

    def commonest_forms(self, terms: "pl.Series") -> dict[str, str]:
        """For those of `terms` that have a form besides themselves. A tie goes to the term, then to the alphabet."""
        owners, forms, _ = self.forms
        varied = owners.filter(owners != forms)
        if varied.is_empty():
            return {}
        is_rival = owners.is_in(varied.filter(varied.is_in(terms.implode())).implode())
        totals: Counter[tuple[str, str]] = Counter()
        for term, form, n in zip(*(column.filter(is_rival).to_list() for column in self.forms), strict=True):
            totals[term, form] += n
        ranked = sorted((-n, form != term, form, term) for (term, form), n in totals.items())
        return {term: form for _, _, form, term in reversed(ranked)}


@dataclasses.dataclass(frozen=True)
class Pruning:
    """Which terms to keep. None chooses by the size of the corpus; `KEEP_ALL` keeps every term."""

    min_docs: int | None = None
    max_share: float | None = None
    max_words: int | None = None

    def __post_init__(self) -> None:
        if any(limit is not None and limit < 1 for limit in (self.min_docs, self.max_words)):
            raise InputError("min_docs and max_words are numbers of documents and of words, and must be at least 1")
        if self.max_share is not None and not 0 < self.max_share <= 1:
            raise InputError(f"max_share is a share of the documents, above 0 and at most 1, not {self.max_share}")

    def admits(self, documents: np.ndarray, n_documents: int) -> np.ndarray:
        """Whether each term is neither too rare nor too common, given the number of documents that have it."""
        kept = documents >= (self.min_docs or _min_docs(documents, n_documents))
        return kept & (documents <= (self.max_share or _max_share(documents[kept], n_documents)) * n_documents)


KEEP_ALL = Pruning(1, 1.0, 2**31 - 1)


def _min_docs(documents: np.ndarray, n_documents: int) -> int:
    """Up to 5 as the corpus grows, but never so many that a quarter of its (document, term) pairs are lost."""
    wanted = 1 + sum(n_documents >= size for size in (20, 1_000, 3_000, 10_000))
    return next(n for n in range(wanted, 0, -1) if documents[documents >= n].sum() >= 0.75 * documents.sum())


def _max_share(documents: np.ndarray, n_documents: int) -> float:
    """Words in most documents are boilerplate in a large vocabulary; in a small one they may be the main topic."""
    if n_documents < 20:
        return 1.0
    share = 0.5 if len(documents) >= 1_000 and n_documents >= 50 else 0.95
    return share if np.count_nonzero(documents > share * n_documents) <= 0.2 * len(documents) else 1.0


@dataclasses.dataclass(frozen=True, repr=False)
class Vocabulary:
    """`terms[j]` is what column j counts, and `words[j]` its commonest form, for people to read."""

    terms: Sequence[str]
    words: Sequence[str]

    @classmethod
    def choose(cls, tally: Tally, pruning: Pruning) -> Self:
        """The terms worth modelling, those in most documents first. It may be empty."""
        documents = tally.terms["documents"].to_numpy()
        rows = np.flatnonzero(pruning.admits(documents, tally.n_documents))
        rows = rows[tally.terms["term"][rows].arg_sort().to_numpy()]
        rows = rows[np.argsort(-documents[rows], kind="stable")[: pruning.max_words or MAX_WORDS]]
        terms = tally.terms["term"][rows]
        listed, shown = terms.to_list(), tally.commonest_forms(terms)
        return cls(listed, list(map(shown.get, listed, listed)) if shown else listed)

    def extended(self, other: Self) -> Self:
        """This vocabulary, with its columns where they are, followed by the terms that only `other` has."""
        new = [position for position, term in enumerate(other.terms) if term not in self.columns]
        return type(self)([*self.terms, *(other.terms[j] for j in new)], [*self.words, *(other.words[j] for j in new)])

    def __len__(self) -> int:
        return len(self.terms)

    @functools.cached_property
    def columns(self) -> dict[str, int]:
        """The column of each term."""
        return dict(zip(self.terms, range(len(self)), strict=True))

    def project(self, counts: "Counts") -> "csr_array":
        """The counts of known terms, (documents, len(self)), with sorted indices and no duplicates."""
        from scipy.sparse import csr_array

        from plsakit.corpus.frames import strings

        by_term, terms = counts.by_term
        known = strings(self.terms).to_frame("term").with_row_index("column")
        found = known.join(terms.to_frame("term").with_row_index(), on="term", maintain_order="left")
        kept = by_term[:, found["index"].to_numpy()].tocsr()
        columns = found["column"].to_numpy().astype(kept.indices.dtype).take(kept.indices)
        return csr_array((kept.data, columns, kept.indptr), shape=(kept.shape[0], len(self)))

    def bags(self, documents: Iterable[Iterable[str]]) -> "csr_array":
        """`project` for a few lists of terms, such as `Analyser.terms` gives, without the set-up that many repay."""
        from scipy.sparse import csr_array

        indices: list[int] = []
        data: list[int] = []
        starts = [0]
        for terms in documents:
            bag = Counter(map(self.columns.get, terms, itertools.repeat(-1)))
            del bag[-1]
            indices += (columns := sorted(bag))
            data += map(bag.__getitem__, columns)
            starts.append(len(indices))
        arrays = tuple(np.array(values, np.int32) for values in (data, indices, starts))
        return csr_array(arrays, shape=(len(starts) - 1, len(self)))

    def state(self) -> dict[str, Any]:
        return {"terms": list(self.terms), "words": None if self.words == self.terms else list(self.words)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        terms, words = state["terms"], state["words"] or state["terms"]
        require(type(terms) is list and type(words) is list and len(terms) == len(words), "its vocabulary is misshapen")
        require({*map(type, terms), *map(type, words)} <= {str}, "its vocabulary holds something other than words")
        return cls(terms, words)

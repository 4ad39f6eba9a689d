"""The vocabulary: which terms a model knows, in which order, and the word shown for each."""

import dataclasses
import functools
import itertools
import operator
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from plsakit.errors import InputError
from plsakit.storage import require

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from plsakit.corpus.counting import Counts

MAX_WORDS = 100_000


@dataclasses.dataclass
class Tally:
    """What choosing a vocabulary needs to know of a corpus. Those of its chunks add up, with `+=`, to the whole's."""

    n_documents: int = 0  # that have a term
    documents: Counter[str] = dataclasses.field(default_factory=Counter)  # by term
    occurrences: Counter[str] = dataclasses.field(default_factory=Counter)  # by form
    variants: dict[str, str] = dataclasses.field(default_factory=dict)  # the term of each form that is not its own

    @classmethod
    def of(cls, counts: "Counts") -> Self:
        from plsakit.corpus.counting import regroup
        from plsakit.corpus.stream import number

        matrix, forms, terms = counts
        columns, distinct = number(terms)
        by_term = regroup(matrix, columns, len(distinct)).tocsc()
        totals = np.ones(matrix.shape[0]) @ matrix  # `sum` may sort the entries in place, and theirs is the word order
        return cls(
            int(np.count_nonzero(np.diff(matrix.indptr))),
            Counter(dict(zip(distinct, np.diff(by_term.indptr).tolist(), strict=True))),
            Counter(dict(zip(forms, totals.tolist(), strict=True))),
            dict(itertools.compress(zip(forms, terms, strict=True), map(operator.ne, forms, terms))),
        )

    def __iadd__(self, other: Self) -> Self:
        self.n_documents += other.n_documents
        self.documents.update(other.documents)
        self.occurrences.update(other.occurrences)
        self.variants.update(other.variants)
        return self

    def trim(self, most: int) -> None:
        """If there are over `most` terms, forget those that are in no more documents than half of them are."""
        if len(self.documents) > most:
            least = np.median(np.fromiter(self.documents.values(), np.int64, len(self.documents)))
            self.keep({term for term, n in self.documents.items() if n > least})

    def keep(self, terms: Container[str]) -> None:
        """Forget all other terms."""
        self.documents = Counter({term: n for term, n in self.documents.items() if term in terms})
        self.occurrences = Counter({f: n for f, n in self.occurrences.items() if self.variants.get(f, f) in terms})
        self.variants = {form: term for form, term in self.variants.items() if term in terms}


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
        documents = np.fromiter(tally.documents.values(), np.int64, len(tally.documents))
        terms = sorted(itertools.compress(tally.documents, pruning.admits(documents, tally.n_documents).tolist()))
        terms = sorted(terms, key=tally.documents.__getitem__, reverse=True)[: pruning.max_words or MAX_WORDS]
        shown: dict[str, str] = {}
        for form in sorted(tally.variants):
            term = tally.variants[form]
            rival = shown.get(term, None if term in tally.variants else term)
            if rival is None or tally.occurrences[form] > tally.occurrences[rival]:
                shown[term] = form
        return cls(terms, [shown.get(term, term) for term in terms])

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
        from plsakit.corpus.counting import GAP, regroup

        columns = np.fromiter(map(self.columns.get, counts.terms, itertools.repeat(GAP)), np.int32)
        return regroup(counts.matrix, columns, len(self)).tocsr()

    def bags(self, documents: Iterable[Iterable[str]]) -> "csr_array":
        """`project` for a few lists of terms, such as `Analyser.terms` gives, without the set-up that many repay."""
        from scipy.sparse import csr_array

        cells: list[tuple[int, int]] = []
        starts = [0]
        for terms in documents:
            cells += sorted(Counter(self.columns[term] for term in terms if term in self.columns).items())
            starts.append(len(cells))
        indices, data = np.array(cells, np.int32).reshape(-1, 2).T.copy()
        return csr_array((data, indices, np.array(starts, np.int32)), shape=(len(starts) - 1, len(self)))

    def state(self) -> dict[str, Any]:
        return {"terms": list(self.terms), "words": None if self.words == self.terms else list(self.words)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        terms, words = state["terms"], state["words"] or state["terms"]
        require(type(terms) is list and type(words) is list and len(terms) == len(words), "its vocabulary is misshapen")
        require({*map(type, terms), *map(type, words)} <= {str}, "its vocabulary holds something other than words")
        return cls(terms, words)

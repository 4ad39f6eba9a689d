"""`plsakit.Index`: documents that can be searched by their words and their topics."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import scipy.sparse as sp

from plsakit import storage
from plsakit.backends.threads import Threads
from plsakit.corpus.analyser import Tokenizer
from plsakit.corpus.encoder import TextOptions
from plsakit.corpus.wordlist import WordList
from plsakit.errors import InputError
from plsakit.retrieval import rankers
from plsakit.retrieval.contents import Contents
from plsakit.retrieval.hits import Hit
from plsakit.retrieval.queries import Queries
from plsakit.retrieval.spaces import Aspect

if TYPE_CHECKING:
    from plsakit.corpus.readers import Source

_BATCH = 32  # queries that a thread takes at a time


class Index:
    """Made by `build` or `load`. docs/search.md is the manual.

    Every search takes `ranker`, a name from `RANKERS`; `term_weight`, the weight λ of matching words beside topics; and
    for lsi, plsi and likelihood, `model`, an estimator fitted to `counts` or one of `models`.
    """

    def __init__(self, contents: Contents, inputs: Iterable[storage.PathLike] = ()) -> None:
        self._contents, self._inputs = contents, list(inputs)

    @classmethod
    def build(
        cls,
        source: Any,
        *,
        language: str | None = None,
        stop_words: WordList = (),
        keep_words: WordList = (),
        stem: bool = True,
        numbers: bool = True,
        tokenizer: Tokenizer | None = None,
        n_topics: int | Sequence[int] | None = None,
        model: Any = None,
        random_state: int = 0,
        n_jobs: int | None = None,
        progress: Callable[[str], None] = lambda doing: None,
        **reading: Any,
    ) -> Self:
        """Index whatever `plsakit.fit` can read; `reading` holds fields of `ReadOptions`, such as text and id.

        `n_topics` gives the sizes of the PLSA ensemble. `model` is an unfitted estimator, such as `LDA(16)`, to be
        fitted and kept for the likelihood ranker.
        """
        from sklearn.base import clone

        from plsakit import models
        from plsakit.retrieval import building

        sizes = None if n_topics is None else [*n_topics] if isinstance(n_topics, Iterable) else [n_topics]
        if sizes is not None and not (sizes and all(isinstance(size, Integral) and size > 0 for size in sizes)):
            raise InputError(f"the numbers of topics must be whole numbers, at least 1, not {n_topics!r}")
        if model is not None and type(model).__name__ not in set(models.MODELS.values()) - {"LSA"}:
            raise InputError(f"the likelihood ranker needs a model of probabilities, such as LDA(16), not {model!r}")
        wording = TextOptions(language, stop_words, keep_words, stem, numbers, tokenizer=tokenizer)
        source, other = _read(source, reading), None if model is None else clone(model)
        contents = building.build(source, wording, sizes and sorted(sizes), other, random_state, n_jobs, progress)
        return cls(contents, [*source.paths, *wording.paths])

    @classmethod
    def load(cls, path: storage.PathLike, *, tokenizer: Tokenizer | None = None) -> Self:
        """Open a saved index, mapped into memory and checked."""
        meta, arrays = storage.load(path, "index")
        with storage.interpreting(path):
            return cls(Contents.from_state(meta, arrays, tokenizer))

    def save(self, path: storage.PathLike) -> None:
        """Write one file, which holds the documents' text too. It may replace the file that this index came from."""
        storage.save(path, "index", *self._contents.state(), inputs=self._inputs)

    def add(self, source: Any, *, n_jobs: int | None = None, **reading: Any) -> list[str]:
        """Fold in more documents, without a refit, and return their ids. Those without ids are numbered on."""
        from plsakit.retrieval import building

        source, before = self.read(source, **reading), len(self)
        self._contents = building.add(self._contents, source, n_jobs)
        self._inputs += source.paths
        return self._contents.documents.ids[before:]

    def remove(self, ids: str | int | Iterable[str | int]) -> None:
        """Take out the documents with these ids, without a refit."""
        from plsakit.retrieval import building

        self._contents = building.remove(
            self._contents, ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        )

    def read(self, source: Any, **reading: Any) -> "Source":
        """Read more documents, from the same columns as the indexed ones where they have those."""
        encoder = self._contents.encoder
        return _read(source, reading | {"usual_text": encoder.text_columns, "usual_pairs": encoder.pairs})

    def search(self, query: str, top: int = 10, **ranking: Any) -> list[Hit]:
        """The best documents for a query; none if it has no word that the index knows."""
        contents = self._contents
        return _hits(contents, _columns(contents, query), top, ranking)

    def similar(self, id: str | int, top: int = 10, **ranking: Any) -> list[Hit]:
        """The other documents that are most like this one, whose text is the query."""
        contents = self._contents
        rows = contents.documents.find([id])
        query = [column for row in rows for column in contents.documents.tokens.row(row).tolist()]
        return [hit for hit in _hits(contents, query, _checked(top) + len(rows), ranking) if hit.id != str(id)][:top]

    def run(
        self, queries: Any, top: int = 1000, *, n_jobs: int | None = None, **ranking: Any
    ) -> dict[str, dict[str, float]]:
        """Scores by document id, best first, for each of many queries: a file, texts by id, or a list of texts."""
        if isinstance(queries, list | tuple) and all(isinstance(query, str) for query in queries):
            queries = {str(number): query for number, query in enumerate(queries, 1)}
        elif not isinstance(queries, Mapping):
            from plsakit.retrieval.files import read_queries

            queries = read_queries(queries)
        contents, texts = self._contents, list(queries.values())
        rank, ids = _ranker(contents, top, **ranking), contents.documents.ids

        def answer(first: int) -> list[dict[str, float]]:
            results: list[dict[str, float]] = []
            for rows, scores in rank([_columns(contents, text) for text in texts[first : first + _BATCH]]):
                results.append({})
                for row, score in zip(rows, scores, strict=True):
                    results[-1].setdefault(ids[row], score)  # of rows that share an id, the best stands for all
            return results

        with Threads(n_jobs) as threads:
            batches = threads.map(answer, range(0, len(texts), _BATCH))
        return dict(zip(map(str, queries), (result for batch in batches for result in batch), strict=True))

    def known_words(self, text: str) -> list[str]:
        """The words of a text that a search for it would use."""
        contents = self._contents
        return [contents.encoder.vocabulary.words[column] for column in dict.fromkeys(_columns(contents, text))]

    @property
    def ids(self) -> list[str]:
        return list(self._contents.documents.ids)

    @property
    def words(self) -> list[str]:
        """The word of each column of `counts`."""
        return list(self._contents.encoder.vocabulary.words)

    @property
    def languages(self) -> tuple[str, ...]:
        return self._contents.encoder.analyser.languages

    @property
    def counts(self) -> sp.csr_array:
        """A copy of the counts, (documents, words)."""
        return self._contents.postings.matrix()

    @property
    def models(self) -> list[Aspect]:
        """The models of the PLSA ensemble, the smallest first."""
        return list(self._contents.ensemble.models)

    def __len__(self) -> int:
        return len(self._contents.documents.ids)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} documents and {self._contents.postings.n_words:,} words>"


def _read(source: Any, reading: dict[str, Any]) -> "Source":
    from plsakit.corpus.readers import ReadOptions, read

    for name in sorted(reading.keys() - {field.name for field in dataclasses.fields(ReadOptions)}):
        raise InputError(f'an index has no option "{name}"; docs/search.md lists them')
    return read(source, ReadOptions(**reading))


def _columns(contents: Contents, query: str) -> list[int]:
    if not isinstance(query, str):
        raise InputError(f"a query must be text, not {type(query).__name__}; run takes several queries")
    return contents.columns(query)


def _checked(top: int) -> int:
    if not isinstance(top, int | Integral) or top < 1:
        raise InputError(f"top must be a whole number, at least 1, not {top!r}")
    return int(top)


def _ranker(
    contents: Contents, top: int, ranker: str = "hybrid", term_weight: float | None = None, model: Any = None
) -> Callable[[list[list[int]]], list[tuple[list[int], list[float]]]]:
    """A function from queries' words to the rows and scores of each one's matches."""
    chosen, top = rankers.choose(contents, ranker, term_weight, model), min(_checked(top), len(contents.documents.ids))

    def rank(phrases: list[list[int]]) -> list[tuple[list[int], list[float]]]:
        asked = [phrase for phrase in phrases if phrase]
        found = (
            zip(*(part.tolist() for part in chosen(contents, Queries.of(asked), top)), strict=True)
            if asked
            else iter(())
        )
        results = []
        for phrase in phrases:
            rows, scores = next(found) if phrase else ([], [])
            n_matches = len(scores) - scores.count(0)
            results.append((rows[:n_matches], scores[:n_matches]))
        return results

    return rank


def _hits(contents: Contents, query: list[int], top: int, ranking: dict[str, Any]) -> list[Hit]:
    [(rows, scores)], ids = _ranker(contents, top, **ranking)([query]), contents.documents.ids
    return [Hit(ids[row], score, contents, row, query) for row, score in zip(rows, scores, strict=True)]

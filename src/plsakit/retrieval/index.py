"""`plsakit.Index`: documents that can be searched by their words and their topics."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from plsakit import models, storage
from plsakit.backends.threads import Threads
from plsakit.corpus.analyser import Tokenizer
from plsakit.corpus.encoder import TextOptions
from plsakit.corpus.wordlist import WordList
from plsakit.errors import InputError
from plsakit.kernels.ranking import keep_best
from plsakit.retrieval import rankers
from plsakit.retrieval.contents import Contents
from plsakit.retrieval.hits import Hit
from plsakit.retrieval.queries import Queries, Query, Ranking
from plsakit.retrieval.spaces import Aspect

if TYPE_CHECKING:
    from scipy.sparse import csr_array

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
        from plsakit.retrieval import building

        sizes = None if n_topics is None else [*n_topics] if isinstance(n_topics, Iterable) else [n_topics]
        if sizes is not None and not (sizes and all(isinstance(size, Integral) and size > 0 for size in sizes)):
            raise InputError(f"the numbers of topics must be whole numbers, at least 1, not {n_topics!r}")
        other = None if model is None else _unfitted(model)
        wording = TextOptions(language, stop_words, keep_words, stem, numbers, tokenizer=tokenizer)
        sizes = sizes and sorted(sizes)
        return cls(*building.build(source, reading, wording, sizes, other, random_state, n_jobs, progress=progress))

    @classmethod
    def load(cls, path: storage.PathLike, *, tokenizer: Tokenizer | None = None) -> Self:
        """Open a saved index, mapped into memory and checked."""

        def check() -> Contents:
            meta, arrays = storage.load(path, "index")
            with storage.interpreting(path):
                return Contents.from_state(meta, arrays, tokenizer)

        # Checking a large file hardly needs the interpreter, and Numba's start, at the first kernel, needs little else.
        with ThreadPoolExecutor(1) as pool:
            checked = pool.submit(check)
            keep_best(np.ones(1, np.float32), *(part[0] for part in Ranking.blank(1, 1)))
        return cls(checked.result())

    def save(self, path: storage.PathLike) -> None:
        """Write one file, which holds the documents' text too. It may replace the file that this index came from."""
        storage.save(path, "index", *self._contents.state(), inputs=self._inputs)

    def add(self, source: Any, *, n_jobs: int | None = None, **reading: Any) -> list[str]:
        """Fold in more documents, without a refit, and return their ids. Those without ids are numbered on."""
        from plsakit.retrieval import building

        before = len(self)
        self._contents, paths = building.add(self._contents, source, reading, n_jobs)
        self._inputs += paths
        return self._contents.documents.ids[before:]

    def remove(self, ids: str | int | Iterable[str | int]) -> None:
        """Take out the documents with these ids, without a refit."""
        from plsakit.retrieval import building

        self._contents = building.remove(
            self._contents, ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        )

    def read(self, source: Any, **reading: Any) -> "Source":
        """Read more documents, from the same columns as the indexed ones where they have those."""
        from plsakit.retrieval import building

        return building.read_documents(source, reading, self._contents.encoder)

    def search(self, query: str, top: int = 10, **ranking: Any) -> list[Hit]:
        """The best documents for a query; none if it has no word that the index knows."""
        contents = self._contents
        return _hits(contents, contents.query(query), top, ranking)

    def similar(self, id: str | int, top: int = 10, **ranking: Any) -> list[Hit]:
        """The other documents that are most like this one, whose text is the query."""
        contents = self._contents
        rows = contents.documents.find([id])
        columns = [column for row in rows for column in contents.documents.tokens.row(row).tolist()]
        query = Query([contents.encoder.vocabulary.terms[column] for column in columns], columns)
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
            for rows, scores in rank([contents.query(text) for text in texts[first : first + _BATCH]]):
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
        return [contents.encoder.vocabulary.words[column] for column in dict.fromkeys(contents.query(text).columns)]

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
    def counts(self) -> "csr_array":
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


def _unfitted(model: Any) -> Any:
    """A plain model with the settings of an estimator."""
    for name, kind in models.MODELS.items():
        if kind == type(model).__name__ != "LSA":
            return models.plain(name)(**model.get_params(deep=False))
    raise InputError(f"the likelihood ranker needs a model of probabilities, such as LDA(16), not {model!r}")


def _checked(top: int) -> int:
    if not isinstance(top, int | Integral) or top < 1:
        raise InputError(f"top must be a whole number, at least 1, not {top!r}")
    return int(top)


def _ranker(
    contents: Contents, top: int, ranker: str = "hybrid", term_weight: float | None = None, model: Any = None
) -> Callable[[list[Query]], list[tuple[list[int], list[float]]]]:
    """A function from queries to the rows and scores of each one's matches."""
    chosen, top = rankers.choose(contents, ranker, term_weight, model), min(_checked(top), len(contents.documents.ids))

    def rank(queries: list[Query]) -> list[tuple[list[int], list[float]]]:
        results: list[tuple[list[int], list[float]]] = [([], [])] * len(queries)
        if asked := [place for place, query in enumerate(queries) if query.columns]:
            found = chosen(contents, Queries.of([queries[place] for place in asked]), top)
            for place, rows, scores in zip(asked, found.documents.tolist(), found.scores.tolist(), strict=True):
                n_matches = len(scores) - scores.count(0)
                results[place] = rows[:n_matches], scores[:n_matches]
        return results

    return rank


def _hits(contents: Contents, query: Query, top: int, ranking: dict[str, Any]) -> list[Hit]:
    [(rows, scores)], ids = _ranker(contents, top, **ranking)([query]), contents.documents.ids
    return [Hit(ids[row], score, contents, row, query.columns) for row, score in zip(rows, scores, strict=True)]

"""Topics laid over documents: how good they are there, which documents are typical, and where each is prevalent."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from plsakit.corpus.encoder import Corpus
from plsakit.corpus.readers import Source
from plsakit.errors import InputError
from plsakit.evaluation.coherence import coherence_in, diversity
from plsakit.evaluation.prevalence import Prevalence, prevalence
from plsakit.evaluation.ranks import largest, top_words
from plsakit.evaluation.stability import refit, similarity, stability
from plsakit.pipeline.grouping import Grouping, by_date, by_value, units_of
from plsakit.pipeline.sampling import Sample

if TYPE_CHECKING:
    from plsakit.pipeline.topics import Topics

_DEAD, _DUPLICATE = 0.05, 0.8  # of an even share, and a similarity
_LONGEST_DOUBT = 20  # words
_USUAL_VARIETY = 0.75  # of the median document's distinct words per word


class Analysis:
    """What `Topics.analyse` returns. A document is a row of the source, or a passage if the model splits rows."""

    def __init__(self, topics: "Topics", source: Source, corpus: Corpus) -> None:
        topics.require_probabilities("analyse documents")
        if corpus.counts.nnz == 0:
            raise InputError(f"{source.name} has no word that the model knows; check the file and its --text column")
        self.topics, self.source, self.corpus = topics, source, corpus
        self.row_numbers = source.numbers if isinstance(source, Sample) else np.arange(1, len(source) + 1)
        self.lengths = corpus.counts.sum(axis=1, dtype=np.float64)

    @functools.cached_property
    def doc_topic(self) -> np.ndarray:
        """P(z|d), shape (documents, topics)."""
        return self.topics.fold_in(self.corpus)

    @functools.cached_property
    def mixtures(self) -> np.ndarray:
        """P(z|d) for each row, as in exports, and NaN for a row that is left out."""
        return self.corpus.by_row(self.doc_topic)

    @functools.cached_property
    def word_counts(self) -> np.ndarray:
        return self.corpus.counts.sum(axis=0, dtype=np.float64)

    @functools.cached_property
    def shares(self) -> np.ndarray:
        """Each topic's share of these documents' words. For the fitted documents it is the model's own figure."""
        if np.array_equal(self.word_counts, self.topics.fitted.word_counts_):
            return self.topics.shares
        return np.einsum("d,dz->z", self.lengths, self.doc_topic) / self.lengths.sum()

    def coherence(self, measure: str = "npmi", top: int = 10, window: int | None = None) -> np.ndarray:
        """Each topic's "npmi" or "umass" coherence, in whole documents or in a sliding `window` of counted words."""
        starts, words = self.corpus.counts.indptr, self.corpus.counts.indices
        if window is not None:
            if self.source.counts is not None:
                raise InputError(f"{self.source.name} holds counts, which have no word order; leave out the window")
            in_order = self.topics.encoder.count(self.source).counts  # an entry for each token, until it is projected
            known = self.topics.encoder.vocabulary.columns
            columns = np.array([known.get(term, len(known)) for term in in_order.terms], np.int32)
            starts, words = in_order.matrix.indptr, columns[in_order.matrix.indices]
        return coherence_in(top_words(self.topics.components, top), starts, words, measure, window)

    def diversity(self, top: int = 10) -> float:
        """The share of all the topics' top words that are distinct."""
        return diversity(top_words(self.topics.components, top).tolist())

    def stability(self, n_seeds: int = 3) -> np.ndarray:
        """How well each topic recurs in `n_seeds` new fits to these documents, as its mean similarity to its match."""
        counts, model = self.corpus.counts[self.lengths > 0], self.topics.fitted
        others = [refit(model, counts, len(self.topics), run).components_ for run in range(1, n_seeds + 1)]
        return stability(self.topics.components, others)

    @functools.cached_property
    def similarity(self) -> np.ndarray:
        """How alike each two topics are, from −1 to 1, shape (topics, topics)."""
        return similarity(self.topics.components, self.topics.components)

    def topic_table(self, top: int = 10, n_seeds: int = 0) -> pl.DataFrame:
        """A row for each topic: its size, words and health. With `n_seeds`, that many new fits measure stability."""
        n_topics, others = len(self.topics), self.similarity - 3 * np.eye(len(self.topics))
        nearest = pl.Series(others.argmax(axis=1) if n_topics > 1 else [None], dtype=pl.Int64)
        likeness = pl.Series(others.max(axis=1) if n_topics > 1 else [None], dtype=pl.Float64)
        modelled = self.mixtures[~np.isnan(self.mixtures[:, 0])]
        return pl.DataFrame(
            {
                "topic": np.arange(n_topics),
                "name": self.topics.names,
                "share": self.shares,
                "main_topic_of": np.bincount(modelled.argmax(axis=1), minlength=n_topics),
                "words": [", ".join(words) for words in self.topics.words(top)],
                "npmi": self.coherence("npmi", top),
                "umass": self.coherence("umass", top),
                **({"stability": self.stability(n_seeds)} if n_seeds else {}),
                "nearest_topic": nearest,
                "similarity": likeness,
                "dead": self.shares < _DEAD / n_topics,
                "duplicate": likeness.fill_null(0) >= _DUPLICATE,
            }
        )

    def word_table(self, top: int = 20) -> pl.DataFrame:
        """A row for each topic's `top` words, with P(w|z) and its lift, P(w|z) / P(w)."""
        components = self.topics.components
        columns = top_words(components, top)
        topic, rank = np.indices(columns.shape).reshape(2, -1)
        probability = components[topic, columns.ravel()].astype(np.float64)
        overall = (self.topics.shares.astype(components.dtype) @ components)[columns.ravel()]
        words = [self.topics.vocabulary[column] for column in columns.ravel()]
        return pl.DataFrame(
            {"topic": topic, "rank": rank + 1, "word": words, "probability": probability, "lift": probability / overall}
        )

    def typical(self, top: int = 5) -> list[list[int]]:
        """For each topic, the documents that are most surely about it, no two of one row or with the same words.

        Documents that are short or repeat themselves are discounted, or the list would be of one-word answers and spam.
        """
        starts, words = self.corpus.counts.indptr, self.corpus.counts.indices
        distinct, filled = np.diff(starts), self.lengths > 0
        variety = distinct / np.where(filled, self.lengths, 1)
        trust = distinct / (distinct + min(_LONGEST_DOUBT, np.median(distinct[filled])))
        trust = (trust * np.minimum(1, variety / (_USUAL_VARIETY * np.median(variety[filled])))).astype(np.float32)
        found = []
        for topic, mixture in enumerate(np.ascontiguousarray(self.doc_topic.T)):
            chosen: list[int] = []
            seen: set[object] = set()
            for document in largest(mixture * trust, 50 * top).tolist():
                marks = {int(self.corpus.parents[document]), words[starts[document] : starts[document + 1]].tobytes()}
                if trust[document] > 0 and mixture[document] >= 0.5 * self.shares[topic] and not marks & seen:
                    chosen.append(document)
                    seen |= marks
                    if len(chosen) == top:
                        break
            found.append([chosen[place] for place in np.argsort(-mixture[chosen], kind="stable")])
        return found

    def top_documents(self, top: int = 5) -> pl.DataFrame:
        """A row for each topic's `typical` documents, with the row's number from 1, its id, share and any text."""
        cells = [(z, rank, d) for z, documents in enumerate(self.typical(top)) for rank, d in enumerate(documents, 1)]
        topic, rank, document = np.array(cells, np.int64).reshape(-1, 3).T
        rows, texts = self.corpus.parents[document], self.corpus.texts
        table = {"topic": topic, "rank": rank, "row": self.row_numbers[rows], "id": self.source.ids.gather(rows)}
        table["share"] = self.doc_topic[document, topic].astype(np.float64)
        return pl.DataFrame(table if texts is None else table | {"text": texts.gather(document)})

    def prevalence(
        self,
        by: str | None = None,
        *,
        date: str | None = None,
        period: str | None = None,
        date_format: str | None = None,
    ) -> pl.DataFrame:
        """Each topic's mean share of the rows in each group of the column `by`, or each period of the column `date`.

        `low` and `high` bound a 95% interval, in which the passages of a row, and rows with one id, count as one unit.
        """
        if (by is None) == (date is None):
            raise InputError("give either a column of groups as by, or a column of dates as date")
        column = self.source.column(str(date if by is None else by))
        return self.prevalence_table(by_date(column, period, date_format) if by is None else by_value(column))

    def prevalence_table(self, grouping: Grouping) -> pl.DataFrame:
        """`prevalence` for rows that have been grouped."""
        grouping, found = self.by_group(grouping)
        group, topic = np.indices(found.share.shape).reshape(2, -1)
        table: dict[str, Any] = {"group": pl.Series(grouping.names, dtype=pl.String).gather(group)}
        if grouping.starts is not None:
            table["start"] = pl.Series(grouping.starts).gather(group)
        table |= {"documents": found.n_units[group], "topic": topic, "name": pl.Series(self.topics.names).gather(topic)}
        return pl.DataFrame(table | {name: getattr(found, name).ravel() for name in ("share", "low", "high")}).fill_nan(
            None
        )

    def by_group(self, grouping: Grouping) -> tuple[Grouping, Prevalence]:
        """The grouping without its groups that have no modelled row, and the topics' prevalence in the others."""
        rows = (grouping.codes >= 0) & ~np.isnan(self.mixtures[:, 0])
        if not rows.any():
            raise InputError(
                f'no row has both a date in the column "{grouping.column}" and a word that the model knows'
            )
        kept, groups = np.unique(grouping.codes[rows], return_inverse=True)
        codes = np.full(len(rows), -1)
        codes[rows] = groups
        starts = grouping.starts and [grouping.starts[group] for group in kept]
        grouping = grouping._replace(codes=codes, names=[grouping.names[group] for group in kept], starts=starts)
        return grouping, prevalence(self.mixtures[rows], groups, units_of(self.source)[rows])

    def pyldavis(self) -> dict[str, Any]:
        """The arguments of `pyLDAvis.prepare`. It keeps our order, but its page needs topics numbered from 1."""
        filled = self.lengths > 0
        topics, mixtures = (table.astype(np.float64) for table in (self.topics.components, self.doc_topic[filled]))
        return {
            "topic_term_dists": topics / topics.sum(axis=1, keepdims=True),
            "doc_topic_dists": mixtures / mixtures.sum(axis=1, keepdims=True),
            "doc_lengths": self.lengths[filled],
            "vocab": list(self.topics.vocabulary),
            "term_frequency": self.word_counts,
            "sort_topics": False,
        }

"""The fitted topics: a model together with the encoder that feeds it, and the file that holds both."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from plsakit import storage
from plsakit.corpus.analyser import Tokenizer
from plsakit.corpus.encoder import Corpus, Encoder
from plsakit.corpus.forks import refuse_after_fork, survives_fork
from plsakit.errors import InputError
from plsakit.evaluation.ranks import largest
from plsakit.pipeline import explaining
from plsakit.pipeline.lookup import known_columns
from plsakit.pipeline.naming import automatic_labels
from plsakit.pipeline.options import take
from plsakit.pipeline.pairs import Pairs, top_unseen
from plsakit.storage import Arrays, PathLike, require

if TYPE_CHECKING:
    import polars as pl

    from plsakit.backends.budget import Disk
    from plsakit.corpus.readers import ReadOptions, Source
    from plsakit.evaluation.selection import Selection
    from plsakit.pipeline.analysis import Analysis


class ModelState(NamedTuple):
    """A model as plain data, which can be read without importing the kernels."""

    name: str  # its class
    meta: dict[str, Any]
    arrays: Arrays


class Recommendation(NamedTuple):
    item: str
    probability: float


@dataclasses.dataclass(eq=False, repr=False)
class Topics:
    """Topics, numbered from 0 with the largest first. `plsakit.fit` and `plsakit.load` make one."""

    state: ModelState
    encoder: Encoder
    labels: list[str | None]
    pairs: Pairs | None = None
    path: PathLike | None = None  # of the file that it was loaded from
    # The fitted input is at hand after a fit. It is never saved.
    source: "Source | None" = None
    corpus: Corpus | None = None
    selection: "Selection | None" = None  # the sweep that chose the number of topics

    @classmethod
    def of(
        cls,
        estimator: Any,
        encoder: Encoder,
        pairs: Pairs | None = None,
        source: "Source | None" = None,
        corpus: Corpus | None = None,
    ) -> Self:
        """The topics of a fitted estimator whose columns are the encoder's."""
        state = ModelState(type(estimator).__name__, *estimator.state())
        labels = getattr(estimator, "topic_names_", [None] * len(estimator.components_))
        topics = cls(state, encoder, list(labels), pairs, None, source, corpus)
        topics.fitted = estimator
        return topics

    @functools.cached_property
    def model(self) -> Any:
        """The scikit-learn estimator."""
        return self.fitted.as_estimator()

    @functools.cached_property
    def fitted(self) -> Any:
        """The model itself, which needs no scikit-learn."""
        from plsakit import models

        modules = {name: module for module, name in models.MODELS.items()}
        with storage.interpreting(self.path or "the model"):
            require(self.state.name in modules, "it names an unknown model")
            model = models.plain(modules[self.state.name]).from_state(self.state.meta, self.state.arrays)
            # One word is folded in now, so that whatever else is wrong with the file is blamed on the file.
            trial = model.transform(np.eye(1, len(self.vocabulary), dtype=np.float32))
            require(trial.shape == (1, len(self)) and np.isfinite(trial).all(), "its topics give no mixture")
        return model

    @property
    def components(self) -> np.ndarray:
        """P(w|z), (topics, words)."""
        return self.state.arrays["components_"]

    @property
    def shares(self) -> np.ndarray:
        """P(z): each topic's share of the fitted words."""
        return self.state.arrays["topic_shares_"]

    @property
    def vocabulary(self) -> Sequence[str]:
        """The word of each column of `components`."""
        return self.encoder.vocabulary.words

    def __len__(self) -> int:
        return len(self.components)

    def words(self, top: int = 10) -> list[list[str]]:
        """Each topic's likeliest words."""
        return [[self.vocabulary[column] for column in largest(topic, top)] for topic in self.components]

    @property
    def names(self) -> list[str]:
        """Each topic's label, or else a short one made of its words."""
        return [label or made for label, made in zip(self.labels, self._automatic_labels, strict=True)]

    @functools.cached_property
    def _automatic_labels(self) -> list[str]:
        return automatic_labels(self.components, self.shares, self.vocabulary)

    def summary(self, top: int = 10) -> list[dict[str, Any]]:
        """Each topic's number, share, words, label and name, as `plsakit topics --json` prints them."""
        return [
            {
                "topic": topic,
                "share": float(self.shares[topic]),
                "words": words,
                "label": self.labels[topic],
                "name": name,
            }
            for topic, (words, name) in enumerate(zip(self.words(top), self.names, strict=True))
        ]

    def lines(self, top: int = 10) -> list[str]:
        """Each topic on a line: its number, share, label if any, and words."""
        return [
            f"{topic:>5} {self.shares[topic]:7.1%}  {f'{label}: ' if label else ''}{', '.join(words)}"
            for topic, (label, words) in enumerate(zip(self.labels, self.words(top), strict=True))
        ]

    def __repr__(self) -> str:
        return "\n".join([f"{len(self)} topics of {len(self.vocabulary):,} words ({self.state.name})", *self.lines(8)])

    def label(self, labels: Mapping[int, str | None]) -> Self:
        """Name topics by number. The names go into exports, reports and the saved file. None or "" removes one."""
        for topic in labels:
            if topic not in range(len(self)):
                raise InputError(f"there is no topic {topic!r}; the topics are numbered 0 to {len(self) - 1}")
        for topic, label in labels.items():
            self.labels[topic] = str(label or "").strip() or None
        return self

    @property
    def guesses(self) -> dict[str, str]:
        """How the input that was just fitted was read, each guess under the name of the option that overrides it."""
        return {} if self.source is None else self.encoder.guesses(self.source)

    @property
    def notes(self) -> list[str]:
        """What else to know of that input: files left out, damped counts, rows that could not be modelled."""
        if self.source is None or self.corpus is None:  # a streamed source has no rows, and its notes are complete
            return [] if self.source is None else list(self.source.notes)
        return self.encoder.notes(self.source, self.corpus)

    def read(self, source: Any, reading: "ReadOptions") -> "Source":
        """Read further input, by default from the columns that were fitted."""
        from plsakit.corpus.readers import read

        return self._checked(read(source, self._as_fitted(reading)))

    def read_chunks(self, source: Any, reading: "ReadOptions", chunk_bytes: int) -> "Iterator[Source]":
        """`read`, a part at a time."""
        from plsakit.corpus.readers import read_chunks

        chunks = read_chunks(source, self._as_fitted(reading), chunk_bytes)
        yield from map(self._checked, itertools.islice(chunks, 1))
        yield from chunks

    def _checked(self, source: "Source") -> "Source":
        if self.pairs:
            self.pairs.check_order(source, self.encoder, self.state.arrays["doc_topic_"], self.components)
        return source

    def _as_fitted(self, options: "ReadOptions") -> "ReadOptions":
        return dataclasses.replace(options, usual_text=self.encoder.text_columns, usual_pairs=self.encoder.pairs)

    @survives_fork
    def encode(self, source: Any = None, **options: Any) -> "tuple[Source, Corpus]":
        """Read and count `source`, with `ReadOptions` as keywords. None stands for the input that was just fitted."""
        reading = _reading(options)
        if source is not None:
            source = self.read(source, reading)
            return source, self.encoder.encode(source)
        if self.source is None or self.corpus is None:
            raise InputError("a saved model holds no documents, nor does a streamed one; pass the ones that you want")
        return self.source, self.corpus

    def fold_in(self, corpus: Corpus) -> np.ndarray:
        """P(z|d) for each document, which is a row or a passage."""
        if corpus.counts.shape[0] == 0:
            return np.empty((0, len(self)), np.float32)
        return self.fitted.transform(corpus.counts)

    def mixtures(self, source: Any = None, **options: Any) -> np.ndarray:
        """P(z|d) for each row of `source`, (rows, topics). A row that is empty or has no known word is NaN."""
        if not options and (counts := self.encoder.count_few(source)) is not None:
            mixtures = self.fitted.transform(counts)
            mixtures[counts.indptr[1:] == counts.indptr[:-1]] = np.nan
            return mixtures
        _, corpus = self.encode(source, **options)
        return corpus.by_row(self.fold_in(corpus))

    @survives_fork
    def transform(self, source: Any = None, *, by_passage: bool = False, **options: Any) -> "pl.DataFrame":
        """Every row of `source` with its columns, its topic shares and main topic, or the reason why it has none."""
        return self.table(*self.encode(source, **options), by_passage=by_passage)

    def table(self, source: "Source", corpus: Corpus, *, by_passage: bool = False) -> "pl.DataFrame":
        """`transform` for a source that has been counted."""
        from plsakit.exports import topic_table

        labels = [label or "" for label in self.labels] if any(self.labels) else None
        if not by_passage:
            return topic_table(source.rows, corpus.by_row(self.fold_in(corpus)), corpus.reasons, labels)
        if not self.encoder.passages:
            raise InputError("the model was fitted on whole documents; fit it with --passages to export passages")
        rows, reasons = corpus.passage_rows(source)
        return topic_table(rows, self.fold_in(corpus), reasons, labels)

    @survives_fork
    def export(
        self, source: Any, path: PathLike, *, by_passage: bool = False, raw: bool = False, **options: Any
    ) -> int:
        """Write `transform(source)` to a file, a chunk at a time, within `memory` if given. Returns its rows."""
        from plsakit.pipeline.streaming import export

        return export(self, source, path, *_chunking(options), by_passage=by_passage, raw=raw)[1]

    @survives_fork
    def updated(
        self, source: Any, *, new_words: int | None = None, n_jobs: int | None = None, **options: Any
    ) -> "Topics":
        """New topics, numbered as these are, that have also learnt from `source` and at most `new_words` new words."""
        from plsakit.pipeline.updating import update

        return update(self, source, *_chunking(options), new_words=new_words, n_jobs=n_jobs)[0]

    def analyse(self, source: Any = None, **options: Any) -> "Analysis":
        """The topics in `source`, by default the fitted input: their health, typical documents and prevalence."""
        from plsakit.pipeline.analysis import Analysis

        refuse_after_fork("an analysis")
        return Analysis(self, *self.encode(source, **options))

    def explain(self, text: str) -> explaining.Explanation:
        """Which topic each word of `text` belongs to."""
        return explaining.explain(self, text)

    def senses(self, word: str, top: int = 8) -> list[explaining.Sense]:
        """The topics that use `word`, likeliest first, each with its `top` other words."""
        return explaining.senses(self, word, top)

    def require_probabilities(self, purpose: str) -> None:
        """Refuse topics that are directions, as LSA's are."""
        if self.state.name == "LSA":
            raise InputError(f"{self.state.name}'s topics are not probabilities; to {purpose}, fit another --model")

    def recommend(self, row: object = None, top: int = 10, *, items: Iterable[object] = ()) -> list[Recommendation]:
        """The likeliest items that a fitted `row` has not had, or else that go with the `items` of a new row."""
        names = [items] if isinstance(items, str) else [str(item) for item in items]
        if (row is None) == (not names):
            raise InputError("give either a row of the fitted pairs or the items of a new row")
        if row is not None:
            return self.recommend_all([row], top)[str(row).strip()]
        terms = self.encoder.vocabulary.terms
        counts = self.encoder.vocabulary.bags([[terms[j] for name in names for j in known_columns(name, self.encoder)]])
        return self._recommendations(self.fitted.transform(counts), [counts.indices], top)[0]

    def recommend_all(self, rows: Sequence[object] | None = None, top: int = 10) -> dict[str, list[Recommendation]]:
        """`recommend` for several fitted rows, or for all."""
        if self.pairs is None:
            raise InputError("only a model of pairs has rows to recommend for; fit one with --pairs ROW ITEM")
        positions = self.pairs.find(self.pairs.ids if rows is None else rows)
        seen = [self.pairs.seen(position) for position in positions]
        found = self._recommendations(self.state.arrays["doc_topic_"][positions], seen, top)
        return {self.pairs.ids[position]: items for position, items in zip(positions, found, strict=True)}

    def _recommendations(self, mixtures: np.ndarray, seen: list[np.ndarray], top: int) -> list[list[Recommendation]]:
        self.require_probabilities("recommend items")
        return [
            [Recommendation(self.vocabulary[j], p) for j, p in zip(columns.tolist(), scores.tolist(), strict=True)]
            for columns, scores in top_unseen(mixtures, self.components, seen, top)
        ]

    def save(self, path: PathLike) -> None:
        """Write the model, its vocabulary and its settings as one file, which holds no document's text."""
        meta = {
            "model": self.state.name,
            "estimator": self.state.meta,
            "encoder": self.encoder.state(),
            "labels": self.labels,
            "rows": self.pairs.ids if self.pairs else None,
        }
        arrays = storage.nest("estimator", self.state.arrays)
        arrays |= storage.nest("pairs", self.pairs.arrays() if self.pairs else {})
        storage.save(path, "model", meta, arrays, () if self.source is None else self.source.paths)


def _reading(options: dict[str, Any]) -> "ReadOptions":
    from plsakit.corpus.readers import ReadOptions

    reading = take(ReadOptions, options)
    for name in options:
        raise InputError(f'"{name}" is not an option for reading; words are counted as they were in the fit')
    return reading


def _chunking(options: dict[str, Any]) -> "tuple[ReadOptions, Disk]":
    from plsakit.backends.budget import Disk

    disk = Disk(options.pop("memory", None))
    return _reading(options), disk


def _are_distributions(table: np.ndarray) -> bool:
    return table.min(initial=0) >= 0 and table.max(initial=0) < 2 and (abs(table.sum(axis=-1) - 1) < 0.1).all()


def load(path: PathLike, *, tokenizer: Tokenizer | None = None) -> Topics:
    """Open saved topics. A `tokenizer` of your own is code, which is never saved, so give it again here."""
    meta, arrays = storage.load(path, "model")
    with storage.interpreting(path):
        state = ModelState(str(meta["model"]), {**meta["estimator"]}, storage.unnest("estimator", arrays))
        labels = [None if label is None else str(label) for label in meta["labels"]]
        topics = Topics(state, Encoder.from_state(meta["encoder"], tokenizer), labels, path=path)
        n_topics, n_words = len(labels), len(topics.vocabulary)
        require(n_topics and n_words and topics.components.shape == (n_topics, n_words), "its topics are misshapen")
        require(topics.shares.shape == (n_topics,), "its topics' shares are misshapen")
        tables = [topics.components, topics.shares]
        if meta["rows"] is not None:
            tables.append(mixtures := state.arrays["doc_topic_"])
            require(mixtures.shape[1:] == (n_topics,), "its rows' mixtures are misshapen")
            topics.pairs = Pairs.from_state(meta["rows"], storage.unnest("pairs", arrays), len(mixtures), n_words)
        require(all(table.dtype.kind == "f" and np.isfinite(table).all() for table in tables), "it holds non-numbers")
        require(state.name == "LSA" or all(map(_are_distributions, tables)), "its probabilities are impossible")
    return topics

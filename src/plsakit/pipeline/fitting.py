"""`plsakit.fit` and `plsakit.select`: read, count, and fit one number of topics or compare several."""

import dataclasses
import difflib
import numbers
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

import numpy as np

from plsakit import models
from plsakit.corpus.encoder import Corpus, Encoder, TextOptions
from plsakit.corpus.forks import survives_fork
from plsakit.corpus.readers import ReadOptions, Source, read
from plsakit.errors import InputError
from plsakit.evaluation.selection import Selection, sweep
from plsakit.pipeline.grouping import units_of
from plsakit.pipeline.options import take
from plsakit.pipeline.pairs import Pairs
from plsakit.pipeline.placement import Placement
from plsakit.pipeline.seeding import with_columns
from plsakit.pipeline.streaming import Stream, read_or_stream
from plsakit.pipeline.topics import Topics


@survives_fork
def fit(
    source: Any,
    n_topics: int | Literal["auto"] = 20,
    *,
    model: str = "plsa",
    progress: Callable[[Any], None] | None = None,
    **options: Any,
) -> Topics:
    """Find the topics of a file, a folder, a list of strings or of token lists, a data frame or a count matrix.

    Each of `options` is a field of `ReadOptions` (text, id, pairs, ...), a field of `TextOptions` (language,
    stop_words, stem, phrases, ...), a field of `Placement` (memory, scheduler, checkpoint) or a parameter of the
    model (random_state, n_jobs, beta, ...).
    `progress` is called with each iteration's record. "auto" takes the number of topics that `select` recommends.
    """
    reading, wording, placement = take(ReadOptions, options), take(TextOptions, options), take(Placement, options)
    estimator = make_estimator(model, 1 if n_topics == "auto" else n_topics, **options)
    with placement.of(estimator) as arguments:
        fitting = Fitting(estimator, read_or_stream(source, reading, estimator), wording, sampled=n_topics == "auto")
        if n_topics == "auto":
            fitting.choose()
        return fitting.fit(progress=progress, **arguments)


@survives_fork
def select(
    source: Any,
    n_topics: Iterable[int] | None = None,
    *,
    n_seeds: int = 3,
    model: str = "plsa",
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Selection:
    """Fit each of `n_topics` from `n_seeds` seeds, and recommend one. By default the numbers to try are found too.

    `source` and `options` are as for `fit`. `progress` is called with each fit's number of topics and run.
    """
    if not isinstance(n_topics, Iterable | None):
        raise InputError(f"give the numbers of topics to compare as a list, such as [10, 20, 40], not {n_topics!r}")
    reading, wording = take(ReadOptions, options), take(TextOptions, options)
    estimator = make_estimator(model, 1, **options)
    source = read(source, reading)
    encoder, corpus = Encoder.learn(source, wording, options.get("n_jobs"))
    return select_corpus(estimator, source, encoder, corpus, n_topics, n_seeds, progress)


def make_estimator(model: str, n_topics: int, /, **parameters: Any) -> Any:
    """The unfitted model that `--model` names."""
    if model.lower() not in models.MODELS:
        raise InputError(f'there is no model "{model}"; the models are {", ".join(models.MODELS)}')
    if not isinstance(n_topics, numbers.Integral) or n_topics < 1:
        raise InputError(f"the number of topics must be a whole number, at least 1, not {n_topics!r}")
    estimator = models.plain(model.lower())(n_topics)
    known = estimator.get_params(deep=False)
    for name in sorted(parameters.keys() - known.keys()):
        options = [
            field.name for group in (ReadOptions, TextOptions) for field in dataclasses.fields(group) if field.init
        ]
        near = "".join(
            f' (is "{match}" meant?)' for match in difflib.get_close_matches(name, set(options) - {name}, 1, 0.65)
        )
        raise InputError(f'{model} has no option "{name}"{near}; its own parameters are {", ".join(known)}')
    return estimator.set_params(**parameters)


def select_corpus(
    estimator: Any,
    source: Source,
    encoder: Encoder,
    corpus: Corpus,
    n_topics: Iterable[int] | None = None,
    n_seeds: int = 3,
    progress: Callable[[int, int], None] | None = None,
) -> Selection:
    """`select` for a source that has been counted."""
    estimator, units = with_columns(estimator, encoder), units_of(source)[corpus.parents]
    return sweep(estimator, corpus.counts, n_topics, n_seeds=n_seeds, units=units, progress=progress)


def fit_corpus(estimator: Any, source: Source, encoder: Encoder, corpus: Corpus, **arguments: Any) -> Topics:
    """Fit `estimator` to a source that has been counted. It sees no empty document, so those cannot sway the fit."""
    filled = np.flatnonzero(np.diff(corpus.counts.indptr))
    counts = corpus.counts if len(filled) == len(corpus.parents) else corpus.counts[filled]
    with_columns(estimator, encoder).fit(counts, **arguments)
    pairs = Pairs.of(source.ids.gather(filled).to_list(), counts) if source.pairs else None
    return Topics.of(estimator, encoder, pairs, source, corpus)


class Fitting:
    """An input that is counted, whole or a part at a time, and then fitted.

    `held` is the rows that stay at hand: all of a whole input, and of a stream a sample if `sampled`, or else none.
    """

    def __init__(self, estimator: Any, source: Source | Stream, wording: TextOptions, *, sampled: bool) -> None:
        self._estimator = estimator
        self._selection: Selection | None = None
        self._corpus: Corpus | None = None
        if isinstance(source, Stream):
            counted = source.count(estimator, wording, sampled)
            self.encoder, self.shape = counted.encoder, counted.counts.shape
            self.source, self.n_rows = counted.summary
            self.held = counted.sample or self.source
            self.notes, self._fit = list(self.source.notes), partial(counted.fit, estimator)
        else:
            self.encoder, corpus = Encoder.learn(source, wording, estimator.n_jobs)
            self.source = self.held = source
            self.shape, self.n_rows, self.notes = corpus.counts.shape, len(source), self.encoder.notes(source, corpus)
            self._corpus, self._fit = corpus, partial(fit_corpus, estimator, source, self.encoder, corpus)

    def choose(self, progress: Callable[[int, int], None] | None = None) -> Selection:
        """Compare numbers of topics on the rows that are held, and take the one that is recommended."""
        corpus = self._corpus or self.encoder.encode(self.held, self._estimator.n_jobs)
        self._selection = select_corpus(self._estimator, self.held, self.encoder, corpus, progress=progress)
        self._estimator.set_params(n_components=self._selection.n_topics)
        return self._selection

    def fit(self, **arguments: Any) -> Topics:
        topics = self._fit(**arguments)
        topics.selection = self._selection
        return topics

"""`plsakit.fit` and `plsakit.select`: read, count, and fit one number of topics or compare several."""

import dataclasses
import difflib
import numbers
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np

from plsakit import models
from plsakit.corpus.encoder import Corpus, Encoder, TextOptions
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
        source = read_or_stream(source, reading, estimator)
        if isinstance(source, Stream):
            if n_topics == "auto":
                source.refuse("choosing the number of topics")
            return source.count(estimator, wording).fit(estimator, progress=progress, **arguments)
        prepared = estimator, source, *Encoder.learn(source, wording, options.get("n_jobs"))
        return fit_corpus(*prepared, progress, select_corpus(*prepared) if n_topics == "auto" else None, **arguments)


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
    """The unfitted estimator that `--model` names."""
    if model.lower() not in models.MODELS:
        raise InputError(f'there is no model "{model}"; the models are {", ".join(models.MODELS)}')
    if not isinstance(n_topics, numbers.Integral) or n_topics < 1:
        raise InputError(f"the number of topics must be a whole number, at least 1, not {n_topics!r}")
    estimator = getattr(models, models.MODELS[model.lower()])(n_topics)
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


def fit_corpus(
    estimator: Any,
    source: Source,
    encoder: Encoder,
    corpus: Corpus,
    progress: Callable[[Any], None] | None = None,
    selection: Selection | None = None,
    **arguments: Any,
) -> Topics:
    """Fit `estimator` to a source that has been counted. It sees no empty document, so those cannot sway the fit."""
    filled = np.flatnonzero(np.diff(corpus.counts.indptr))
    counts = corpus.counts if len(filled) == len(corpus.parents) else corpus.counts[filled]
    if selection:
        estimator.set_params(n_components=selection.n_topics)
    with_columns(estimator, encoder).fit(counts, progress=progress, **arguments)
    pairs = Pairs.of(source.ids.gather(filled).to_list(), counts) if source.pairs else None
    topics = Topics.of(estimator, encoder, pairs, source, corpus)
    topics.selection = selection
    return topics

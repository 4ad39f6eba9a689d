"""`plsakit.fit`: read, count, fit."""

import dataclasses
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from plsakit import models
from plsakit.corpus.encoder import Corpus, Encoder, TextOptions
from plsakit.corpus.readers import ReadOptions, Source, read
from plsakit.errors import InputError
from plsakit.pipeline.options import take
from plsakit.pipeline.pairs import Pairs
from plsakit.pipeline.topics import Topics


def fit(
    source: Any,
    n_topics: int = 20,
    *,
    model: str = "plsa",
    progress: Callable[[Any], None] | None = None,
    **options: Any,
) -> Topics:
    """Find the topics of a file, a folder, a list of strings or of token lists, a data frame or a count matrix.

    Each of `options` is a field of `ReadOptions` (text, id, pairs, ...), a field of `TextOptions` (language,
    stop_words, stem, phrases, ...) or a parameter of the model (random_state, n_jobs, beta, ...).
    `progress` is called with each iteration's record.
    """
    reading, wording = take(ReadOptions, options), take(TextOptions, options)
    estimator = make_estimator(model, n_topics, **options)
    source = read(source, reading)
    encoder, corpus = Encoder.learn(source, wording, options.get("n_jobs"))
    return fit_corpus(estimator, source, encoder, corpus, progress)


def make_estimator(model: str, n_topics: int, **parameters: Any) -> Any:
    """The unfitted estimator that `--model` names."""
    if model.lower() not in models.MODELS:
        raise InputError(f'there is no model "{model}"; the models are {", ".join(models.MODELS)}')
    if not isinstance(n_topics, numbers.Integral) or n_topics < 1:
        raise InputError(f"the number of topics must be a whole number, at least 1, not {n_topics!r}")
    estimator = getattr(models, models.MODELS[model.lower()])(n_topics)
    known = estimator.get_params(deep=False)
    for name in sorted(parameters.keys() - known.keys()):
        fields = [
            field.name for group in (ReadOptions, TextOptions) for field in dataclasses.fields(group) if field.init
        ]
        raise InputError(f'{model} has no option "{name}"; its options are {", ".join([*fields, *known])}')
    return estimator.set_params(**parameters)


def fit_corpus(
    estimator: Any, source: Source, encoder: Encoder, corpus: Corpus, progress: Callable[[Any], None] | None = None
) -> Topics:
    """Fit `estimator` to a source that has been counted. It sees no empty document, so those cannot sway the fit."""
    filled = np.flatnonzero(np.diff(corpus.counts.indptr))
    counts = corpus.counts if len(filled) == len(corpus.parents) else corpus.counts[filled]
    estimator.fit(counts, progress=progress)
    pairs = Pairs.of(source.ids.gather(filled).to_list(), counts) if source.pairs else None
    return Topics.of(estimator, encoder, pairs, source, corpus)

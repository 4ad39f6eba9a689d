"""From documents to the contents of an index, and adding and removing documents."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.corpus.encoder import Draft, Encoder, TextOptions
from plsakit.corpus.forks import survives_fork
from plsakit.corpus.readers import ReadOptions, Source, read
from plsakit.corpus.vocabulary import KEEP_ALL, MAX_WORDS, Pruning, Tally
from plsakit.errors import InputError
from plsakit.models.lsa import LSA
from plsakit.models.plsa import PLSA
from plsakit.retrieval.arrays import Ragged
from plsakit.retrieval.contents import Contents, Documents
from plsakit.retrieval.postings import Postings
from plsakit.retrieval.spaces import Ensemble, OtherModel, Projection, unit_rows

SIZES = (32, 48, 64, 80, 128)  # Hofmann's
_DOCUMENTS_PER_TOPIC = 4  # with fewer, each topic is one document and links it to no other
_ITERATIONS = 18  # rankings settle long before the likelihood does
_POWER_ITERATIONS = 3
_MOST_REPEATS = 16  # of a word, where counts stand in for a text; BM25 has all but saturated by then


def read_documents(given: Any, reading: dict[str, Any], like: Encoder | None = None) -> Source:
    """`reading` holds fields of `ReadOptions`. Columns that `like` was made from are used where the input has them."""
    for name in sorted(reading.keys() - {field.name for field in dataclasses.fields(ReadOptions)}):
        raise InputError(f'an index has no option "{name}"; docs/search.md lists them')
    usual: dict[str, Any] = {"usual_text": like.text_columns, "usual_pairs": like.pairs} if like else {}
    return read(given, ReadOptions(**reading | usual))


@survives_fork
def build(
    given: Any,
    reading: dict[str, Any],
    wording: TextOptions,
    sizes: Sequence[int] | None,
    other: Any,
    seed: int,
    n_jobs: int | None,
    progress: Callable[[str], None],
) -> tuple[Contents, list[Path]]:
    """Count every word, and fit the ensemble, the projection and any `other` model. Also gives the files it read."""
    source = read_documents(given, reading)
    paths = [*source.paths, *wording.paths]
    wording = dataclasses.replace(wording, **vars(KEEP_ALL))
    encoder = Encoder.start(source, wording, n_jobs)
    draft = encoder.count(source, n_jobs)
    encoder = encoder.with_vocabulary(Tally.of(draft.counts), wording, source)
    documents, counts = _encode(source, source.ids.to_list(), encoder, draft)

    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    n_modelled = Pruning(max_share=1.0).admits(holders, int(np.count_nonzero(np.diff(counts.indptr)))).sum()
    modelled = counts[:, : min(n_modelled, MAX_WORDS)]  # the vocabulary lists the commonest words first
    fitted = np.diff(modelled.indptr) > 0
    training = modelled if fitted.all() else modelled[fitted]
    if sizes is None:
        scale = min(1, training.shape[0] / (_DOCUMENTS_PER_TOPIC * max(SIZES)))
        sizes = [max(2, round(scale * size)) for size in SIZES]

    def fit(estimator: Any) -> Any:
        progress(f"{type(estimator).__name__} with {estimator.n_components} topics")
        return estimator.fit(training)

    seeds = np.random.default_rng(seed).integers(2**31, size=len(sizes)).tolist()
    aspects = [
        fit(PLSA(size, max_iter=_ITERATIONS, random_state=own, n_jobs=n_jobs))
        for size, own in zip(sizes, seeds, strict=True)
    ]
    axes = fit(LSA(max(sizes), max_iter=_POWER_ITERATIONS, random_state=seed, n_jobs=n_jobs)).components_.T
    ensemble = Ensemble.of(aspects, fitted)
    spaces = {"plsa": ensemble, "lsa": Projection(unit_rows(modelled.astype(np.float32) @ axes), axes)}
    if other is not None:
        doc_topic = np.zeros((len(fitted), len(fit(other).components_)), np.float32)
        doc_topic[fitted], doc_topic[~fitted] = other.doc_topic_, other.topic_shares_
        spaces["other"] = OtherModel(doc_topic, type(other).__module__.rpartition(".")[2], *other.state())
    stop_words = list(map(str, wording.stop_words))  # type: ignore[arg-type]
    ordered = source.counts is None
    return Contents(encoder, stop_words, ordered, len(source), documents, spaces, Postings.of(counts, ensemble)), paths


@survives_fork
def add(contents: Contents, given: Any, reading: dict[str, Any], n_jobs: int | None) -> tuple[Contents, list[Path]]:
    """Fold new documents into the spaces as they are. Their new words can be searched for, but join no topic."""
    source = read_documents(given, reading, contents.encoder)
    if len(source) == 0:
        raise InputError(f"{source.name} has no documents")
    ids, numbers = source.ids.to_list(), range(1, len(source) + 1)
    if source.id_column is None and ids == list(map(str, numbers)):
        ids = [str(contents.n_read + number) for number in numbers]
    if taken := sorted(set(ids).intersection(contents.documents.ids)):
        raise InputError(
            f'the index already has a document "{taken[0]}"; remove it first, or give the new one another id'
        )

    draft = contents.encoder.count(source, n_jobs)
    wording = TextOptions(stop_words=contents.stop_words, **vars(KEEP_ALL))
    new_words = contents.encoder.with_vocabulary(Tally.of(draft.counts), wording, source).vocabulary
    encoder = dataclasses.replace(contents.encoder, vocabulary=contents.encoder.vocabulary.extended(new_words))
    documents, counts = _encode(source, ids, encoder, draft)
    with Threads(n_jobs) as threads:
        places = {
            name: np.vstack([space.doc_topic, space.place(Rows.of(counts), threads)])
            for name, space in contents.spaces.items()
        }
    before = contents.postings.matrix()
    before.resize(before.shape[0], counts.shape[1])
    counts, documents = sp.vstack([before, counts], format="csr"), contents.documents.joined(documents)
    n_read = contents.n_read + len(source)
    return contents.changed(documents, counts, places, encoder=encoder, n_read=n_read), list(source.paths)


def remove(contents: Contents, ids: Iterable[object]) -> Contents:
    keep = np.ones(len(contents.documents.ids), bool)
    keep[contents.documents.find(ids)] = False
    if not contents.postings.lengths[keep].any():
        raise InputError("that would leave nothing to search; build a new index instead")
    places = {name: space.doc_topic[keep] for name, space in contents.spaces.items()}
    return contents.changed(contents.documents.where(keep), contents.postings.matrix()[keep], places)


def _encode(source: Source, ids: list[str], encoder: Encoder, draft: Draft) -> tuple[Documents, sp.csr_array]:
    counts = encoder.finish(draft).counts
    if source.counts is None:
        found = draft.counts.matrix  # it has an entry for each token, in reading order
        columns = np.fromiter(map(encoder.vocabulary.columns.get, draft.counts.terms, itertools.repeat(-1)), np.int32)
        words = columns[found.indices]
        repeats = words >= 0
    else:
        found, words = counts, counts.indices.astype(np.int32)
        repeats = np.ceil(np.minimum(counts.data, _MOST_REPEATS)).astype(np.int64)
    tokens = Ragged(np.append(0, repeats.cumsum())[found.indptr], np.repeat(words, repeats))

    texts = source.texts if source.tokens is None else source.tokens.list.join(" ").fill_null("")
    texts = pl.repeat("", len(source), eager=True) if texts is None else texts
    starts = np.append(0, texts.str.len_bytes().to_numpy().cumsum(dtype=np.int64))
    joined = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8)
    return Documents(ids, Ragged(starts, joined), tokens), counts

"""Fitting and transforming an input a chunk at a time."""

import dataclasses
import itertools
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from plsakit.backends.budget import Disk
from plsakit.backends.choice import is_client
from plsakit.corpus.damping import is_heavy_tailed
from plsakit.corpus.encoder import Encoder, TextOptions
from plsakit.corpus.phrases import Neighbours
from plsakit.corpus.readers import ReadOptions, Source, read, read_chunks
from plsakit.corpus.vocabulary import Tally
from plsakit.pipeline.drafts import Chunks, Drafts, Outcome
from plsakit.pipeline.pairs import Pairs
from plsakit.pipeline.sampling import Sample
from plsakit.pipeline.seeding import with_columns
from plsakit.pipeline.shards import CHUNK_BYTES, Shards
from plsakit.pipeline.topics import Topics
from plsakit.storage import PathLike

if TYPE_CHECKING:
    import polars as pl

_GROWTH = 16  # of text, on its way to counts: an input under this part of the memory is held whole
_LARGEST_CHUNK = 64 << 20


def chunk_size(disk: Disk) -> int:
    """The bytes of input to count at a time."""
    return max(1, min(_LARGEST_CHUNK, disk.limit // (2 * _GROWTH)))


class Summary(NamedTuple):
    """What is left to say of an input that was never held."""

    source: Source  # with no rows, but its name, paths, guesses and notes
    n_rows: int

    @classmethod
    def of(cls, last: Source, n_rows: int, encoder: Encoder, reasons: Counter[str]) -> "Summary":
        emptied = last[0:0]
        return cls(dataclasses.replace(emptied, notes=tuple(encoder.notes_on(emptied, reasons))), n_rows)


class Counted(NamedTuple):
    """An input as counts on disk or on workers, without its empty documents."""

    encoder: Encoder
    counts: Any
    summary: Summary
    sample: Sample | None
    pairs: Pairs | None = None

    def fit(self, estimator: Any, **arguments: Any) -> Topics:
        with_columns(estimator, self.encoder).fit(self.counts, **arguments)
        return Topics.of(estimator, self.encoder, self.pairs, self.summary.source)


class Stream:
    """An input that is too large to hold, or that a cluster is to count."""

    def __init__(self, ahead: deque[Source], rest: Iterator[Source], source: Any, reading: ReadOptions) -> None:
        self.last = ahead[0][0:0]  # the latest chunk has the most to say of the input
        self._ahead, self._rest, self._is_sharded, self._reading = ahead, rest, _is_sharded(source, ahead[0]), reading

    def count(self, estimator: Any, wording: TextOptions, sampled: bool = False) -> Counted:
        """Read the input, once. If `sampled`, the sample that its language is taken from is kept too."""
        where, disk, n_jobs = estimator.backend, _disk(estimator), estimator.n_jobs

        def learn(sample: Source, neighbours: Callable[[Encoder], Neighbours]) -> Encoder:
            if not wording.phrases or sample.counts is not None:
                return Encoder.start(sample, wording, n_jobs)
            encoder = Encoder.start(sample, dataclasses.replace(wording, phrases=False), n_jobs)
            return encoder.with_phrases(neighbours(encoder))

        def choose(encoder: Encoder, tally: Tally) -> Encoder:
            return encoder.with_vocabulary(tally, wording, self.last)

        def counted(chosen: Encoder, counts: Any, outcome: Outcome, sample: Sample) -> Counted:
            summary = Summary.of(self.last, outcome.n_rows, chosen, outcome.reasons)
            return Counted(chosen, counts, summary, sample if sampled else None)

        if is_client(where) and self.last.counts is None:
            # Workers would number rows that have no id from their own first one, and a sample shows the ids.
            shared = self._is_sharded and not sampled and len(self.last.paths) >= len(where.nthreads())
            dealt = None if shared else Chunks(self._chunks(CHUNK_BYTES), disk, chunk_size(disk))
            reading = dataclasses.replace(self._reading, text=self.last.text_columns)
            return counted(*Shards(where, dealt, self.last.paths, reading).count(learn, choose, chunk_size(disk)))

        chunks = Chunks(self._chunks(chunk_size(disk)), disk, chunk_size(disk))
        encoder = learn(sample := chunks.sample, lambda encoder: chunks.neighbours(encoder, n_jobs))
        if sample.counts is not None and wording.damp is None:  # one count can decide this, and a sample may miss it
            values = sp.csr_array(np.append(sample.counts.data, chunks.highest)[None])
            encoder = dataclasses.replace(encoder, damped=is_heavy_tailed(values))
        drafts, ids = Drafts(encoder, disk, n_jobs), []
        for chunk in chunks:
            drafts.add(chunk)
            ids += chunk.ids.to_list() if chunk.pairs else []
        chunks.clear()  # their room on disk is needed for the counts
        counts, outcome = drafts.finish(chosen := choose(encoder, drafts.tally))
        filled = list(itertools.compress(ids, np.concatenate(outcome.filled)))
        pairs = Pairs(filled, counts.rows.indptr, counts.rows.indices) if ids else None
        return counted(chosen, counts, outcome, sample)._replace(pairs=pairs)

    def _chunks(self, size: int) -> Iterator[Source]:
        while (chunk := self._ahead.popleft() if self._ahead else next(self._rest, None)) is not None:
            self.last = chunk[0:0]
            yield from read_chunks(chunk, chunk_bytes=size)
            del chunk


def read_or_stream(source: Any, reading: ReadOptions, estimator: Any) -> Source | Stream:
    """The whole input if `estimator` has room for it, or else a stream of it."""
    if not hasattr(estimator, "backend"):
        return read(source, reading)
    on_cluster = is_client(estimator.backend)
    chunks = read_chunks(source, reading, CHUNK_BYTES if on_cluster else max(1, _disk(estimator).limit // _GROWTH))
    ahead = deque(itertools.islice(chunks, 2))
    if len(ahead) < 2 and not (on_cluster and _is_sharded(source, ahead[0])):
        return ahead[0] if ahead else read(source, reading)
    return Stream(ahead, chunks, source, reading)


def _disk(estimator: Any) -> Disk:
    return estimator.backend if isinstance(estimator.backend, Disk) else Disk()


def _is_sharded(source: Any, chunk: Source) -> bool:
    """Whether the input is several files, each of which holds many texts."""
    is_paths = isinstance(source, list | tuple) and bool(source) and isinstance(source[0], os.PathLike)
    return (is_paths or "files" in chunk.guesses) and len(chunk.paths) > 1 and chunk.counts is None


def export(
    topics: Topics,
    source: Any,
    path: PathLike,
    reading: ReadOptions,
    disk: Disk,
    *,
    by_passage: bool = False,
    raw: bool = False,
    progress: Callable[[int], None] | None = None,
) -> tuple[Summary, int]:
    """Write `topics.transform(source)` to `path`, a chunk at a time. Returns a summary, and the rows written."""
    from plsakit.exports import check_output, write_table

    own = [topics.path] if topics.path else []
    check_output(path, own)
    size, n_rows = max(1, disk.limit // (2 * _GROWTH)), 0
    seen: list[Source] = []  # the latest chunk, emptied
    most_rows = max(1, size // (4 * len(topics)))  # with short texts and many topics, the shares outweigh the input
    reasons: Counter[str] = Counter()

    def tables(chunks: Iterable[Source]) -> "Iterator[pl.DataFrame]":
        nonlocal n_rows
        for whole in chunks:
            check_output(path, whole.paths[len(seen[0].paths) if seen else 0 :])
            seen[:] = [whole[0:0]]
            for start in range(0, len(whole), most_rows):
                corpus = topics.encoder.encode(chunk := whole[start : start + most_rows])
                reasons.update(filter(None, corpus.reasons))
                yield topics.table(chunk, corpus, by_passage=by_passage)
                n_rows += len(chunk)
                if progress:
                    progress(n_rows)

    parts = tables(topics.read_chunks(source, reading, size))
    ahead = list(itertools.islice(parts, 2))
    written = write_table(ahead[0] if len(ahead) == 1 else itertools.chain(ahead, parts), path, raw=raw)
    return Summary.of(seen[0], n_rows, topics.encoder, reasons), written

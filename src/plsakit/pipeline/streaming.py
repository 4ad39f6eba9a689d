"""Fitting and transforming an input a chunk at a time."""

import dataclasses
import itertools
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plsakit.backends.budget import Disk
from plsakit.backends.choice import is_client
from plsakit.corpus.encoder import Encoder, TextOptions
from plsakit.corpus.readers import ReadOptions, Source, read, read_chunks
from plsakit.corpus.vocabulary import Tally
from plsakit.errors import InputError
from plsakit.pipeline.drafts import Drafts, most_terms
from plsakit.pipeline.pairs import Pairs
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
    pairs: Pairs | None = None

    def fit(self, estimator: Any, **arguments: Any) -> Topics:
        with_columns(estimator, self.encoder).fit(self.counts, **arguments)
        return Topics.of(estimator, self.encoder, self.pairs, self.summary.source)


class Stream:
    """An input that is too large to hold, or that a cluster is to count."""

    def __init__(self, ahead: deque[Source], rest: Iterator[Source], source: Any, reading: ReadOptions) -> None:
        self.last = ahead[0][0:0]  # the latest chunk has the most to say of the input
        self._ahead, self._rest, self._source, self._reading = ahead, rest, source, reading

    def refuse(self, what: str) -> None:
        raise InputError(
            f"{self.last.name} is read a part at a time, and {what} needs it whole; run that on a sample of the input"
        )

    def count(self, estimator: Any, wording: TextOptions) -> Counted:
        where, disk = estimator.backend, _disk(estimator)
        encoder = Encoder.start(self._ahead[0], wording, estimator.n_jobs)

        def choose(tally: Tally) -> Encoder:
            return encoder.with_vocabulary(tally, wording, self.last)

        if is_client(where) and self.last.counts is None:
            files = self.last.paths if _is_sharded(self._source, self.last) else ()
            reading = dataclasses.replace(self._reading, text=self.last.text_columns)
            shards = Shards(where, lambda: self._chunks(CHUNK_BYTES), files, reading)
            chosen, held, outcome = shards.count(encoder, choose, most_terms(disk))
            return Counted(chosen, held, Summary.of(self.last, outcome.n_rows, chosen, outcome.reasons))

        drafts, ids = Drafts(encoder, disk, estimator.n_jobs), []
        for chunk in self._chunks(chunk_size(disk)):
            drafts.add(chunk)
            ids += chunk.ids.to_list() if chunk.pairs else []
        counts, outcome = drafts.finish(chosen := choose(drafts.tally))
        filled = list(itertools.compress(ids, np.concatenate(outcome.filled)))
        pairs = Pairs(filled, counts.rows.indptr, counts.rows.indices) if ids else None
        return Counted(chosen, counts, Summary.of(self.last, outcome.n_rows, chosen, outcome.reasons), pairs)

    def _chunks(self, size: int) -> Iterator[Source]:
        """The input from its start. A second call reads it again."""
        rest = self._rest if self._ahead else read_chunks(self._source, self._reading, size)
        ahead, self._ahead = self._ahead, deque()
        while (chunk := ahead.popleft() if ahead else next(rest, None)) is not None:
            self.last = chunk[0:0]
            yield from read_chunks(chunk, chunk_bytes=size)
            del chunk


def read_or_stream(source: Any, reading: ReadOptions, estimator: Any) -> Source | Stream:
    """The whole input if `estimator` has room for it, or else a stream of it."""
    if not hasattr(estimator, "backend"):
        return read(source, reading)
    if on_cluster := is_client(estimator.backend):
        is_path = isinstance(source, str | os.PathLike) and os.path.exists(source)  # noqa: PTH110 (it never raises)
        if not (is_path and (os.path.isfile(source) or os.path.isdir(source)) or _is_paths(source)):  # noqa: PTH112, PTH113
            source = read(source, reading)  # a pipe or an iterator could not be read again for a lost worker
    chunks = read_chunks(source, reading, CHUNK_BYTES if on_cluster else max(1, _disk(estimator).limit // _GROWTH))
    ahead = deque(itertools.islice(chunks, 2))
    if len(ahead) < 2 and not (on_cluster and _is_sharded(source, ahead[0])):
        return ahead[0] if ahead else read(source, reading)
    return Stream(ahead, chunks, source, reading)


def _disk(estimator: Any) -> Disk:
    return estimator.backend if isinstance(estimator.backend, Disk) else Disk()


def _is_paths(source: Any) -> bool:
    return isinstance(source, list | tuple) and bool(source) and isinstance(source[0], os.PathLike)


def _is_sharded(source: Any, chunk: Source) -> bool:
    """Whether the input is several files, each of which holds many texts."""
    return (_is_paths(source) or "files" in chunk.guesses) and len(chunk.paths) > 1 and chunk.counts is None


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
    size, n_rows = chunk_size(disk), 0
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

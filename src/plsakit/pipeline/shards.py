"""Counting an input on Dask's workers, which keep the counts for the fit."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from plsakit.backends.budget import Disk
from plsakit.backends.cluster import Cluster, Host, surviving
from plsakit.backends.distributed import ClusterCounts, worker_disk
from plsakit.corpus.encoder import Encoder
from plsakit.corpus.phrases import Neighbours
from plsakit.corpus.readers import ReadOptions, Source, read_chunks
from plsakit.corpus.vocabulary import Tally
from plsakit.errors import InputError
from plsakit.pipeline.drafts import Chunks, Drafts, Outcome, most_terms, summed
from plsakit.pipeline.sampling import Sample, joined

CHUNK_BYTES = 16 << 20

Learn = Callable[[Sample, Callable[[Encoder], Neighbours]], Encoder]


class Shards:
    """An input that the workers of a client count. Each reads a run of the `files`, or is dealt the client's chunks."""

    def __init__(self, client: Any, chunks: Chunks | None, files: Sequence[Path], reading: ReadOptions) -> None:
        self._client, self._chunks, self._files, self._reading = client, chunks, files, reading
        self._loaded: Cluster | None = None

    def count(
        self, learn: Learn, choose: Callable[[Encoder, Tally], Encoder], sample_size: int
    ) -> tuple[Encoder, ClusterCounts, Outcome, Sample]:
        """Count with the encoder that `learn` makes of a sample, and keep the words that `choose` picks."""

        def attempt() -> tuple[Encoder, Encoder, Outcome, Sample]:
            cluster = Cluster(self._client)
            sample = self._read(cluster, sample_size)
            encoder = learn(sample, lambda encoder: self._neighbours(cluster, encoder))
            order, tally = self._draft(cluster, encoder), Tally()
            for worker in range(len(cluster)):
                tally += cluster.results([cluster.call(worker, _tally)])[0]
                tally.trim(most_terms(Disk()))
            chosen = choose(encoder, tally)
            return encoder, chosen, self._finish(cluster, order, chosen), sample

        def load() -> Cluster:
            if self._loaded is None:
                self._read(cluster := Cluster(self._client), sample_size)
                self._finish(cluster, self._draft(cluster, encoder), chosen)
            loaded, self._loaded = self._loaded, None  # whoever asks again has lost a worker
            assert loaded is not None
            return loaded

        encoder, chosen, outcome, sample = surviving(attempt)
        return chosen, ClusterCounts(load, (sum(outcome.sizes), len(chosen.vocabulary))), outcome, sample

    def _read(self, cluster: Cluster, sample_size: int) -> Sample:
        if self._chunks:
            return self._chunks.sample
        sizes = np.array([path.stat().st_size + 1 for path in self._files])
        owners = ((sizes.cumsum() - sizes / 2) * len(cluster) / sizes.sum()).astype(int)
        calls = []
        for worker in np.unique(owners).tolist():
            run = [path.absolute() for path in itertools.compress(self._files, owners == worker)]
            share = sizes[owners == worker].sum() / sizes.sum()
            calls.append(cluster.call(worker, _read, run, self._reading, int(share * sample_size)))
        samples = cluster.results(calls)
        return joined(samples, np.concatenate([part.numbers for part in samples]))  # each worker's count from 1

    def _neighbours(self, cluster: Cluster, encoder: Encoder) -> Neighbours:
        if self._chunks:
            return self._chunks.neighbours(encoder, None)
        return summed(filter(None, cluster.call_all(_neighbours, encoder)), Disk())

    def _draft(self, cluster: Cluster, encoder: Encoder) -> list[int] | None:
        """Returns the worker of each chunk, or None if each worker has one run of the input."""
        cluster.call_all(_begin, encoder)
        if not self._chunks:
            return None
        order = []
        busy: dict[int, Future[None]] = {}
        for worker, chunk in zip(itertools.cycle(range(len(cluster))), self._chunks):
            if worker in busy:
                cluster.results([busy[worker]])
            busy[worker] = cluster.call(worker, _add, chunk)
            order.append(worker)
        cluster.results(list(busy.values()))
        return order

    def _finish(self, cluster: Cluster, order: list[int] | None, encoder: Encoder) -> Outcome:
        outcomes, total = cluster.call_all(_finish, encoder), Outcome()
        sizes = [iter(outcome.sizes if order else [sum(outcome.sizes)]) for outcome in outcomes]
        spans: list[list[tuple[int, int]]] = [[] for _ in outcomes]
        first = 0
        for worker in order or range(len(cluster)):
            total.sizes.append(size := next(sizes[worker]))
            spans[worker].append((first, size))
            first += size
        for outcome in outcomes:
            total.n_rows, total.reasons = total.n_rows + outcome.n_rows, total.reasons + outcome.reasons
        cluster.results([cluster.call(worker, _number, own) for worker, own in enumerate(spans)])
        self._loaded = cluster
        return total


def _read(host: Host, files: list[Path], reading: ReadOptions, sample_size: int) -> Sample:
    for missing in (path for path in files if not path.exists()):
        raise InputError(f"a Dask worker cannot find {missing}; put the files where every worker sees the same path")
    host.chunks = Chunks(read_chunks(files, reading, CHUNK_BYTES), worker_disk(host), sample_size)
    sample = host.chunks.sample  # its other columns, and even its ids, may be of other types on another worker
    return dataclasses.replace(sample, rows=pl.DataFrame(), ids=pl.Series(sample.numbers))


def _neighbours(host: Host, encoder: Encoder) -> Neighbours | None:
    return host.chunks.neighbours(encoder, host.n_threads) if hasattr(host, "chunks") else None


def _begin(host: Host, encoder: Encoder) -> None:
    host.drafts = Drafts(encoder, worker_disk(host), host.n_threads)
    for chunk in vars(host).pop("chunks", ()):
        host.drafts.add(chunk)


def _add(host: Host, chunk: Source) -> None:
    host.drafts.add(chunk)


def _tally(host: Host) -> Tally:
    return host.drafts.tally


def _finish(host: Host, encoder: Encoder) -> Outcome:
    host.counts, outcome = host.drafts.finish(encoder)
    del host.drafts
    return dataclasses.replace(outcome, filled=[])


def _number(host: Host, spans: list[tuple[int, int]]) -> None:
    host.shards, start = {}, 0
    for first, size in spans:
        if size:
            host.shards[first] = host.counts.rows.cut(slice(start, start + size))
        start += size

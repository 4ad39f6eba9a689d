"""Counting an input on Dask's workers, which keep the counts for the fit."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from plsakit.backends.cluster import Cluster, Future, Host, surviving
from plsakit.backends.distributed import ClusterCounts, worker_disk
from plsakit.corpus.encoder import Encoder
from plsakit.corpus.readers import ReadOptions, Source, read_chunks
from plsakit.corpus.vocabulary import Tally
from plsakit.errors import InputError
from plsakit.pipeline.drafts import Drafts, Outcome

CHUNK_BYTES = 16 << 20


class Shards:
    """An input's chunks, counted by the workers of a client.

    If there are `files` enough to go round, each worker reads a run of them. Otherwise the client reads the chunks,
    and deals them out as text.
    """

    def __init__(
        self, client: Any, chunks: Callable[[], Iterable[Source]], files: Sequence[Path], reading: ReadOptions
    ) -> None:
        self._client, self._chunks, self._files, self._reading = client, chunks, files, reading
        self._loaded: Cluster | None = None

    def count(
        self, encoder: Encoder, choose: Callable[[Tally], Encoder], most_terms: int
    ) -> tuple[Encoder, ClusterCounts, Outcome]:
        """Count with `encoder`, and keep the words of the encoder that `choose` makes of the tally."""

        def attempt() -> tuple[Encoder, Outcome]:
            cluster, order = self._draft(encoder)
            tally = Tally()
            for worker in range(len(cluster)):
                tally += cluster.results([cluster.call(worker, _tally)])[0]
                tally.trim(most_terms)
            chosen = choose(tally)
            return chosen, self._finish(cluster, order, chosen)

        def load() -> Cluster:
            if self._loaded is None:
                self._finish(*self._draft(encoder), chosen)
            cluster, self._loaded = self._loaded, None  # whoever asks again has lost a worker
            assert cluster is not None
            return cluster

        chosen, outcome = surviving(attempt)
        return chosen, ClusterCounts(load, (sum(outcome.sizes), len(chosen.vocabulary))), outcome

    def _draft(self, encoder: Encoder) -> tuple[Cluster, list[int] | None]:
        """Also returns the worker of each chunk, or None if each worker has one run of the input."""
        cluster = Cluster(self._client)
        cluster.call_all(_begin, encoder)
        if len(self._files) >= max(2, len(cluster)):
            sizes = np.array([path.stat().st_size + 1 for path in self._files])
            owners = ((sizes.cumsum() - sizes / 2) * len(cluster) / sizes.sum()).astype(int)
            runs = [
                [path.absolute() for path in itertools.compress(self._files, owners == w)] for w in range(len(cluster))
            ]
            cluster.results([cluster.call(w, _read, run, self._reading) for w, run in enumerate(runs) if run])
            return cluster, None
        order = []
        busy: dict[int, Future] = {}
        for worker, chunk in zip(itertools.cycle(range(len(cluster))), self._chunks()):
            if worker in busy:
                cluster.results([busy[worker]])
            busy[worker] = cluster.call(worker, _add, dataclasses.replace(chunk, rows=chunk.rows.clear(), paths=()))
            order.append(worker)
        cluster.results(list(busy.values()))
        return cluster, order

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


def _begin(host: Host, encoder: Encoder) -> None:
    host.drafts = Drafts(encoder, worker_disk(host), host.n_threads)


def _read(host: Host, files: list[Path], reading: ReadOptions) -> None:
    for missing in (path for path in files if not path.exists()):
        raise InputError(f"a Dask worker cannot find {missing}; put the files where every worker sees the same path")
    for chunk in read_chunks(files, reading, CHUNK_BYTES):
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

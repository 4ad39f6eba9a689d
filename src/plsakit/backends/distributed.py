"""The back end for Dask: workers keep their blocks, and only visits and tallies travel.

The client and the workers form a binary tree, with the client at its root. A visit is passed down it, and the tallies
are added on the way up, always in one order.
"""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from plsakit.backends.blocks import Tally, Visit
from plsakit.backends.budget import Disk
from plsakit.backends.cluster import Cluster, Host
from plsakit.backends.disk import DiskBackend
from plsakit.backends.rows import Rows
from plsakit.backends.scratch import stack_on_disk
from plsakit.backends.threads import Threads
from plsakit.errors import InputError

_SHARE_OF_WORKER = 0.5  # of its memory limit; Dask starts to spill at 0.6
_LARGEST_SHIPMENT = 1 << 25  # non-zeros


class ClusterCounts(NamedTuple):
    """Counts that workers hold. `load` gives a cluster whose hosts have `shards`, as `DiskBackend` takes them."""

    load: Callable[[], Cluster]  # called again after a worker is lost
    shape: tuple[int, int]


def ship(client: Any, counts: Rows) -> Cluster:
    """Deal counts out to a client's workers, in runs of about equal work."""
    cluster, cost = Cluster(client), counts.cost()
    cluster.call_all(_clear)
    n_runs = len(cluster) * -(-len(counts.counts) // (len(cluster) * _LARGEST_SHIPMENT))
    cuts = np.searchsorted(cost, np.linspace(0, cost[-1], n_runs + 1)).tolist()
    for place, (start, stop) in enumerate(itertools.pairwise(cuts)):
        if start < stop:
            cluster.results([cluster.call(place % len(cluster), _hold, start, counts.cut(slice(start, stop)))])
    return cluster


class DaskBackend:
    def __init__(self, cluster: Cluster, n_words: int, n_topics: int, threads: Threads) -> None:
        self._cluster, self.n_words, self.threads = cluster, n_words, threads
        machines = {address.rpartition(":")[0] for address in cluster.workers}
        spans = cluster.call_all(_open, n_words, n_topics, len(machines) < len(cluster))
        self._blocks = sorted((s.start, s.stop, worker) for worker, own in enumerate(spans) for s in own)
        self.n_documents, self._tally = self._blocks[-1][1], Tally()

    def sweep(self, visit: Visit) -> Tally:
        self._tally.sums.clear()
        for branch in self._cluster.call_tree(_add, _sweep, visit):
            self._tally.merge(self._cluster.results([branch])[0])  # while the next is still on its way
        return self._tally

    def gather(self, name: str) -> np.ndarray:
        asked = (self._ask(worker, _table, start, name) for start, _, worker in self._blocks)
        parts = itertools.chain([first := next(asked)], asked)
        fits = Disk().holds(4 * self.n_documents * first[:1].nbytes)
        return np.concatenate(list(parts)) if fits else stack_on_disk(parts, None)

    def deal(self, name: str, table: np.ndarray) -> None:
        for start, stop, worker in self._blocks:
            self._ask(worker, _take, start, name, table[start:stop])

    def rows(self) -> Rows:
        raise InputError("a Gibbs sampler runs on one machine; leave out the Dask back end, or fit by EM")

    def _ask(self, worker: int, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._cluster.results([self._cluster.call(worker, function, *arguments)])[0]


def worker_disk(host: Host) -> Disk:
    """What a worker may keep in memory."""
    return Disk(host.memory and int(_SHARE_OF_WORKER * host.memory))


def _clear(host: Host) -> None:
    host.shards = {}


def _hold(host: Host, first: int, counts: Rows) -> None:
    host.shards[first] = counts


def _open(host: Host, n_words: int, n_topics: int, shares_cache: bool) -> list[slice]:
    host.backend = DiskBackend(host.shards, n_words, n_topics, Threads(host.n_threads), worker_disk(host), shares_cache)
    host.blocks = {block.first: block for block in host.backend.blocks}
    return [block.span for block in host.backend.blocks]


def _sweep(host: Host, visit: Visit) -> dict[str, Any]:
    return dict(host.backend.sweep(visit).sums)


def _table(host: Host, first: int, name: str) -> np.ndarray:
    return host.blocks[first].tables[name]


def _take(host: Host, first: int, name: str, table: np.ndarray) -> None:
    host.backend.put(host.blocks[first], name, table)


def _add(*tallies: Mapping[str, Any]) -> dict[str, Any]:
    total = Tally()
    for tally in tallies:
        total.merge(tally)
    return total.sums

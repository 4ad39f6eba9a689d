"""Which back end a fit gets."""

from typing import Any

from plsakit.backends.blocks import Backend
from plsakit.backends.budget import Disk
from plsakit.backends.disk import DiskBackend, check_room, fit_size
from plsakit.backends.distributed import ClusterCounts, DaskBackend, ship
from plsakit.backends.memory import MemoryBackend
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.errors import InputError


def is_client(where: Any) -> bool:
    """Whether `where` is a Dask client, without importing Dask."""
    return hasattr(where, "scatter") and hasattr(where, "wait_for_workers")


def open_backend(where: Any, counts: Rows | ClusterCounts, n_words: int, n_topics: int, threads: Threads) -> Backend:
    """The back end that an estimator's `backend` names. With None, it is memory, and disk if that would not do."""
    if isinstance(counts, ClusterCounts):
        return DaskBackend(counts.load(), n_words, n_topics, threads)
    if is_client(where):
        return DaskBackend(ship(where, counts), n_words, n_topics, threads)
    disk = Disk() if where is None else where
    if not isinstance(disk, Disk):
        raise InputError(f'backend must be None, a plsakit.Disk such as Disk("2GB"), or a Dask client, not {where!r}')
    if disk.holds(fit_size([counts], n_words, n_topics)):
        return MemoryBackend(counts, n_words, n_topics, threads)
    check_room(disk, counts.n_rows, n_words, n_topics)
    return DiskBackend({0: counts}, n_words, n_topics, threads, disk)

"""Calling Dask workers that keep state between calls, and noticing when one has gone."""

import asyncio
import pickle
import uuid
import weakref
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from plsakit.backends.blocks import aligned
from plsakit.errors import InputError

Result = TypeVar("Result")
Future = Any

_PATIENCE = 60  # seconds to wait for a first worker
_POLL = 0.5  # seconds between looks at whether the workers are still there
_MOST_LOSSES = 5
_LARGE = 100_000  # bytes; less can ride through the scheduler inside a task


class WorkerLost(ConnectionError):
    """A worker has gone, and its state with it."""


def surviving(attempt: Callable[[], Result]) -> Result:
    """Call `attempt`, and again whenever it loses a worker."""
    for _ in range(_MOST_LOSSES):
        try:
            return attempt()
        except WorkerLost:
            continue
    raise WorkerLost(f"a Dask worker died on each of {_MOST_LOSSES} tries; see their logs, or give them more memory")


class Host(SimpleNamespace):
    """What one worker keeps. It is a task's result, so Dask frees it when the client lets go or dies."""

    turn = 0

    def __reduce__(self) -> Any:
        raise TypeError("a fit's blocks stay on their worker")


class Parcel:
    """A function and its arguments in transit. Arrays are sent without a copy, and aligned on arrival."""

    def __init__(self, *call: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        self.header = _dumps(call, buffers.append)
        self.buffers = [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]

    def open(self, spare: dict[int, list[np.ndarray]]) -> Any:
        """Unpack, into `spare` memory of the right sizes if there is any. Fresh pages cost more than the transfer."""
        rooms = []
        for buffer in self.buffers:
            free = spare.setdefault(buffer.nbytes, []) if buffer.nbytes >= _LARGE else []
            if free:
                (room := free.pop())[:] = buffer
            else:
                room = aligned(buffer)
            rooms.append(owner := np.frombuffer(room.data, np.uint8))  # every array that is unpacked keeps it alive
            weakref.finalize(owner, free.append, room)
        return pickle.loads(self.header, buffers=rooms)


def _dumps(value: Any, buffer_callback: Callable[[Any], None]) -> bytes:
    import cloudpickle  # Dask's own choice, which can send a tokenizer that was defined in a notebook

    return cloudpickle.dumps(value, protocol=5, buffer_callback=buffer_callback)


class Cluster:
    """A `Host` on each of the workers that a client has now."""

    def __init__(self, client: Any) -> None:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError("the Dask scheduler has no workers; start some with: dask worker ADDRESS") from None
        self.client, self.workers = client, sorted(client.nthreads())
        if not self.workers:
            raise WorkerLost
        # Tables go straight to the workers, not through the scheduler, unless the client forbids it.
        self._direct = client.direct_to_workers is not False
        self._hosts = [self.submit(worker, _new_host) for worker in range(len(self))]
        self._turns = [0] * len(self)

    def __len__(self) -> int:
        return len(self.workers)

    def submit(self, worker: int, function: Callable[..., Any], *arguments: Any) -> Future:
        """A plain task, on one worker."""
        key = f"plsakit-{function.__name__.strip('_')}-{uuid.uuid4().hex}"
        return self.client.submit(function, *arguments, key=key, workers=[self.workers[worker]])

    def send(self, worker: int, function: Callable[..., Any], *arguments: Any) -> Future:
        """Put a call on a worker, as a `Parcel`."""
        parcel, address = Parcel(function, *arguments), self.workers[worker]
        if sum(buffer.nbytes for buffer in parcel.buffers) + len(parcel.header) < _LARGE:
            return self.submit(worker, relay, parcel)
        try:
            return self._watched(self.client.scatter, [parcel], [address], hash=False, timeout=_POLL)[0]
        except (OSError, KeyError) as error:
            raise WorkerLost from error

    def deliver(self, worker: int, parcel: Future) -> Future:
        """Make a parcel's call, with the worker's host as the first argument. A worker takes one call at a time."""
        self._turns[worker] += 1
        return self.submit(worker, _call, self._hosts[worker], self._turns[worker], parcel)

    def call(self, worker: int, function: Callable[..., Any], *arguments: Any) -> Future:
        """`function(host, *arguments)` on a worker."""
        return self.deliver(worker, self.send(worker, function, *arguments))

    def call_all(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        return self.results([self.call(worker, function, *arguments) for worker in range(len(self))])

    def results(self, futures: Sequence[Future]) -> list[Any]:
        """Wait for results, or raise the error that a call did."""
        from distributed import KilledWorker

        try:
            for future in futures:
                while not future.done():
                    try:
                        future.exception(timeout=_POLL)
                    except TimeoutError:
                        self._check(self.client.nthreads())
            return self._watched(self.client.gather, futures)
        except (KilledWorker, CancelledError, asyncio.CancelledError) as error:
            raise WorkerLost from error

    def _watched(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """A transfer by the client. Dask itself would wait long, or for ever, on a worker that has died."""

        async def transfer() -> Any:
            task = asyncio.ensure_future(method(*arguments, **options, direct=self._direct, asynchronous=True))
            try:
                while not (await asyncio.wait([task], timeout=_POLL))[0]:
                    self._check(await self.client.nthreads(asynchronous=True))
                return task.result()
            finally:
                task.cancel()

        return self.client.sync(transfer)

    def _check(self, living: Iterable[str]) -> None:
        if not set(self.workers) <= set(living) or any(host.status in ("lost", "cancelled") for host in self._hosts):
            raise WorkerLost


def relay(value: Result) -> Result:
    return value


def _new_host() -> Host:
    from distributed import get_worker

    worker = get_worker()
    return Host(spare={}, n_threads=worker.state.nthreads, memory=worker.memory_manager.memory_limit or None)


def _call(host: Host, turn: int, parcel: Parcel) -> Any:
    host.turn += 1
    if host.turn != turn:  # Dask has made the host afresh, on a worker that came back at the same address
        raise WorkerLost
    function, *arguments = parcel.open(host.spare)
    return function(host, *arguments)

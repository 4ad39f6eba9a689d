"""Calling Dask workers that keep state between calls, and noticing when one has gone.

The scheduler places that state and says who is alive. The calls themselves are requests to a handler on each worker,
since scheduling a task and moving its data cost tens of milliseconds, which is much of an iteration.
"""

import asyncio
import pickle
import time
import traceback
import uuid
import weakref
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, wait
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from plsakit.backends.blocks import aligned
from plsakit.errors import InputError

Result = TypeVar("Result")
Tree = Sequence[Any]  # a worker's address, its host's name, and the trees below it
Connect = Callable[[str], Callable[..., Awaitable[Any]]]  # from an address to that worker's handler

_PATIENCE = 60  # seconds to wait for a first worker
_POLL = 0.5  # seconds between looks at whether the workers are still there
_PULSE = 5.0  # seconds between tasks that keep a scheduler from shutting down as idle
_MOST_LOSSES = 5
_LARGE = 100_000  # bytes; the memory of smaller arrays is not worth keeping
_HANDLER = "plsakit_call"


class WorkerLost(ConnectionError):
    """A worker has gone, and its state with it."""


def surviving(attempt: Callable[[], Result]) -> Result:
    """Call `attempt`, and again whenever it loses a worker."""
    for _ in range(_MOST_LOSSES):
        try:
            return attempt()
        except WorkerLost:
            continue
    raise WorkerLost(
        f"a Dask worker died or could not be reached on each of {_MOST_LOSSES} tries; "
        "see their logs, or give them more memory"
    )


class Host(SimpleNamespace):
    """What one worker keeps. It is a task's result, so Dask frees it when the client lets go or dies."""

    def __reduce__(self) -> Any:
        raise TypeError("a fit's blocks stay on their worker")


_hosts: "weakref.WeakValueDictionary[str, Host]" = weakref.WeakValueDictionary()


class Parcel:
    """A value in transit. Its arrays are sent without a copy."""

    def __init__(self, value: Any) -> None:
        import cloudpickle  # Dask's own choice, which can send a tokenizer that was defined in a notebook

        buffers: list[pickle.PickleBuffer] = []
        self.header = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        self.buffers = [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]

    def open(self) -> Any:
        return pickle.loads(self.header, buffers=self.buffers)

    def open_aligned(self, spare: dict[int, list[np.ndarray]]) -> Any:
        """Unpack for kernels, into `spare` memory of the right sizes if there is any. Fresh pages are slow."""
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


class Cluster:
    """A `Host` on each of the workers that a client has now. A worker must be given one call at a time."""

    def __init__(self, client: Any) -> None:
        from distributed import KilledWorker

        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError("the Dask scheduler has no workers; start some with: dask worker ADDRESS") from None
        self.client, self.workers, self._pulsed_at = client, sorted(client.nthreads()), time.monotonic()
        if not self.workers:
            raise WorkerLost
        self._hosts: list[Any] = []
        self.results([self._start(_check_versions(client))])
        self._hosts = [client.submit(_new_host, pure=False, workers=[worker]) for worker in self.workers]
        # A host that Dask makes afresh, on a worker that has come back at the same address, has another name.
        names = [
            client.submit(getattr, host, "name", workers=[worker])
            for host, worker in zip(self._hosts, self.workers, strict=True)
        ]
        try:
            self._names = self.results([self._start(client.gather(name, asynchronous=True)) for name in names])
        except (KilledWorker, CancelledError, asyncio.CancelledError) as error:
            raise WorkerLost from error

    def __len__(self) -> int:
        return len(self.workers)

    def call(self, worker: int, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """`function(host, *arguments)` on a worker."""
        tree = self.workers[worker], self._names[worker], ()
        return self._start(_ask(self._connect, tree, Parcel((None, function, arguments))))

    def call_all(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        return self.results([self.call(worker, function, *arguments) for worker in range(len(self))])

    def call_tree(
        self, combine: Callable[..., Result], function: Callable[..., Result], *arguments: Any
    ) -> list[Future[Result]]:
        """Pass a call down a binary tree of all the workers, and `combine` each one's result with its children's."""
        parcel = Parcel((combine, function, arguments))
        return [self._start(_ask(self._connect, tree, parcel)) for tree in self._below(-1)]

    def results(self, futures: Sequence[Future[Result]]) -> list[Result]:
        """Wait for results, or raise the error that a call did. Dask itself would wait long on a dead worker."""
        try:
            while True:
                if time.monotonic() > self._pulsed_at + _PULSE:
                    self._pulse, self._pulsed_at = self.client.submit(int, pure=False), time.monotonic()
                done, waiting = wait(futures, _POLL, FIRST_EXCEPTION)
                results = [future.result() for future in futures if future in done]
                if not waiting:
                    return results
                living = self.client.nthreads().keys()
                if not living >= set(self.workers) or any(host.status in ("lost", "cancelled") for host in self._hosts):
                    raise WorkerLost
        finally:
            for future in futures:
                future.cancel()

    def _below(self, parent: int) -> list[Tree]:
        children = range(len(self))[2 * parent + 2 : 2 * parent + 4]
        return [(self.workers[child], self._names[child], self._below(child)) for child in children]

    def _start(self, coroutine: Any) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self.client.loop.asyncio_loop)

    def _connect(self, address: str) -> Any:
        if self.client.direct_to_workers is False:
            return lambda **message: self.client.scheduler.proxy(worker=address, msg=message | {"op": _HANDLER})
        return getattr(self.client.rpc(address), _HANDLER)


async def _check_versions(client: Any) -> None:
    def version() -> str | None:  # a local function travels whole, so it runs where there is no plsakit
        try:
            return __import__("plsakit").__version__
        except ImportError:
            return None

    try:
        found = {f"worker at {at}": own for at, own in (await client.run(version)).items()}
    except OSError as error:
        raise WorkerLost from error
    found["scheduler"] = await client.run_on_scheduler(version)
    for place, own in found.items():
        if own != version():
            raise InputError(
                f"the Dask {place} has {f'plsakit {own}' if own else 'no plsakit'}; "
                f"install plsakit {version()} for the scheduler and every worker, and start them again"
            )


def _new_host() -> Host:
    from distributed import get_worker

    worker = get_worker()

    async def handler(name: str, below: Sequence[Tree], parcel: Parcel) -> dict[str, Any]:
        return await _answer(lambda address: getattr(worker.rpc(address), _HANDLER), name, below, parcel)

    worker.handlers[_HANDLER] = handler
    memory, name = worker.memory_manager.memory_limit or None, uuid.uuid4().hex
    _hosts[name] = host = Host(name=name, spare={}, n_threads=worker.state.nthreads, memory=memory)
    return host


async def _ask(connect: Connect, tree: Tree, parcel: Parcel) -> Any:
    from distributed.protocol import to_serialize

    address, name, below = tree
    try:
        reply = await connect(address)(name=name, below=below, parcel=to_serialize(parcel))
    except OSError as error:
        raise WorkerLost from error
    if reply is None:  # a new worker at the old address has no handler yet
        raise WorkerLost
    failure, result = reply["parcel"].open()
    if failure is not None:
        raise failure
    return result


async def _answer(connect: Connect, name: str, below: Sequence[Tree], parcel: Parcel) -> dict[str, Any]:
    """A worker's handler. A call's error goes back as a value, to be told from a failure of the connection."""
    from distributed.protocol import to_serialize

    def work() -> tuple[Any, Any]:
        if (host := _hosts.get(name)) is None:
            raise WorkerLost
        combine, function, arguments = parcel.open_aligned(host.spare)
        return combine, function(host, *arguments)

    try:
        (combine, result), *others = await asyncio.gather(
            asyncio.to_thread(work), *(_ask(connect, tree, parcel) for tree in below)
        )
        reply = Parcel((None, await asyncio.to_thread(combine, result, *others) if others else result))
    except Exception as error:
        if not isinstance(error, InputError):
            error.add_note("On a Dask worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        reply = Parcel((error, None))
    return {"parcel": to_serialize(reply)}

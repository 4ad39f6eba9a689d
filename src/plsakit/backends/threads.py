"""Running kernels on several cores."""

import collections
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from plsakit.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def _usable_cores() -> int:
    from joblib import cpu_count  # it knows of affinity masks and containers' quotas

    return cpu_count()


class Threads:
    """A pool that lives for one `with` block, so none is left over at a fork or shared between fits.

    `n_jobs` is the number of threads, the caller's included. None or -1 is every usable core, -2 all but one.
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        if n_jobs == 0:
            raise InputError("n_jobs cannot be 0; give a number of threads, or None for every core")
        self._n_jobs = -1 if n_jobs is None else n_jobs
        self._pool: ThreadPoolExecutor | None = None

    @property
    def count(self) -> int:
        return self._n_jobs if self._n_jobs > 0 else max(1, _usable_cores() + 1 + self._n_jobs)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`[function(item) for item in items]`, each thread taking the next item when it is free."""
        if len(items) < 2 or self.count == 1:
            return [function(item) for item in items]
        results: list[Any] = [None] * len(items)
        queue = collections.deque(enumerate(items))

        def drain() -> None:
            try:
                while True:
                    try:
                        place, item = queue.popleft()
                    except IndexError:
                        return
                    results[place] = function(item)
            finally:
                queue.clear()  # after an error or Ctrl-C, the other threads stop with the item in hand

        self._pool = self._pool or ThreadPoolExecutor(self.count - 1, thread_name_prefix="plsakit")
        helpers = [self._pool.submit(drain) for _ in range(min(self.count, len(items)) - 1)]
        try:
            drain()
        finally:
            helpers = [helper for helper in helpers if not helper.cancel()]
            wait(helpers)
        for helper in helpers:
            helper.result()
        return results

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

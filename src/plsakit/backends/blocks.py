"""What every back end offers: sweeps over blocks of documents, whose results add up.

A model never sees where its documents are. It hands the back end a visit, a picklable function that is called with
each block, keeps what it knows of that block's documents in `block.tables`, and adds what it learns to a tally.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.kernels import tables


class Block:
    """Consecutive documents, from number `first` on: their counts, and a model's tables with a row for each."""

    def __init__(self, counts: Rows, first: int, n_words: int) -> None:
        self.counts, self.first, self.n_words = counts, first, n_words
        self.by_document = counts  # the training tokens
        self.held_out: Rows | None = None
        self.tables: dict[str, np.ndarray] = {}
        self._runs: dict[tuple[str, int], list[slice]] = {}

    @property
    def span(self) -> slice:
        """The numbers of the documents."""
        return slice(self.first, self.first + self.counts.n_rows)

    @cached_property
    def by_word(self) -> Rows:
        """The training tokens, transposed."""
        return self.by_document.transposed(self.n_words)

    def runs(self, side: str, width: int) -> list[slice]:
        """How to share the rows of "by_document" or "by_word" among threads."""
        if (side, width) not in self._runs:
            self._runs[side, width] = getattr(self, side).runs(width)
        return self._runs[side, width]

    def hold_out(self, share: float, seed: int) -> None:
        """Keep this share of the tokens from training; a share of 0 gives them all back."""
        if share or self.held_out:
            vars(self).pop("by_word", None)
            self.by_document, self.held_out = (
                self.counts.split(share, seed, self.first) if share else (self.counts, None)
            )

    def take(self, name: str, table: np.ndarray) -> None:
        """Keep a copy of `table`, which has a row for each of these documents."""
        self.tables[name] = aligned(table)


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line, as the kernels like their tables."""
    copy = tables.zeros(1, -(-array.nbytes // 4)).reshape(-1).view(np.uint8)[: array.nbytes]
    copy = copy.view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Tally:
    """Named sums over the blocks of one sweep. Its tables keep their memory, and the next sweep overwrites them."""

    def __init__(self) -> None:
        self.sums: dict[str, Any] = {}
        self._tables: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> Any:
        return self.sums[name]

    def add(self, name: str, value: Any) -> None:
        self.sums[name] = self.sums[name] + value if name in self.sums else value

    def merge(self, sums: Mapping[str, Any]) -> None:
        """Add the sums of another tally, which are left as they are."""
        for name, value in sums.items():
            if getattr(value, "ndim", 0) != 2 or value.dtype != np.float32 or value.shape[1] % tables.LANES:
                self.add(name, value)
            elif name in self.sums:
                self.sums[name] += value
            else:
                self.table(name, *value.shape)[0][:] = value

    def table(self, name: str, n_rows: int, width: int) -> tuple[np.ndarray, bool]:
        """A table for a kernel to sum in, and whether it is begun. If not, the kernel must overwrite all of it."""
        begun = name in self.sums
        if name not in self._tables or self._tables[name].shape != (n_rows, width):
            self._tables[name] = tables.zeros(n_rows, width)
        self.sums[name] = self._tables[name]
        return self.sums[name], begun


Visit = Callable[[Block, Tally, Threads], None]


class Backend(Protocol):
    """Who holds the blocks and runs the visits."""

    n_documents: int
    n_words: int
    threads: Threads  # for the caller's own work between sweeps

    def sweep(self, visit: Visit) -> Tally:
        """Visit every block once. The tally is good until the next sweep."""

    def gather(self, name: str) -> np.ndarray:
        """A new array of every block's table of this name, in the order of the documents."""

    def deal(self, name: str, table: np.ndarray) -> None:
        """Give every block a copy of its own rows of `table`, under this name."""

    def rows(self) -> Rows:
        """All the counts at once, for a sampler. Refused unless this process holds them."""


def map_documents(backend: Backend, function: Callable[[Rows, Threads], np.ndarray]) -> np.ndarray:
    """The rows that a picklable `function` gives for each block's counts, in the order of the documents."""
    backend.sweep(partial(_map, function))
    mapped = backend.gather("mapped")
    backend.sweep(_unmap)
    return mapped


def _map(function: Callable[[Rows, Threads], np.ndarray], block: Block, _: Tally, threads: Threads) -> None:
    block.tables["mapped"] = function(block.counts, threads)


def _unmap(block: Block, *_: object) -> None:
    del block.tables["mapped"]

"""The back end for a corpus whose counts or mixtures do not fit in memory."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from plsakit.backends.blocks import Block, Tally, Visit
from plsakit.backends.budget import Disk
from plsakit.backends.checking import checked_rows
from plsakit.backends.memory import MOST_ENTRIES, cut_blocks
from plsakit.backends.rows import Rows
from plsakit.backends.scratch import Arena, ScratchFile, prefetch, release, stack_on_disk
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.kernels.tables import padded
from plsakit.storage import PathLike

# What a fit takes besides its counts, in float32 tables and in bytes.
_WORD_TABLES, _DOCUMENT_TABLES = 8, 5
_PER_ENTRY, _PER_DOCUMENT = 16, 48
_BLOCK_SHARE = 4  # the block in hand may take one part in this many of the memory


class DiskCounts:
    """Counts that are written to disk as they are produced, and that an estimator takes in place of a matrix.

    `chunks` are matrices of consecutive documents. A later one may have more columns.
    """

    def __init__(self, chunks: Iterable[Any], folder: PathLike | None = None) -> None:
        files = [ScratchFile(folder) for _ in Rows._fields]
        files[0].append(np.zeros(1, np.int64))
        n_entries = n_words = 0
        for chunk in chunks:
            if len(getattr(chunk, "shape", ())) != 2:
                raise InputError("each chunk must be a matrix of counts, of shape (documents, words)")
            rows = checked_rows(chunk)
            end = rows.indptr[-1]
            arrays = rows.indptr[1:] + n_entries, rows.indices[:end], rows.counts[:end]
            for file, array in zip(files, arrays, strict=True):
                file.append(array)
            n_entries, n_words = n_entries + end, max(n_words, chunk.shape[1])
        self.rows = Rows(*(file.mapped(t) for file, t in zip(files, (np.int64, np.int32, np.float32), strict=True)))
        self.shape = (self.rows.n_rows, n_words)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, run: slice) -> sp.csr_array:
        """Consecutive documents, as a matrix."""
        start, stop, step = run.indices(len(self))
        if step != 1:
            raise InputError("counts on disk can be sliced only into consecutive documents")
        return self.rows.cut(slice(start, max(start, stop))).matrix(self.shape[1])


def fit_size(shards: Iterable[Rows], n_words: int, n_topics: int) -> int:
    """The bytes that a fit in memory takes, not counting the counts."""
    row = 4 * padded(n_topics)
    documents = sum(_PER_ENTRY * len(r.counts) + (_PER_DOCUMENT + _DOCUMENT_TABLES * row) * r.n_rows for r in shards)
    return documents + _WORD_TABLES * n_words * row


class DiskBackend:
    """Visits blocks in order, as the memory back end does. Whatever a visit leaves in a block is moved to disk.

    `shards` are runs of documents, each under the number of its first. The first blocks stay in memory, while they
    take under half of what the word tables leave. Blocks are half the size if another process `shares_cache`.
    """

    def __init__(
        self,
        shards: Mapping[int, Rows],
        n_words: int,
        n_topics: int,
        threads: Threads,
        disk: Disk,
        shares_cache: bool = False,
    ) -> None:
        self.n_documents, self.n_words, self.threads = sum(r.n_rows for r in shards.values()), n_words, threads
        limit, most = disk.limit, MOST_ENTRIES
        fixed = fit_size((), n_words, n_topics) + _PER_DOCUMENT * self.n_documents
        if disk.memory is not None:  # blocks, and so the last bits, never depend on what happens to be free
            most = min(most, limit // (_BLOCK_SHARE * _PER_ENTRY))
        width = padded(n_topics) * (1 + shares_cache)
        self.blocks = [b for first, r in shards.items() for b in cut_blocks(r, n_words, width, first, most)]
        sizes = np.cumsum([fit_size([block.counts], 0, n_topics) for block in self.blocks])
        fits = not self.blocks or sizes[-1] <= limit - fixed
        self._n_resident = len(sizes) if fits else int(np.searchsorted(sizes, (limit - fixed) / 2))
        self._shards, self._folder, self._arena, self._tally = shards, disk.folder, Arena(disk.folder), Tally()

    def sweep(self, visit: Visit) -> Tally:
        self._tally.sums.clear()
        for place, block in enumerate(self.blocks):
            for array in _arrays(self.blocks[(place + 1) % len(self.blocks)]):
                prefetch(array)
            visit(block, self._tally, self.threads)
            if place >= self._n_resident:
                self._spill(block)
            for array in _arrays(block):
                release(array)
        return self._tally

    def gather(self, name: str) -> np.ndarray:
        parts = [block.tables[name] for block in self.blocks]
        in_memory = self._n_resident == len(parts) or parts[0].ndim == 1
        return np.concatenate(parts) if in_memory else stack_on_disk(parts, self._folder)

    def deal(self, name: str, table: np.ndarray) -> None:
        for block in self.blocks:
            self.put(block, name, table[block.span])

    def put(self, block: Block, name: str, table: np.ndarray) -> None:
        """Give one block a copy of a table."""
        block.take(name, table)
        if block not in self.blocks[: self._n_resident]:
            self._spill(block)

    def rows(self) -> Rows:
        return self._shards[0]

    def _spill(self, block: Block) -> None:
        for name, table in block.tables.items():
            block.tables[name] = self._arena.keep(table)
        for name, rows in vars(block).items():
            if isinstance(rows, Rows) and rows is not block.counts:
                pairs = zip(rows, block.counts, strict=True)
                setattr(block, name, Rows(*(own if array is own else self._arena.keep(array) for array, own in pairs)))


def _arrays(block: Block) -> Iterator[np.ndarray]:
    yield from block.tables.values()
    for rows in {id(value): value for value in vars(block).values() if isinstance(value, Rows)}.values():
        yield from rows


def check_room(disk: Disk, n_documents: int, n_words: int, n_topics: int) -> None:
    """Refuse a limit that the user set and that is too small even for what always stays in memory."""
    needed = fit_size((), n_words, n_topics) + _PER_DOCUMENT * n_documents
    if disk.memory is not None and needed > disk.limit:
        raise InputError(
            f"{n_topics:,} topics of {n_words:,} words and {n_documents:,} documents need {needed // 10**6 + 1:,} MB "
            f"of memory even with the documents on disk; allow more than {disk.memory}, or use fewer topics or words"
        )

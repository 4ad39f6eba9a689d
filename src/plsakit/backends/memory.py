"""The back end for counts that fit in memory."""

import itertools

import numpy as np

from plsakit.backends.blocks import Block, Tally, Visit
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.kernels.tables import padded

# The pass by word reads a block's document table at random, so the table should stay in the last-level cache. Each
# block also streams through the word tables, so a block should not be much smaller than they are.
_BLOCK_BYTES = 12 << 20
_WORDS_PER_DOCUMENT = 8
MOST_ENTRIES = 1 << 24  # in a block, so that transposing one takes a bounded amount of memory


def block_size(n_documents: int, n_words: int, n_topics: int) -> int:
    """How many documents go in a block, the blocks being of equal size."""
    most = max(_BLOCK_BYTES // (4 * padded(n_topics)), n_words // _WORDS_PER_DOCUMENT, 1)
    return -(-n_documents // -(-n_documents // most))


def cut_blocks(counts: Rows, n_words: int, n_topics: int, first: int = 0, most: int = MOST_ENTRIES) -> list[Block]:
    """Documents numbered from `first`, as blocks of about `most` non-zeros or fewer, on the same memory."""
    size, starts = block_size(counts.n_rows, n_words, n_topics), {counts.n_rows}
    for start in range(0, counts.n_rows, size):
        ends = counts.indptr[start : start + size + 1]
        marks = np.linspace(ends[0], ends[-1], max(1, -(-(ends[-1] - ends[0]) // most)), endpoint=False)
        starts.update((start + np.searchsorted(ends, marks)).tolist())
    return [Block(counts.cut(slice(a, b)), first + a, n_words) for a, b in itertools.pairwise(sorted(starts))]


class MemoryBackend:
    """Visits the blocks in order, with all threads at work on each."""

    def __init__(self, counts: Rows, n_words: int, n_topics: int, threads: Threads) -> None:
        self.n_documents, self.n_words, self.threads = counts.n_rows, n_words, threads
        self.blocks = cut_blocks(counts, n_words, n_topics)
        self._counts, self._tally = counts, Tally()

    def sweep(self, visit: Visit) -> Tally:
        self._tally.sums.clear()
        for block in self.blocks:
            visit(block, self._tally, self.threads)
        return self._tally

    def gather(self, name: str) -> np.ndarray:
        return np.concatenate([block.tables[name] for block in self.blocks])

    def deal(self, name: str, table: np.ndarray) -> None:
        for block in self.blocks:
            block.take(name, table[block.span])

    def rows(self) -> Rows:
        return self._counts

"""The back end for counts that fit in memory."""

import numpy as np

from plsakit.backends.blocks import Block, Tally, Visit
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.kernels.tables import padded

# The pass by word reads a block's document table at random, so the table should stay in the last-level cache. Each
# block also streams through the word tables, so a block should not be much smaller than they are.
_BLOCK_BYTES = 12 << 20
_WORDS_PER_DOCUMENT = 8


def block_size(n_documents: int, n_words: int, n_topics: int) -> int:
    """How many documents go in a block, the blocks being of equal size."""
    most = max(_BLOCK_BYTES // (4 * padded(n_topics)), n_words // _WORDS_PER_DOCUMENT, 1)
    return -(-n_documents // -(-n_documents // most))


class MemoryBackend:
    """Visits the blocks in order, with all threads at work on each."""

    def __init__(self, counts: Rows, n_words: int, n_topics: int, threads: Threads) -> None:
        self.n_documents, self.n_words, self.threads = counts.n_rows, n_words, threads
        size = block_size(self.n_documents, n_words, n_topics)
        firsts = range(0, self.n_documents, size)
        self._blocks = [Block(counts.cut(slice(first, first + size)), first, n_words) for first in firsts]
        self._counts, self._tally = counts, Tally()

    def sweep(self, visit: Visit) -> Tally:
        self._tally.sums.clear()
        for block in self._blocks:
            visit(block, self._tally, self.threads)
        return self._tally

    def gather(self, name: str) -> np.ndarray:
        return np.concatenate([block.tables[name] for block in self._blocks])

    def rows(self) -> Rows:
        return self._counts

"""The totals of a corpus, wherever its blocks are."""

from functools import partial
from typing import NamedTuple

import numpy as np

from plsakit.backends.blocks import Backend, Block, Tally
from plsakit.backends.threads import Threads


class Census(NamedTuple):
    """Totals over the training tokens."""

    word_counts: np.ndarray  # (words,)
    n_tokens: float
    n_documents: int  # those with a token
    n_entries: int  # non-zeros

    @property
    def unit(self) -> float:
        """What stands for a token: 1, or the typical count if the counts are scaled down."""
        return min(1.0, self.n_tokens / self.n_entries)

    @property
    def unigram(self) -> np.ndarray:
        """P(w), in float32."""
        return (self.word_counts / (self.n_tokens or 1)).astype(np.float32)


def take_census(backend: Backend, held_out: float = 0.0, seed: int = 0) -> Census:
    """Hold out a share of the tokens, and count the rest. Each document's total goes in the blocks' table "lengths"."""
    tally = backend.sweep(partial(_count, held_out, seed))
    return Census(tally["words"], float(tally["words"].sum()), tally["documents"], tally["entries"])


def _count(held_out: float, seed: int, block: Block, tally: Tally, _: Threads) -> None:
    block.hold_out(held_out, seed)
    block.tables["lengths"], word_counts = block.by_document.margins(block.n_words)
    tally.add("words", word_counts)
    tally.add("documents", int(np.count_nonzero(block.tables["lengths"])))
    tally.add("entries", len(block.counts.counts))

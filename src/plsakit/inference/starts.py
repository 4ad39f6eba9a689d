"""Where EM begins.

A start leaves the documents' expected counts in the blocks' table "counts", and returns the words'.
"""

from functools import partial

import numpy as np

from plsakit.backends.blocks import Backend, Block, Tally
from plsakit.backends.threads import Threads
from plsakit.inference.census import Census
from plsakit.kernels import tables

_SEED_WEIGHT = 0.3


def seeded_start(backend: Backend, census: Census, n_topics: int, seed: int) -> np.ndarray:
    """Even mixtures, and topics that are each the corpus's own words with noise, leaning to one random document's."""
    rng = np.random.default_rng(seed)
    ends = np.cumsum(backend.gather("lengths"))
    # One token from each of K equal stretches of the corpus, so that few documents are drawn twice.
    chosen = np.searchsorted(ends, (np.arange(n_topics) + rng.random(n_topics)) / n_topics * ends[-1], side="right")
    counts = backend.sweep(partial(_seed_topics, chosen))["words"]
    noise = rng.random((backend.n_words, n_topics), np.float32)
    noise += 0.5
    noise *= census.unigram[:, None]
    counts[:, :n_topics] += noise
    counts *= census.n_tokens / n_topics
    return counts


def _seed_topics(chosen: np.ndarray, block: Block, tally: Tally, _: Threads) -> None:
    rows, lengths = block.by_document, block.tables["lengths"]
    block.tables["counts"] = tables.zeros(rows.n_rows, len(chosen))
    block.tables["counts"][:, : len(chosen)] = lengths[:, None] / len(chosen)
    counts, begun = tally.table("words", block.n_words, tables.padded(len(chosen)))
    if not begun:
        counts[:] = 0
    for topic, row in enumerate(chosen - block.first):
        if 0 <= row < rows.n_rows:
            document = rows.cut(slice(row, row + 1))
            counts[document.indices, topic] = _SEED_WEIGHT * document.counts / lengths[row]


def given_start(backend: Backend, word_counts: np.ndarray, doc_topic: np.ndarray) -> np.ndarray:
    """The start at expected counts (words, topics) and mixtures (documents, topics) that are already known."""
    backend.sweep(partial(_take_mixtures, doc_topic))
    return tables.as_table(word_counts)


def _take_mixtures(doc_topic: np.ndarray, block: Block, *_: object) -> None:
    lengths = block.tables["lengths"]
    block.tables["counts"] = tables.as_table(doc_topic[block.first : block.first + len(lengths)] * lengths[:, None])

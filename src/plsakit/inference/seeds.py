"""Seed words: topics that the user names, held to their subjects on every iteration.

    E:  q(z|d,w) ∝ b_dz θ_dz φ_zw        b_dz = ½ if z has seed words and d has none of them, and otherwise 1
    M:  as in PLSA, with φ_zw = 0 wherever w is a seed word of topics other than z

A document with a seed word must then use its topic. That alone would let the topic drift to some larger subject, so b
handicaps it in all other documents. No count is invented, and a seed word is as likely as the data make it.

Once the topics are fixed they cannot drift, so folding in has no b: it would only hide a topic where it is present.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from plsakit.backends.blocks import Block, Tally
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.inference.aspects import Aspects, Update
from plsakit.inference.loop import Betas
from plsakit.inference.online import Batch
from plsakit.kernels import tables

SeedWords = Mapping[str, Sequence[int]]  # each named topic's columns

_HANDICAP = 0.5
_KEPT_OF_START = 0.1


def topic_names(seed_words: SeedWords | None, n_topics: int, before: Sequence[str | None] = ()) -> list[str | None]:
    """Each topic's name during the fit. One named `before`, in a fit that is being continued, stays where it was."""
    if not isinstance(seed_words, Mapping | None):
        raise InputError('seed_words must give each named topic its words, such as {"Sport": [4, 17]}')
    wanted = list(seed_words or ())
    if len(wanted) > n_topics:
        raise InputError(f"there are seed words for {len(wanted)} topics but only {n_topics} topics; ask for more")
    names = [name if name in wanted else None for name in before] + [None] * (n_topics - len(before))
    for name in wanted:
        if name not in names:
            names[names.index(None)] = name
    return names


def seed_table(seed_words: SeedWords, names: Sequence[str | None], n_words: int) -> tuple[np.ndarray, np.ndarray]:
    """The seed words' columns, and a table (seed words, topics) that is 1 where a topic may produce one, or else 0."""
    for name, columns in seed_words.items():
        numbers = np.asarray(columns)
        if numbers.ndim != 1 or numbers.dtype.kind not in "iu" or not (numbers >= 0).all():
            raise InputError(f'the seed words of "{name}" must be a list of column numbers, not {columns!r}')
        if numbers.max() >= n_words:
            raise InputError(f'"{name}" has the seed word {numbers.max()}, but the counts have no such column')
    words = np.unique(np.concatenate([np.asarray(columns, np.int64) for columns in seed_words.values()]))
    allowed = tables.zeros(len(words), len(names))
    for name, columns in seed_words.items():
        allowed[np.searchsorted(words, columns), names.index(name)] = 1
    return words, allowed


def bar_seed_words(batch: Batch, seed_words: SeedWords, names: Sequence[str | None]) -> None:
    """Keep the seed words of an online step to their own topics."""
    if set(seed_words) != set(names) - {None}:
        raise InputError("partial_fit cannot change the topics that seed_words names; use fit")
    words, allowed = seed_table(seed_words, names, len(batch.seen))
    _, in_batch, in_table = np.intersect1d(batch.words, words, return_indices=True)
    batch.topics[:, in_batch] *= allowed[in_table, : len(names)].T


class SeededAspects(Aspects):
    """PLSA's equations with seed words. Topic z is seeded with `seed_words[names[z]]`, unless its name is None."""

    def __init__(self, seed_words: SeedWords, names: Sequence[str | None], *settings: Any) -> None:
        super().__init__(*settings)
        self.words, self.allowed = seed_table(seed_words, names, self.backend.n_words)
        self._evened[self.words] = 0

    def lean(self, word_counts: np.ndarray) -> np.ndarray:
        """Turn a start's seeded topics towards the words of the documents that use their seed words."""
        seeded = np.flatnonzero(self.allowed.any(axis=0))
        # A common seed word would otherwise drown the others.
        weights = self.allowed[:, seeded] / np.sqrt(1 + self.census.word_counts[self.words, None])
        found = self.backend.sweep(partial(_words_near_seeds, self.words, weights, self.n_topics))["near"]
        sizes = word_counts[:, seeded].sum(axis=0)
        word_counts[:, seeded] *= _KEPT_OF_START
        word_counts[:, seeded] += (1 - _KEPT_OF_START) * sizes * found / found.sum(axis=0).clip(1e-30)
        return word_counts

    def iterate(self, betas: Betas, momentum: float) -> float:
        self.backend.sweep(partial(_handicap, self.words, self.allowed))
        return super().iterate(betas, momentum)

    def _update_words(self, expected: np.ndarray, update: Update, smooth: bool = False) -> None:
        rows = expected[self.words]
        kept = (rows + self._floor) * self.allowed
        expected[self.words] = kept * (rows.sum(axis=1) / kept.sum(axis=1))[:, None]
        super()._update_words(expected, update, smooth)


def _handicap(words: np.ndarray, allowed: np.ndarray, block: Block, *_: object) -> None:
    seeded = np.flatnonzero(allowed.any(axis=0))
    if "handicaps" not in block.tables:
        hits = block.counts.matrix(block.n_words)[:, words] @ allowed[:, seeded]
        block.tables["handicaps"] = np.where(hits > 0, 1, _HANDICAP).astype(np.float32)
    block.tables["factor"][:, seeded] *= block.tables["handicaps"]


def _words_near_seeds(
    words: np.ndarray, weights: np.ndarray, n_topics: int, block: Block, tally: Tally, _: Threads
) -> None:
    counts, lengths = block.by_document.matrix(block.n_words), block.tables["lengths"][:, None]
    tally.add("near", counts.T @ (counts[:, words] @ weights / np.where(lengths > 0, lengths, 1)))
    block.tables["counts"][:, :n_topics] = lengths / n_topics  # mixtures that suited the start suit it no longer

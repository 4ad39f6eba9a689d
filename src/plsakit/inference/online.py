"""Online EM (Cappé and Moulines, 2009): each batch's expected counts join a running average of those before it.

    counts ← (1 − ρ) counts · (n + m) / n + ρ batch's counts · (n + m) / m,          ρ = 1 − (n / (n + m))^a

for n tokens seen and m in the batch. With a = 1 every token weighs the same. A larger a lets early tokens fade, whose
topics were assigned by a young model, and does so at one pace whatever the size of the batches.
"""

from collections.abc import Iterator

import numpy as np

from plsakit.backends.rows import Rows, split_table
from plsakit.backends.threads import Threads
from plsakit.inference.folding import fold_table
from plsakit.inference.loop import Betas
from plsakit.kernels import tables
from plsakit.kernels.online import blend_topics
from plsakit.kernels.products import expected_counts

FADING = 5.0
_BACKGROUND = 0.02  # the unigram model's share in the E step, without which a word could never change its topic
_FLOOR = 1e-20
_BATCH_ENTRIES, _WINDOW_ENTRIES = 100_000, 4_000_000
_TOLERANCE, _MOST_STEPS = 3e-2, 30  # a step's own noise is far above a closer fold-in's gain


def windows(rows: Rows) -> list[slice]:
    """Runs of documents that are few enough to shuffle in memory."""
    n_windows = max(1, -(-len(rows.counts) // _WINDOW_ENTRIES))
    cuts = sorted({*np.searchsorted(rows.indptr, np.linspace(0, len(rows.counts), n_windows, endpoint=False)).tolist()})
    return [slice(start, stop) for start, stop in zip(cuts, [*cuts[1:], rows.n_rows], strict=True) if start < stop]


def batches(rows: Rows, n_words: int, seed: int) -> Iterator[tuple[np.ndarray, Rows]]:
    """The documents in random groups, each with its numbers. A group is large enough to repay a pass over the words."""
    n_batches = min(rows.n_rows, len(rows.counts) // max(_BATCH_ENTRIES, 2 * n_words))
    if n_batches < 2:
        yield np.arange(rows.n_rows), rows
        return
    matrix = rows.matrix(n_words)
    for numbers in np.array_split(np.random.default_rng(seed).permutation(rows.n_rows), n_batches):
        yield numbers, Rows.of(matrix[numbers])


class Batch:
    """Some documents, and the topics' part that they need. `rows` and `topics` number the batch's own `words`."""

    def __init__(self, rows: Rows, components: np.ndarray, seen: np.ndarray, fading: float, threads: Threads) -> None:
        self.lengths, added = rows.margins(len(seen))
        self.words, self.threads, self.seen = np.flatnonzero(added), threads, seen + added
        self._places = np.full(len(seen), -1, np.int32)
        self._places[self.words] = np.arange(len(self.words))
        self.rows = rows._replace(indices=self._places[rows.indices])
        self.n_before, self.n_added = float(seen.sum()), float(added.sum())
        self.rate = -float(np.expm1(-fading * np.log1p(self.n_added / self.n_before)))  # ρ

        table = components.T[self.words]
        table += (_BACKGROUND * self.seen[self.words] / (self.n_before + self.n_added)).astype(np.float32)[:, None]
        self.topics = table.T

    def expected_words(self, documents: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Overwrite the table `words` with Σ_d n(d,w) q(z|d,w), where q ∝ documents[d,z] words[w,z]."""
        by_word, factor = self.rows.transposed(len(self.words)), tables.as_table(documents)
        ones = np.ones(words.shape[1], np.float32)
        self.threads.map(
            lambda run: expected_counts(*by_word.part(run), words[run], ones, factor, words[run], False, False),
            by_word.runs(len(ones)),
        )
        return words

    def class_words(self, posteriors: np.ndarray) -> np.ndarray:
        """Σ_d n(d,w) r_dj, shape (words, classes), for models that give a whole document one class."""
        return self.rows.matrix(len(self.words)).T @ posteriors

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Of rows that each belong to a document, over the documents that have a token."""
        return values[self.lengths > 0].sum(axis=0, dtype=np.float64) / max(1, np.count_nonzero(self.lengths))

    def blend(self, before: np.ndarray, found: np.ndarray) -> np.ndarray:
        """An average over what has been seen, moved towards this batch's."""
        return (1 - self.rate) * before + self.rate * found

    def updated(
        self, components: np.ndarray, shares: np.ndarray, expected: np.ndarray, prior: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The M step: P(w|z) ∝ the running counts + `prior`, and P(z). The arguments are left as they are."""
        n_tokens, n_words = self.n_before + self.n_added, components.shape[1]
        kept, gain = (1 - self.rate) * n_tokens / self.n_before, self.rate * n_tokens / (self.n_added or 1)
        expected = np.ascontiguousarray(expected, np.float32)
        sizes = kept * self.n_before * shares + gain * expected.sum(axis=0, dtype=np.float64)[: len(shares)]
        totals = np.maximum(sizes + n_words * prior, _FLOOR * n_tokens)
        rows = kept * (self.n_before * shares + n_words * prior), (1 - kept) * prior + _FLOOR * totals, gain
        scale, base, weight = ((row / totals).astype(np.float32) for row in rows)
        before = np.ascontiguousarray(components.T, np.float32)
        table = np.empty_like(before)
        self.threads.map(
            lambda run: blend_topics(before[run], scale, base, self._places[run], expected, weight, table[run]),
            split_table(table),
        )
        return table.T, np.maximum(sizes / sizes.sum(), _FLOOR)


def widened(components: np.ndarray, sizes: np.ndarray, n_words: int, prior: float) -> np.ndarray:
    """Topics of `sizes` tokens, with further words that have no counts yet."""
    before, totals = sizes + components.shape[1] * prior, sizes + n_words * prior
    table = np.empty((n_words, len(components)), np.float32)
    table[: components.shape[1]] = components.T * (before / totals).astype(np.float32)
    table[components.shape[1] :] = prior / totals + _FLOOR
    return table.T


def expect_aspects(
    batch: Batch, shares: np.ndarray, betas: Betas, prior: float | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The aspect model's tempered E step: the batch's mixtures, and its words' expected counts."""
    words = tables.as_table(batch.topics.T)
    mixtures = fold_table(batch.rows, words, shares, betas, batch.threads, prior, (_TOLERANCE, _MOST_STEPS))
    return mixtures, batch.expected_words(mixtures ** np.float32(betas.documents), words)

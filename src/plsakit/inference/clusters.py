"""Exact EM for the models that give a whole document one class j, over any back end.

    E:  r_dj ∝ π_j Π_w P(w|j)^n(d,w)          M:  π_j ∝ Σ_d r_dj ,   m(j,w) = Σ_d r_dj n(d,w)

In the mixture of unigrams a class is a topic, and φ ∝ m + η. In TTMM it is a theme, P(w|j) = Σ_z τ_jz φ_zw, and τ and φ
come from PLSA's step on m. The objective is the log-likelihood, plus η Σ log φ.
"""

from functools import partial, reduce
from operator import iadd

import numpy as np

from plsakit.backends.blocks import Backend, Block, Tally
from plsakit.backends.rows import Rows, split_table, split_work
from plsakit.backends.threads import Threads
from plsakit.inference.aspects import FLOOR
from plsakit.inference.census import Census
from plsakit.inference.folding import word_table
from plsakit.inference.loop import Betas
from plsakit.inference.smoothed import SmoothedTopics
from plsakit.kernels import tables
from plsakit.kernels.clusters import (
    class_posteriors,
    find_strips,
    multiply,
    split_themes,
    take_logs,
    weighted_strips,
    weighted_sums,
)

_IDLE = 1e-30  # the count with which a theme that has no documents keeps its τ
_NEVER = -1e30  # the log weight of a table's spare columns
_WORD_COST = 8  # in themes
_SPARSE = 1 / 4  # with less than this share of the posteriors' strips in use, it pays to skip the others


class Clusters(SmoothedTopics):
    """The mixture of unigrams' equations. The blocks' table "posteriors" holds r, and `weights` is π."""

    def start(self, word_counts: np.ndarray, weights: np.ndarray) -> None:
        """Begin from a table of the words' expected counts and the classes' weights."""
        self.weights, self.log_words = weights, tables.zeros(len(word_counts), len(weights), gathered=True)
        self.start_words(word_counts)

    def iterate(self, betas: Betas, momentum: float) -> float:
        self.backend.threads.map(self._take_logs, self._runs())
        tally = self.backend.sweep(partial(_iterate, self.log_words, _log_weights(self.weights)))
        objective, sizes = tally["objective"] + self.prior_score, tally["sizes"][: len(self.weights)]
        self.weights = sizes / sizes.sum()
        self._maximise(tally["words"])
        return float(objective / self.census.n_tokens)

    def _runs(self) -> list[slice]:
        return split_table(self.log_words)

    def _take_logs(self, run: slice) -> None:
        take_logs(self.factor[run], self.scale, self.log_words[run])

    def _maximise(self, class_counts: np.ndarray) -> None:
        self.update_words(class_counts)


class Themes(Clusters):
    """TTMM's equations. `themes` is τ, (themes, topics)."""

    def __init__(self, backend: Backend, census: Census, n_topics: int, n_themes: int, prior: float | None) -> None:
        super().__init__(backend, census, n_topics, prior)
        self.themes = np.full((n_themes, n_topics), 1 / n_topics)
        # Both passes over the words are long, so their runs must end together. The second costs more for common words.
        used = np.minimum(census.word_counts / census.unit, n_themes).astype(np.int64)
        self._even_runs = split_work(np.arange(len(used) + 1) * n_themes // 16, n_topics)
        self._split_runs = split_work(np.r_[0, (used + _WORD_COST).cumsum()], n_topics // 4)

    def iterate(self, betas: Betas, momentum: float) -> float:
        self._by_theme = tables.as_table(self.themes)
        self._by_theme *= self.scale
        self._by_topic = tables.as_table(self._by_theme.T[: self.n_topics])
        return super().iterate(betas, momentum)

    def _runs(self) -> list[slice]:
        return self._even_runs

    def _take_logs(self, run: slice) -> None:
        multiply(self.factor[run], self._by_topic, self.log_words[run], True)

    def _maximise(self, class_counts: np.ndarray) -> None:
        by_theme = self._by_theme

        def task(run: slice) -> np.ndarray:
            sums = tables.zeros(*by_theme.shape)
            split_themes(class_counts[run], self.log_words[run], self.factor[run], by_theme, self.counts[run], sums)
            return sums

        sums = reduce(iadd, self.backend.threads.map(task, self._split_runs))
        expected = _IDLE * self.themes
        expected += (by_theme * sums)[:, : self.n_topics]
        expected *= 1 / expected.sum(axis=1, keepdims=True)
        self.themes = np.maximum(expected, FLOOR, out=expected)
        self.update_words(self.counts)


def _log_weights(weights: np.ndarray) -> np.ndarray:
    row = tables.as_row(np.log2(weights), len(weights))
    row[len(weights) :] = _NEVER
    return row


def _iterate(log_words: np.ndarray, log_weights: np.ndarray, block: Block, tally: Tally, threads: Threads) -> None:
    by_document, by_word, width = block.by_document, block.by_word, len(log_weights)
    if "posteriors" not in block.tables:
        block.tables["posteriors"] = tables.zeros(by_document.n_rows, width)
    posteriors, strips = block.tables["posteriors"], np.empty((by_document.n_rows, 1 + width // tables.LANES), np.int32)

    def expect(run: slice) -> tuple[float, np.ndarray, int]:
        sizes = np.zeros(width)
        objective = class_posteriors(*by_document.part(run), log_words, log_weights, posteriors[run], sizes)
        return objective, sizes, find_strips(posteriors[run], strips[run].ravel())

    objective, sizes, n_strips = map(sum, zip(*threads.map(expect, block.runs("by_document", width)), strict=True))
    tally.add("objective", objective)
    tally.add("sizes", sizes)
    is_sparse = n_strips * tables.LANES < _SPARSE * posteriors.size
    add = partial(weighted_strips, strips.ravel()) if is_sparse else weighted_sums
    sums, begun = tally.table("words", *log_words.shape)
    threads.map(lambda run: add(*by_word.part(run), posteriors, sums[run], begun), block.runs("by_word", width))


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left @ right in float32, with each row's bits depending on that row alone."""
    out = tables.zeros(len(left), right.shape[1])
    multiply(np.ascontiguousarray(left, np.float32), tables.as_table(right), out, False)
    return out[:, : right.shape[1]]


def classify(
    components: np.ndarray, weights: np.ndarray, themes: np.ndarray | None, rows: Rows, threads: Threads
) -> np.ndarray:
    """r for each row, (rows, classes). The classes are the topics (topics, words), or `themes` that mix them."""
    rows, words = word_table(rows, components)
    if themes is not None:
        words = tables.as_table(product(words, themes.T))
    take_logs(words, np.ones(words.shape[1], np.float32), words)
    log_weights, posteriors = _log_weights(weights), tables.zeros(rows.n_rows, len(weights))

    def task(run: slice) -> None:
        class_posteriors(*rows.part(run), words, log_weights, posteriors[run], np.zeros(len(log_weights)))

    threads.map(task, rows.runs(len(log_weights)))
    return np.ascontiguousarray(posteriors[:, : len(weights)])

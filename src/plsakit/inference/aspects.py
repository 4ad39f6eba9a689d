"""The aspect model's EM, over any back end.

    E:  q(z|d,w) ∝ θ_dz^β φ_zw^β          M:  θ_dz ∝ Σ_w n(d,w) q + α,   φ_zw ∝ Σ_d n(d,w) q + η

No q is ever stored. Each side has its expected counts, which are the estimate, and a factor made from them for the next
E step: θ^β for the documents, and counts^β for the words, whose division by the topics' totals is left to `scale`,
as is any power of P(z).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from plsakit.backends.blocks import Backend, Block, Tally
from plsakit.backends.rows import split_table
from plsakit.backends.threads import Threads
from plsakit.inference.census import Census, take_census
from plsakit.inference.loop import Betas, Check
from plsakit.kernels import tables
from plsakit.kernels.calibration import score_held_out, topic_divergences
from plsakit.kernels.factors import even_out, next_factor
from plsakit.kernels.products import expected_counts

FLOOR = 1e-10  # of a typical count, added to every expected count: it keeps float32 clear of zeros and denormals


class Update(NamedTuple):
    """How one side's counts become its next factor: `next_factor`'s arguments, then P(z)'s power."""

    prior: np.ndarray
    momentum: float
    beta: float
    by_row: bool
    weight: float
    sizes: float = 0.0

    def apply(self, expected: np.ndarray, counts: np.ndarray, factor: np.ndarray, run: slice) -> np.ndarray:
        """Update some rows. Returns the column sums of the counts and their extrapolation, then the priors' score."""
        sums = np.zeros(2 * len(self.prior) + 1)
        sums[-1] = next_factor(expected[run], *self[:-1], counts[run], factor[run], sums)
        return sums


class Aspects:
    """PLSA's equations. With `alternate`, the words' E step already sees the documents' new mixtures.

    With `smoothing`, P(z|w) is estimated as if each word had that many more tokens, spread evenly over the topics.
    Unlike a prior, this leaves P(w) as it is.
    """

    def __init__(
        self,
        backend: Backend,
        census: Census,
        n_topics: int,
        priors: tuple[float, float],
        alternate: bool,
        seed: int,
        smoothing: float = 0.0,
    ) -> None:
        self.backend, self.census, self.n_topics = backend, census, n_topics
        self.priors, self.alternate, self.seed = priors, alternate, seed
        self.counts = tables.zeros(backend.n_words, n_topics)
        self.factor = tables.zeros(backend.n_words, n_topics, gathered=True)
        self._floor = FLOOR * census.unit
        self._evened = (smoothing / (census.word_counts + (smoothing or 1))).astype(np.float32)  # of each word's tokens

    def start(self, word_counts: np.ndarray, betas: Betas) -> None:
        """Begin from a table of the words' expected counts, and the documents' in the blocks' table "counts"."""
        # The counts are taken as they are, but the priors already weigh in the objective.
        documents, words = self._updates(betas, 0.0, (0.0, 0.0))
        self._prior_score = self.backend.sweep(partial(_start_documents, documents))["prior"]
        self._update_words(word_counts, words)

    def iterate(self, betas: Betas, momentum: float) -> float:
        documents, words = self._updates(betas, momentum, self.priors)
        tally = self.backend.sweep(partial(_iterate, self.factor, self.scale, documents, self.alternate))
        objective = tally["objective"] + self._prior_score
        self._prior_score = tally["prior"]
        self._update_words(tally["words"], words, self._evened.any())
        return float(objective / (self.census.n_tokens or 1))

    def _updates(self, betas: Betas, momentum: float, priors: tuple[float, float]) -> list[Update]:
        rows = [tables.as_row(prior + self._floor, self.n_topics) for prior in priors]
        sides = zip(rows, betas[:2], (True, False), self.priors, strict=True)
        return [Update(row, momentum, beta, by_row, weight, betas.sizes) for row, beta, by_row, weight in sides]

    def _update_words(self, expected: np.ndarray, update: Update, smooth: bool = False) -> None:
        even = tables.as_row(1 / self.n_topics, self.n_topics)

        def task(run: slice) -> np.ndarray:
            if smooth:
                even_out(expected[run], self._evened[run], even)
            return update.apply(expected, self.counts, self.factor, run)

        sums = np.sum(self.backend.threads.map(task, split_table(expected)), axis=0)
        self.totals, ahead = sums[:-1].reshape(2, -1)[:, : self.n_topics]
        self.scale = tables.as_row(ahead**-update.beta * (ahead / ahead.sum()) ** update.sizes, self.n_topics)
        if update.weight:
            self._prior_score += sums[-1] - update.beta * update.weight * len(expected) * np.log(ahead).sum()

    def hold_out(self, share: float) -> None:
        self.census = take_census(self.backend, share, self.seed)

    def check(self) -> Check:
        scale, unigram = tables.as_row(1 / self.totals, self.n_topics), self.census.unigram

        def diverge(run: slice) -> np.ndarray:
            topic_divergences(self.counts[run], scale, unigram[run], sums := np.zeros(len(scale)))
            return sums

        divergences = np.sum(self.backend.threads.map(diverge, split_table(self.counts)), axis=0).astype(np.float32)
        sums = self.backend.sweep(partial(_check, self.counts, scale, unigram, divergences))["check"]
        log_likelihood, *odds = (sums[1:] / (sums[0] or 1)).tolist()
        return Check(float(np.exp(-log_likelihood)), *odds)

    def keep(self) -> None:
        self.kept = self.counts.copy()
        self.backend.sweep(partial(_copy_table, "counts", "kept"))

    def restore(self, betas: Betas) -> None:
        self.backend.sweep(partial(_copy_table, "kept", "counts"))
        self.start(self.kept, betas)


def sum_by_word(block: Block, words: np.ndarray, scale: np.ndarray, tally: Tally, threads: Threads) -> None:
    """Add the words' expected counts in this block, under its table "factor", to the tally's "words"."""
    (sums, begun), documents, rows = tally.table("words", *words.shape), block.tables["factor"], block.by_word

    def task(run: slice) -> None:
        expected_counts(*rows.part(run), words[run], scale, documents, sums[run], begun, False)

    threads.map(task, block.runs("by_word", len(scale)))


def _iterate(
    words: np.ndarray, scale: np.ndarray, update: Update, alternate: bool, block: Block, tally: Tally, threads: Threads
) -> None:
    counts, factor, rows = block.tables["counts"], block.tables["factor"], block.by_document

    def task(run: slice) -> tuple[float, float]:
        objective = expected_counts(*rows.part(run), factor[run], scale, words, factor[run], False, True)
        return objective, update.apply(factor, counts, factor, run)[-1]

    if not alternate:
        sum_by_word(block, words, scale, tally, threads)
    for objective, prior in threads.map(task, block.runs("by_document", len(scale))):
        tally.add("objective", objective)
        tally.add("prior", prior)
    if alternate:
        sum_by_word(block, words, scale, tally, threads)


def _start_documents(update: Update, block: Block, tally: Tally, threads: Threads) -> None:
    counts = block.tables["counts"]
    factor = block.tables["factor"] = tables.zeros(len(counts), counts.shape[1], gathered=True)
    tally.add(
        "prior",
        sum(sums[-1] for sums in threads.map(partial(update.apply, counts, counts, factor), split_table(counts))),
    )


def _check(
    words: np.ndarray,
    scale: np.ndarray,
    unigram: np.ndarray,
    divergences: np.ndarray,
    block: Block,
    tally: Tally,
    threads: Threads,
) -> None:
    rows, documents = block.held_out, block.tables["counts"]
    assert rows is not None

    def task(run: slice) -> np.ndarray:
        score_held_out(*rows.part(run), documents[run], words, scale, unigram, divergences, sums := np.zeros(4))
        return sums

    tally.add("check", np.sum(threads.map(task, rows.runs(len(scale))), axis=0))


def _copy_table(source: str, target: str, block: Block, *_: object) -> None:
    block.tables[target] = tables.as_table(block.tables[source])

"""Variational EM for LDA, over any back end.

    q(z|d,w) ∝ φ_zw exp ψ(γ_dz)       γ_dz = α_z + Σ_w n(d,w) q       φ_zw ∝ η + Σ_d n(d,w) q       α by Newton-Raphson

This is PLSA's kernel with exp ψ(γ) as the documents' factor. γ is kept between iterations, so each needs one step of
it, not an inner loop. The objective is the lower bound on the log-likelihood, plus η Σ log φ.
"""

from functools import partial

import numpy as np

from plsakit.backends.blocks import Backend, Block, Tally
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.aspects import sum_by_word
from plsakit.inference.census import Census
from plsakit.inference.folding import word_table
from plsakit.inference.loop import Betas
from plsakit.inference.priors import FIRST_DOC_PRIOR, dirichlet_score, newton_prior
from plsakit.inference.smoothed import SmoothedTopics
from plsakit.kernels import tables
from plsakit.kernels.dirichlet import fold_dirichlets, next_dirichlet
from plsakit.kernels.products import expected_counts

_TOLERANCE, _MOST_STEPS, _TYPICAL_STEPS = 1e-3, 300, 32


class Variational(SmoothedTopics):
    """LDA's equations. The blocks' table "counts" holds γ. A prior of None is learnt."""

    def __init__(
        self, backend: Backend, census: Census, n_topics: int, doc_prior: float | None, word_prior: float | None
    ) -> None:
        super().__init__(backend, census, n_topics, word_prior)
        self.learn_doc_prior, self.doc_prior = doc_prior is None, np.full(n_topics, doc_prior or FIRST_DOC_PRIOR, float)

    def start(self, word_counts: np.ndarray) -> None:
        """Begin from a table of the words' expected counts, and the documents' in the blocks' table "counts"."""
        self._update_prior(self.backend.sweep(partial(_start, tables.as_row(self.doc_prior, self.n_topics))))
        self.start_words(word_counts)

    def iterate(self, betas: Betas, momentum: float) -> float:
        prior = tables.as_row(self.doc_prior, self.n_topics)
        tally = self.backend.sweep(partial(_iterate, self.factor, self.scale, prior, momentum))
        objective = tally["objective"] + self.documents_score + self.prior_score
        self._update_prior(tally)
        self.update_words(tally["words"], momentum)
        return float(objective / self.census.n_tokens)

    def _update_prior(self, tally: Tally) -> None:
        """Learn α, and note −Σ_d KL(Dirichlet(γ_d) ‖ Dirichlet(α)) for the next objective."""
        n_documents = self.census.n_documents
        mean_logs = tally["logs"][: self.n_topics] / n_documents
        if self.learn_doc_prior:
            self.doc_prior = newton_prior(self.doc_prior, mean_logs)
        self.documents_score = tally["entropy"] + n_documents * dirichlet_score(self.doc_prior, mean_logs)


def _update(
    expected: np.ndarray, prior: np.ndarray, momentum: float, block: Block, run: slice
) -> tuple[float, np.ndarray]:
    indptr, logs = block.by_document.part(run).indptr, np.zeros(len(prior))
    gammas, factor = block.tables["counts"][run], block.tables["factor"][run]
    return next_dirichlet(expected[run], indptr, prior, momentum, gammas, factor, logs), logs


def _start(prior: np.ndarray, block: Block, tally: Tally, threads: Threads) -> None:
    counts = block.tables["counts"]
    block.tables["factor"] = tables.zeros(len(counts), counts.shape[1], gathered=True)
    task = partial(_update, counts, prior, 0.0, block)
    for entropy, logs in threads.map(task, block.runs("by_document", len(prior))):
        tally.add("entropy", entropy)
        tally.add("logs", logs)


def _iterate(
    words: np.ndarray,
    scale: np.ndarray,
    prior: np.ndarray,
    momentum: float,
    block: Block,
    tally: Tally,
    threads: Threads,
) -> None:
    factor, rows = block.tables["factor"], block.by_document

    def task(run: slice) -> tuple[float, float, np.ndarray]:
        objective = expected_counts(*rows.part(run), factor[run], scale, words, factor[run], False, True)
        return objective, *_update(factor, prior, momentum, block, run)

    for sums in threads.map(task, block.runs("by_document", len(scale))):
        for name, value in zip(("objective", "entropy", "logs"), sums, strict=True):
            tally.add(name, value)
    sum_by_word(block, words, scale, tally, threads)


def fold_in_dirichlets(rows: Rows, components: np.ndarray, prior: np.ndarray, threads: Threads) -> np.ndarray:
    """The mean of each row's Dirichlet(γ), with the topics (topics, words) and α held fixed."""
    n_topics = len(components)
    rows, words = word_table(rows, components)
    row, gammas = tables.as_row(prior, n_topics), tables.zeros(rows.n_rows, n_topics)
    threads.map(
        lambda run: fold_dirichlets(*rows.part(run), words, row, _TOLERANCE, _MOST_STEPS, gammas[run]),
        rows.runs(len(row) * _TYPICAL_STEPS),
    )
    return gammas[:, :n_topics] / gammas.sum(axis=1, keepdims=True)

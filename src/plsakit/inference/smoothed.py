"""The words' M step where φ is not tempered, which LDA, the mixture of unigrams and TTMM share."""

from functools import partial

import numpy as np

from plsakit.backends.blocks import Backend
from plsakit.backends.rows import split_table
from plsakit.inference.aspects import FLOOR, Update
from plsakit.inference.census import Census
from plsakit.inference.plain import PlainEquations
from plsakit.inference.priors import fitted_word_prior
from plsakit.kernels import tables


class SmoothedTopics(PlainEquations):
    """φ_zw ∝ expected counts + η, held as `factor` ∘ `scale`. The objective gains η Σ log φ, in `prior_score`.

    A `word_prior` of None is learnt from the start's counts and then held fixed, so that EM stays monotone.
    """

    def __init__(self, backend: Backend, census: Census, n_topics: int, word_prior: float | None) -> None:
        self.backend, self.census, self.n_topics = backend, census, n_topics
        self.learn_word_prior, self.word_prior = word_prior is None, word_prior or 0.0
        self.counts = tables.zeros(backend.n_words, n_topics)
        self.factor = tables.zeros(backend.n_words, n_topics, gathered=True)

    def topics(self) -> np.ndarray:
        """φ, (topics, words)."""
        return (self.factor * self.scale).T[: self.n_topics]

    def start_words(self, expected: np.ndarray) -> None:
        if self.learn_word_prior:
            unit = self.census.unit
            tokens = expected if unit == 1 else expected / np.float32(unit)
            self.word_prior = unit * fitted_word_prior(tokens, self.n_topics, self.backend.threads)
        self.update_words(expected)

    def update_words(self, expected: np.ndarray, momentum: float = 0.0) -> None:
        floor = FLOOR * self.census.unit
        update = Update(tables.as_row(self.word_prior + floor, self.n_topics), momentum, 1.0, False, self.word_prior)
        task = partial(update.apply, expected, self.counts, self.factor)
        sums = np.sum(self.backend.threads.map(task, split_table(expected)), axis=0)
        totals = sums[:-1].reshape(2, -1)[1, : self.n_topics]
        self.scale = tables.as_row(1 / totals, self.n_topics)
        self.prior_score = float(sums[-1] - self.word_prior * len(expected) * np.log(totals).sum())

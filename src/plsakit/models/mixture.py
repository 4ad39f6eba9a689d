"""The mixture of unigrams: document clustering."""

from functools import partial
from typing import Any

import numpy as np

from plsakit.backends.blocks import map_documents
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.clusters import Clusters, classify
from plsakit.inference.job import Job
from plsakit.inference.loop import Betas
from plsakit.inference.online import Batch
from plsakit.inference.schedules import Fixed
from plsakit.models.base import Counts
from plsakit.models.em import EMModel, Run
from plsakit.models.plsa import aspects_start
from plsakit.models.probabilities import AspectModel, draw_classes
from plsakit.models.settings import RULES, Prior, learnt_or


class MixtureOfUnigrams(EMModel, AspectModel):
    """One topic for each document, P(d) = Σ_z π_z Π_w φ_zw^n(d,w). A document's mixture is its posterior over topics.

    Parameters
    ----------
    n_components : the number of clusters.
    topic_word_prior : η, the pseudo-count of each word in each cluster. "auto" learns it.
    init : "tempered" starts from the topics of a default `PLSA` fit, "random" without one.
    max_iter, tol, n_init, random_state, n_jobs, backend : as in `PLSA`.

    Attributes
    ----------
    weights_ : (topics,), π, each cluster's share of the documents.
    labels_ : (documents,), each training document's likeliest cluster.
    topic_word_prior_ : η.

    The others are those of `TopicModel` and `AspectModel`.
    """

    _arrays = AspectModel._arrays | {"weights_": "K"}
    _values = (*AspectModel._values, "topic_word_prior_")
    _rules = RULES | {"topic_word_prior": learnt_or(0)}

    def __init__(
        self,
        n_components: int = 20,
        *,
        topic_word_prior: Prior = "auto",
        init: str = "tempered",
        max_iter: int = 200,
        tol: float = 1e-4,
        n_init: int = 1,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        backend: Any = None,
    ) -> None:
        self.n_components = n_components
        self.topic_word_prior = topic_word_prior
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.backend = backend

    @property
    def labels_(self) -> np.ndarray:
        return self.doc_topic_.argmax(axis=1)

    def predict(self, X: Counts) -> np.ndarray:
        """Each document's likeliest cluster."""
        with Threads(self.n_jobs) as threads:
            return self._fold_in(self._known(X), threads).argmax(axis=1)

    def _posterior(self, mixtures: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Every word has its document's one topic."""
        return mixtures * np.ones((*words.shape, 1))

    def _run(self, job: Job, attempt: int) -> Run:
        start = aspects_start(job, self.n_components, self.init, attempt).word_counts
        equations = Clusters(job.backend, job.census, self.n_components, job.word_prior)
        begin = partial(equations.start, start, np.ones(self.n_components) / self.n_components)
        loop = job.run(equations, Fixed(Betas()), begin, self.max_iter, self.tol, False)
        more = {"weights": equations.weights, "word_prior": equations.word_prior}
        posteriors = map_documents(job.backend, partial(classify, equations.topics(), equations.weights, None))
        return Run(loop.history[-1].objective, equations.counts, posteriors, loop.history, loop.converged, more)

    def _finish(self, run: Run) -> np.ndarray:
        order = super()._finish(run)
        self.weights_, self.topic_word_prior_ = run.more["weights"][order], float(run.more["word_prior"])
        return order

    def _learn(self, batch: Batch) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        posteriors = classify(batch.topics, self.weights_, None, batch.rows, batch.threads)
        self.weights_ = batch.blend(self.weights_, batch.mean(posteriors))
        return batch.class_words(posteriors), {"doc_topic_": posteriors}

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        posteriors = classify(self.components_, self.weights_, None, rows, threads)
        posteriors[np.diff(rows.indptr) == 0] = self.topic_shares_
        return posteriors

    def _draw_mixtures(self, rows: slice | np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return draw_classes(self.doc_topic_, self.weights_, rows, rng)

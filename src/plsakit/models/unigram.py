"""The unigram model: one word distribution for the whole corpus."""

from typing import Any

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.clusters import Clusters
from plsakit.inference.job import Job
from plsakit.inference.loop import Betas
from plsakit.inference.online import Batch
from plsakit.inference.schedules import Fixed
from plsakit.kernels import tables
from plsakit.models.em import EMModel, Run
from plsakit.models.probabilities import AspectModel


class Unigram(EMModel, AspectModel):
    """The baseline for perplexity, P(w|d) = P(w): a mixture of one unigram, which one step of EM fits.

    Parameters
    ----------
    n_components : taken so that the model can stand in for any other. It has one topic whatever this is.
    topic_word_prior : a pseudo-count for each word.
    random_state : taken for the same reason; nothing is drawn.
    n_jobs, backend : as in `PLSA`.
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        topic_word_prior: float = 0.0,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        backend: Any = None,
    ) -> None:
        self.n_components = n_components
        self.topic_word_prior = topic_word_prior
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.backend = backend

    def _run(self, job: Job, attempt: int) -> Run:
        equations = Clusters(job.backend, job.census, 1, float(self.topic_word_prior))
        start = tables.as_table(job.census.word_counts[:, None])
        loop = job.run(equations, Fixed(Betas()), lambda: equations.start(start, np.ones(1)), 1, 0.0, False)
        mixtures = np.ones((job.backend.n_documents, 1), np.float32)
        return Run(loop.history[-1].objective, equations.counts[:, :1], mixtures, loop.history, True)

    def _learn(self, batch: Batch) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        mixtures = self._fold_in(batch.rows, batch.threads)
        return batch.class_words(mixtures), {"doc_topic_": mixtures}

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        return np.ones((rows.n_rows, 1), np.float32)

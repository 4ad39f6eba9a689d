"""What the models fitted by EM share: back ends, restarts, checkpoints and online updates."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from plsakit.backends.memory import MemoryBackend
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.job import Job
from plsakit.inference.loop import Progress, Step
from plsakit.models.base import TopicModel


class Run(NamedTuple):
    """Where one start ended. It holds no equations and no back end, so that their memory is free before `_finish`."""

    merit: float  # of several runs, the highest is kept
    word_counts: np.ndarray  # (words, ≥ topics), expected
    doc_counts: np.ndarray  # (documents, ≥ topics), from `Backend.gather`, so it may be on disk
    history: list[Step]
    converged: bool
    more: Mapping[str, Any] = {}  # what else the model's `_finish` needs


class EMModel(TopicModel):
    """A topic model whose equations see the documents only through `Backend.sweep`, so that they can be anywhere."""

    backend: Any

    @abstractmethod
    def _run(self, job: Job, attempt: int, best: Run | None) -> Run:
        """Fit from start number `attempt`, by way of `job.run`. `best` is the best of the earlier starts."""

    def _n_starts(self) -> int:
        return getattr(self, "n_init", 1)

    def _finish(self, run: Run) -> np.ndarray:
        """Set the fitted attributes from the best run. Returns the order that the topics were put in."""
        self.history_, self.converged_ = run.history, run.converged
        return self._set_topics(run.word_counts, run.doc_counts)

    def _fit(self, rows: Rows, seed: int, threads: Threads, progress: Progress | None) -> None:
        job = Job(MemoryBackend(rows, self.n_features_in_, self.n_components, threads), seed, progress)
        best = self._run(job, 0, None)
        for attempt in range(1, self._n_starts()):
            best = max(best, self._run(job, attempt, best), key=lambda run: run.merit)
        self.word_counts_, self.doc_lengths_ = job.census.word_counts, job.lengths
        del job
        self._finish(best)

"""What the models fitted by EM share: back ends, restarts, checkpoints and online updates."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple, Self

import numpy as np

from plsakit.backends.choice import is_client, open_backend
from plsakit.backends.cluster import surviving
from plsakit.backends.distributed import ClusterCounts
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.checkpoints import Checkpoint
from plsakit.inference.job import Job
from plsakit.inference.loop import Progress, Step
from plsakit.models.base import Counts, TopicModel
from plsakit.storage import PathLike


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

    def fit(
        self,
        X: Counts,
        y: object = None,
        *,
        progress: Progress | None = None,
        checkpoint: PathLike | Checkpoint | None = None,
    ) -> Self:
        """Fit to counts of shape (documents, words). `progress` is called with each iteration's `Step`.

        With a `checkpoint` folder, a fit that was interrupted goes on from there, and ends as it would have.
        """
        if checkpoint is not None and not isinstance(checkpoint, Checkpoint):
            checkpoint = Checkpoint(checkpoint)
        with self._fitting() as threads, checkpoint or nullcontext():
            if isinstance(X, ClusterCounts):
                self.n_features_in_ = X.shape[1]
            counts = X if isinstance(X, ClusterCounts) else self._training(X)
            self._fit(counts, self._seed(), threads, progress, checkpoint)
        return self

    def _fit(
        self,
        rows: Rows | ClusterCounts,
        seed: int,
        threads: Threads,
        progress: Progress | None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        if checkpoint is None and (is_client(self.backend) or isinstance(rows, ClusterCounts)):
            checkpoint = Checkpoint(None)  # for after the loss of a worker

        def train() -> Run:
            job = Job(open_backend(self.backend, rows, self.n_features_in_, self.n_components, threads), seed, progress)
            if checkpoint:
                job.resume(checkpoint, {"model": type(self).__name__} | self._settings())
            best = self._run(job, 0, None)
            for attempt in range(1, self._n_starts()):
                best = max(best, self._run(job, attempt, best), key=lambda run: run.merit)
            self.word_counts_, self.doc_lengths_ = job.census.word_counts, job.lengths
            return best

        self._finish(surviving(train))

    def __sklearn_clone__(self) -> Self:
        """A clone shares this model's Dask client, which cannot be copied."""
        return TopicModel.__sklearn_clone__(copy.copy(self)).set_params(backend=self.backend)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | ({"backend": None} if is_client(self.backend) else {})

"""What the models fitted by EM share: back ends, restarts, checkpoints and online updates."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple, Self

import numpy as np

from plsakit.backends.budget import Disk
from plsakit.backends.choice import is_client, open_backend
from plsakit.backends.cluster import surviving
from plsakit.backends.distributed import ClusterCounts
from plsakit.backends.rows import Rows
from plsakit.backends.scratch import Arena, stack_on_disk
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.inference.checkpoints import Checkpoint
from plsakit.inference.job import Job
from plsakit.inference.loop import Progress, Step
from plsakit.inference.online import FADING, Batch, batches, widened, windows
from plsakit.models.base import Counts, TopicModel
from plsakit.models.settings import Prior, given
from plsakit.storage import PathLike

_FIRST_ITERATIONS = 20  # on the first batch of partial_fit, which later ones will soon outweigh


class Run(NamedTuple):
    """Where one start ended. It holds no equations and no back end, so that their memory is free before `_finish`."""

    merit: float  # of several runs, the highest is kept
    word_counts: np.ndarray  # (words, ≥ topics), expected
    doc_counts: np.ndarray  # (documents, ≥ topics), from `Backend.gather`, so it may be on disk
    history: list[Step]
    converged: bool
    more: Mapping[str, Any] = {}  # what else the model's `_finish` needs


class EMModel(TopicModel):
    """A topic model whose equations see the documents only through `Backend.sweep`, so that they can be anywhere.

    Attributes
    ----------
    n_documents_seen_ : the documents with a token, over the fit and every `partial_fit` since.
    n_tokens_fitted_ : the tokens that `fit` was given; 0 in a model that began with `partial_fit`.
    """

    backend: Any
    topic_word_prior: Prior
    n_documents_seen_: int
    n_tokens_fitted_: float

    @abstractmethod
    def _run(self, job: Job, attempt: int) -> Run:
        """Fit from start number `attempt`, by way of `job.run`."""

    @abstractmethod
    def _learn(self, batch: Batch) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Online EM's E step, and the M step for all but the topics and their shares.

        Returns the expected counts (the batch's words, ≥ topics), and each fitted array with a row for a document.
        """

    @property
    def _width(self) -> int:
        """The columns of the widest table that has a row for each document or word."""
        return self.n_components

    def _n_starts(self, job: Job) -> int:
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
            job = Job(open_backend(self.backend, rows, self.n_features_in_, self._width, threads), seed, progress)
            if checkpoint:
                job.resume(checkpoint, {"model": type(self).__name__} | self._settings())
            job.word_prior = given(self.topic_word_prior)
            best = self._run(job, 0)
            job.word_prior = best.more.get("word_prior")
            for attempt in range(1, self._n_starts(job)):
                best = max(best, self._run(job, attempt), key=lambda run: run.merit)
            self.word_counts_, self.doc_lengths_ = job.census.word_counts, job.lengths
            self.n_documents_seen_, self.n_tokens_fitted_ = job.census.n_documents, job.census.n_tokens
            return best

        self._finish(surviving(train))

    def partial_fit(self, X: Counts, y: object = None) -> Self:
        """Learn from further documents by online EM. Topics keep their numbers, and further columns are new words.

        `doc_topic_` and `doc_lengths_` then describe these documents alone.
        """
        with self._fitting() as threads:
            if hasattr(self, "components_"):
                self._update(self._further(X), threads)
                return self
            first = type(self)(**self.get_params(deep=False))
            if hasattr(self, "max_iter"):
                first.set_params(max_iter=min(self.max_iter, _FIRST_ITERATIONS))
            self.__dict__.update(vars(first.fit(X)) | self.get_params(deep=False), n_tokens_fitted_=0.0)
        return self

    @property
    def _word_prior(self) -> float:
        return float(getattr(self, "topic_word_prior_", self.topic_word_prior))

    def _further(self, X: Counts) -> Rows:
        """The rows of `X`, with the model widened to its columns."""
        if self.n_components != len(self.components_) > 1:
            raise InputError(
                f"the model has {len(self.components_)} topics, and partial_fit cannot change that; use fit"
            )
        shape: tuple[int, ...] = getattr(X, "shape", ())
        names = getattr(self, "feature_names_in_", None)
        if len(shape) == 2 and shape[1] > self.n_features_in_:
            if names is not None and hasattr(X, "columns"):  # the check that follows then covers the old names
                self.feature_names_in_ = np.array([*names, *list(X.columns)[len(names) :]], object)
            sizes = self.topic_shares_ * self.word_counts_.sum()
            self.components_ = widened(self.components_, sizes, shape[1], self._word_prior)
            self.word_counts_ = np.pad(self.word_counts_, (0, shape[1] - self.n_features_in_))
            self.n_features_in_ = shape[1]
        return self._checked(X, reset=False)

    def _update(self, rows: Rows, threads: Threads) -> None:
        if not len(rows.counts):
            return
        disk, arena = self.backend if isinstance(self.backend, Disk) else Disk(), None
        if not disk.holds(16 * rows.n_rows * self._width):
            arena = Arena(disk.folder)
        found: dict[str, list[np.ndarray]] = {}
        for window in windows(rows):
            for name, array in self._absorb(rows.cut(window), threads).items():
                found.setdefault(name, []).append(arena.keep(array) if arena else array)
        for name, parts in found.items():
            setattr(self, name, stack_on_disk(parts, disk.folder) if arena else np.concatenate(parts))

    def _absorb(self, rows: Rows, threads: Threads) -> dict[str, np.ndarray]:
        """Take a step for each batch of `rows`. Returns the arrays that describe them."""
        fading = 1.0 if self.n_tokens_fitted_ else FADING
        found: dict[str, np.ndarray] = {}
        for numbers, part in batches(rows, self.n_features_in_, self.n_documents_seen_):
            batch = Batch(part, self.components_, self.word_counts_, fading, threads)
            self.word_counts_ = batch.seen
            self.n_documents_seen_ += int(np.count_nonzero(batch.lengths))
            expected, arrays = self._learn(batch)
            self.components_, self.topic_shares_ = batch.updated(
                self.components_, self.topic_shares_, expected, self._word_prior
            )
            arrays["doc_topic_"][batch.lengths == 0] = self.topic_shares_
            for name, array in (arrays | {"doc_lengths_": batch.lengths}).items():
                found.setdefault(name, np.empty((rows.n_rows, *array.shape[1:]), array.dtype))[numbers] = array
        return found

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        meta, arrays = super().state()
        return meta | {"seen": [self.n_documents_seen_, self.n_tokens_fitted_]}, arrays

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        model = super().from_state(meta, arrays)
        model.n_documents_seen_, model.n_tokens_fitted_ = max(1, int(meta["seen"][0])), float(meta["seen"][1])
        return model

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"backend": None} if is_client(self.backend) else {})

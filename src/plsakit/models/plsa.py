"""Probabilistic latent semantic analysis (Hofmann, 1999)."""

from typing import Any, NamedTuple

import numpy as np

from plsakit.backends.blocks import Backend
from plsakit.backends.memory import MemoryBackend
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.inference.aspects import Aspects
from plsakit.inference.census import Census, take_census
from plsakit.inference.folding import fold_in
from plsakit.inference.loop import Betas, Loop, Progress, Step
from plsakit.inference.schedules import EarlyStopping, Fixed, Schedule, choose_schedule
from plsakit.inference.scoring import score_documents
from plsakit.inference.starts import given_start, seeded_start
from plsakit.models.base import Counts
from plsakit.models.probabilities import AspectModel


class _Run(NamedTuple):
    merit: float
    word_counts: np.ndarray
    doc_counts: np.ndarray
    betas: Betas
    history: list[Step]
    converged: bool


class PLSA(AspectModel):
    """The aspect model, P(d,w) = P(d) Σ_z P(z|d) P(w|z), fitted by tempered EM.

    Parameters
    ----------
    n_components : the number of topics.
    beta : the exponent in the E step. "auto" finds it from held-out tokens during the fit, and "hofmann" by the paper's
        slower schedule. A number fixes it, 1 being plain EM; a pair fixes the documents' and the words' apart.
    accelerate : extrapolate, and let the words' step see the documents' new mixtures. False gives textbook iterations.
    early_stopping : at a fixed β, stop when the perplexity of held-out tokens stops improving.
    doc_topic_prior, topic_word_prior : pseudo-counts added in the M step.
    max_iter : the most iterations in a run, the search for β included.
    tol : stop when the objective per token gains less than this an iteration. 0 runs all of `max_iter`.
    n_init : runs from different starts, of which the best is kept.
    warm_start : continue from the previous fit's topics.
    random_state : the seed. One seed gives the same bits for any `n_jobs`.
    n_jobs : threads; None is every core that the process may use.
    backend : where the documents are; None is this process's memory.

    Attributes
    ----------
    betas_ : the exponents that the fit ended at, for documents and for words. Folding in uses them too.
    beta_ : their mean.

    The others are those of `TopicModel` and `AspectModel`.
    """

    _values = (*AspectModel._values, "betas_")

    def __init__(
        self,
        n_components: int = 20,
        *,
        beta: str | float | tuple[float, float] = "auto",
        accelerate: bool = True,
        early_stopping: bool = False,
        doc_topic_prior: float = 0.0,
        topic_word_prior: float = 0.0,
        max_iter: int = 500,
        tol: float = 1e-4,
        n_init: int = 1,
        warm_start: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        backend: Any = None,
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.accelerate = accelerate
        self.early_stopping = early_stopping
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.backend = backend

    @property
    def beta_(self) -> float:
        return Betas(*self.betas_).mean

    def free_energy(self, X: Counts, beta: float | None = None) -> float:
        """F = −Σ n(d,w) log Σ_z (P(z) P(d|z) P(w|z))^β for the training counts, by default at the fit's own β."""
        rows, betas = self._of_training_documents(X), Betas(*self.betas_) if beta is None else Betas(beta, beta)
        with Threads(self.n_jobs) as threads:
            given_d = score_documents(rows, self.doc_topic_**betas.documents, self.components_**betas.words, threads)
        lengths, present = rows.margins(self.n_features_in_)[0], self.doc_lengths_ > 0
        return -float(given_d.sum() + betas.documents * (lengths[present] * np.log(self.doc_shares_[present])).sum())

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        return fold_in(rows, self.components_, self.topic_shares_, Betas(*self.betas_), threads, self.doc_topic_prior)

    def _fit(self, rows: Rows, seed: int, threads: Threads, progress: Progress | None) -> None:
        backend = MemoryBackend(rows, self.n_features_in_, self.n_components, threads)
        census, lengths = take_census(backend), backend.gather("lengths")
        start = (
            self._previous(rows, census, lengths, threads) if self.warm_start and hasattr(self, "components_") else None
        )

        best: _Run | None = None
        for attempt in range(1 if start else self.n_init):
            schedule = choose_schedule(self.beta, self.early_stopping, census)
            if best and self.beta == "auto":  # objectives can be compared only at one β
                schedule = Fixed(best.betas)
            run = self._run(backend, census, schedule, start, seed, attempt, progress)
            best = run if best is None or run.merit > best.merit else best
            del run
        del backend
        assert best is not None

        self.word_counts_, self.doc_lengths_ = census.word_counts, lengths
        self.betas_, self.history_, self.converged_ = best.betas, best.history, best.converged
        self._set_topics(best.word_counts, best.doc_counts)

    def _run(
        self,
        backend: Backend,
        census: Census,
        schedule: Schedule,
        start: tuple[np.ndarray, np.ndarray] | None,
        seed: int,
        attempt: int,
        progress: Progress | None,
    ) -> _Run:
        priors = float(self.doc_topic_prior), float(self.topic_word_prior)
        equations = Aspects(backend, census, self.n_components, priors, self.accelerate, seed)
        loop = Loop(equations, self.max_iter, self.tol, self.accelerate, progress)
        if schedule.share:
            loop.hold_out(schedule.share)
        equations.start(
            given_start(backend, *start)
            if start
            else seeded_start(backend, equations.census, self.n_components, seed + attempt),
            schedule.betas,
        )
        schedule.run(loop)
        merit = -schedule.best if isinstance(schedule, EarlyStopping) else loop.history[-1].objective
        return _Run(merit, equations.counts, backend.gather("counts"), schedule.betas, loop.history, loop.converged)

    def _previous(
        self, rows: Rows, census: Census, lengths: np.ndarray, threads: Threads
    ) -> tuple[np.ndarray, np.ndarray]:
        """The last fit's word counts, with its own mixtures if the corpus is the same and folded-in ones if not."""
        if self.components_.shape != (self.n_components, len(census.word_counts)):
            raise InputError(
                f"warm_start needs the previous fit's {len(self.components_)} topics and {self.components_.shape[1]} words, "
                f"not {self.n_components} and {len(census.word_counts)}"
            )
        same = np.array_equal(lengths, self.doc_lengths_) and np.array_equal(census.word_counts, self.word_counts_)
        mixtures = self.doc_topic_ if same else self._fold_in(rows.where(self.word_counts_[rows.indices] > 0), threads)
        return self.components_.T * (self.topic_shares_ * census.n_tokens).astype(np.float32), mixtures

"""Probabilistic latent semantic analysis (Hofmann, 1999)."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np

from plsakit.backends.blocks import map_documents
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.inference.aspects import Aspects
from plsakit.inference.census import Census
from plsakit.inference.folding import fold_in
from plsakit.inference.job import Job
from plsakit.inference.loop import Betas
from plsakit.inference.online import Batch, expect_aspects
from plsakit.inference.schedules import EarlyStopping, Fixed, Schedule, choose_schedule
from plsakit.inference.scoring import score_documents
from plsakit.inference.search import Search, smoothing_for
from plsakit.inference.seeds import SeededAspects, SeedWords, bar_seed_words, topic_names
from plsakit.inference.starts import given_start, seeded_start
from plsakit.models.base import Counts
from plsakit.models.em import EMModel, Run
from plsakit.models.probabilities import AspectModel
from plsakit.models.settings import RULES, whole
from plsakit.storage import require

_MOST_STARTS, _CHEAP_WORK = 4, 1_000_000  # the latter in non-zeros × topics, over all starts


class PLSA(EMModel, AspectModel):
    """The aspect model, P(d,w) = P(d) Σ_z P(z|d) P(w|z), fitted by tempered EM.

    Parameters
    ----------
    n_components : the number of topics.
    beta : the exponent in the E step. "auto" finds it from held-out tokens during the fit, and "hofmann" by the paper's
        slower schedule. A number fixes it, 1 being plain EM; a pair fixes the documents' and the words' apart.
    accelerate : extrapolate, and let the words' step see the documents' new mixtures. False gives textbook iterations.
    early_stopping : at a fixed β, stop when the perplexity of held-out tokens stops improving.
    doc_topic_prior, topic_word_prior : pseudo-counts added in the M step.
    seed_words : named topics and the columns that only they may produce, as {"sport": [4, 17]}.
    max_iter : the most iterations in a run, the search for β included.
    tol : stop when the objective per token gains less than this an iteration. 0 runs all of `max_iter`.
    n_init : runs from different starts, of which the best is kept. "auto" is one, or up to four for a default fit that
        takes milliseconds.
    warm_start : continue from the previous fit's topics.
    random_state : the seed. One seed gives the same bits for any `n_jobs`.
    n_jobs : threads; None is every core that the process may use.
    backend : a `Disk` to stay within its memory, or a Dask client. None is memory, and disk if the fit would not fit.

    Attributes
    ----------
    betas_ : the E step's exponents at the end of the fit, on P(z|d), P(w|z) and P(z). Folding in uses them too.
    beta_ : the mean of the first two.
    topic_names_ : for each topic, its name in `seed_words`, or None.

    The others are those of `TopicModel` and `AspectModel`.
    """

    _values = (*AspectModel._values, "betas_", "topic_names_")
    _rules = RULES | {"n_init": (lambda x: x == "auto" or whole(1)[0](x), '"auto" or a whole number from 1 up')}

    betas_: Betas
    topic_names_: list[str | None]
    _searched: tuple[Any, float] = None, 0.0  # the setting that gave `betas_`, and the tokens that it had

    def __init__(
        self,
        n_components: int = 20,
        *,
        beta: str | float | tuple[float, float] = "auto",
        accelerate: bool = True,
        early_stopping: bool = False,
        doc_topic_prior: float = 0.0,
        topic_word_prior: float = 0.0,
        seed_words: SeedWords | None = None,
        max_iter: int = 500,
        tol: float = 5e-5,
        n_init: int | str = "auto",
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
        self.seed_words = seed_words
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.backend = backend

    @property
    def beta_(self) -> float:
        return self.betas_.mean

    def free_energy(self, X: Counts, beta: float | None = None) -> float:
        """F = −Σ n(d,w) log Σ_z (P(z) P(d|z) P(w|z))^β for the training counts, by default at the fit's own β."""
        rows, betas = self._of_training_documents(X), self.betas_ if beta is None else Betas(beta, beta)
        mixtures = self.doc_topic_**betas.documents * (self.topic_shares_**betas.sizes).astype(np.float32)
        with Threads(self.n_jobs) as threads:
            given_d = score_documents(rows, mixtures, self.components_**betas.words, threads)
        lengths, present = rows.margins(self.n_features_in_)[0], self.doc_lengths_ > 0
        return -float(given_d.sum() + betas.documents * (lengths[present] * np.log(self.doc_shares_[present])).sum())

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        model = super().from_state(meta, arrays)
        model.betas_ = Betas(*map(float, model.betas_))
        require(len(model.topic_names_) == len(model.components_), "its topics' names are misshapen")
        require(isinstance(model.seed_words, Mapping | None), "its seed words are misshapen")
        return model

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        return fold_in(rows, self.components_, self.topic_shares_, self.betas_, threads, self.doc_topic_prior)

    def _learn(self, batch: Batch) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        n_tokens = batch.n_before + batch.n_added
        if self.beta == "auto" and n_tokens > 2 * self.n_tokens_fitted_:  # it has outgrown the β that a fit found
            self.betas_ = Search(Census(batch.seen, n_tokens, self.n_documents_seen_, 1)).betas
        if self.seed_words:
            bar_seed_words(batch, self.seed_words, self.topic_names_)
        mixtures, expected = expect_aspects(batch, self.topic_shares_, self.betas_, self.doc_topic_prior)
        return expected, {"doc_topic_": mixtures}

    @property
    def _is_warm(self) -> bool:
        return self.warm_start and hasattr(self, "components_")

    def _n_starts(self, job: Job) -> int:
        if self._is_warm:
            return 1
        if not isinstance(self.n_init, str):
            return self.n_init
        affordable = _CHEAP_WORK // (job.census.n_entries * self.n_components)
        return max(1, min(_MOST_STARTS, affordable)) if self.beta == "auto" else 1

    def _run(self, job: Job, attempt: int) -> Run:
        if self._is_warm:
            return self._run_warm(job)
        return self._iterate(job, choose_schedule(self.beta, self.early_stopping, job.census), attempt)

    def _run_warm(self, job: Job) -> Run:
        """Tokens that the last fit has seen cannot judge β. So a β that was searched for is kept, or found afresh."""
        previous, schedule = self._previous(job), choose_schedule(self.beta, self.early_stopping, job.census)
        if not isinstance(self.beta, str):
            return self._iterate(job, schedule, 0, previous)
        betas, (beta, n_tokens) = self.betas_, self._searched
        if beta != self.beta or not 0.5 * n_tokens <= job.census.n_tokens <= 2 * n_tokens:
            betas, n_tokens = self._iterate(job, schedule, 0).more["betas"], job.census.n_tokens
        run = self._iterate(job, Fixed(betas) if self.beta == "auto" else EarlyStopping(betas), 0, previous)
        return run._replace(more={**run.more, "searched": (self.beta, n_tokens)})

    def _iterate(
        self, job: Job, schedule: Schedule, attempt: int, previous: tuple[np.ndarray, np.ndarray] | None = None
    ) -> Run:
        backend, priors = job.backend, (float(self.doc_topic_prior), float(self.topic_word_prior))
        names = topic_names(self.seed_words, self.n_components, self.topic_names_ if self._is_warm else ())
        smoothing = smoothing_for(job.census) if self.beta == "auto" else 0.0
        settings = backend, job.census, self.n_components, priors, self.accelerate, job.seed, smoothing
        equations = SeededAspects(self.seed_words, names, *settings) if self.seed_words else Aspects(*settings)

        def start() -> None:
            if previous:
                counts = given_start(backend, *previous)
            else:
                counts = seeded_start(backend, equations.census, self.n_components, job.seed + attempt)
                counts = equations.lean(counts) if isinstance(equations, SeededAspects) else counts
            equations.start(counts, schedule.betas)

        loop = job.run(equations, schedule, start, self.max_iter, self.tol, self.accelerate)
        merit = schedule.merit(loop)
        more = {"betas": schedule.betas, "names": names, "searched": (self.beta, job.census.n_tokens)}
        return Run(merit, equations.counts, backend.gather("counts"), loop.history, loop.converged, more)

    def _finish(self, run: Run) -> np.ndarray:
        order = super()._finish(run)
        self.betas_, self.topic_names_ = run.more["betas"], [run.more["names"][z] for z in order]
        self._searched = run.more["searched"]
        return order

    def _previous(self, job: Job) -> tuple[np.ndarray, np.ndarray]:
        """The last fit's word counts, with its own mixtures if the corpus is the same and folded-in ones if not."""
        if self.components_.shape != (self.n_components, job.backend.n_words):
            raise InputError(
                f"warm_start needs the previous fit's {len(self.components_)} topics and "
                f"{self.components_.shape[1]} words, not {self.n_components} and {job.backend.n_words}"
            )
        word_counts = self.components_.T * (self.topic_shares_ * job.census.n_tokens).astype(np.float32)
        if np.array_equal(job.lengths, self.doc_lengths_) and np.array_equal(job.census.word_counts, self.word_counts_):
            return word_counts, self.doc_topic_
        model = self.components_, self.topic_shares_, self.betas_
        return word_counts, map_documents(
            job.backend, partial(_fold_known, self.word_counts_ > 0, model, self.doc_topic_prior)
        )


def aspects_start(job: Job, n_topics: int, init: str, attempt: int) -> Run:
    """Where the other models begin: a tempered fit, or for "random" one plain step from PLSA's own start.

    From random starts they end in far worse optima. It fills the blocks' table "counts".
    """
    model = PLSA(n_topics) if init == "tempered" else PLSA(n_topics, beta=1.0, accelerate=False, max_iter=1)
    return model._run(job, attempt)


def _fold_known(
    known: np.ndarray, model: tuple[np.ndarray, np.ndarray, Betas], prior: float, rows: Rows, threads: Threads
) -> np.ndarray:
    return fold_in(rows.where(known[rows.indices]), *model, threads, prior)

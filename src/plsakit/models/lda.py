"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003)."""

import math
from typing import Any, Self

import numpy as np
from scipy.special import digamma

from plsakit.backends.budget import Disk
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.folding import fold_in
from plsakit.inference.gibbs import check_tokens
from plsakit.inference.job import Job
from plsakit.inference.loop import Betas
from plsakit.inference.online import Batch, expect_aspects
from plsakit.inference.priors import LEAST, newton_prior
from plsakit.inference.schedules import Fixed
from plsakit.inference.variational import Variational, fold_in_dirichlets
from plsakit.kernels import tables
from plsakit.models.em import EMModel, Run
from plsakit.models.plsa import aspects_start
from plsakit.models.probabilities import AspectModel
from plsakit.models.settings import NOT_NEGATIVE, RULES, Prior, given, learnt_or, optional
from plsakit.models.starts import started_sampler
from plsakit.storage import require

_TOLERANCES = {"tempered": 2e-2, "random": 1e-4}


class LDA(EMModel, AspectModel):
    """The aspect model with each document's mixture drawn from Dirichlet(α).

    Parameters
    ----------
    n_components : the number of topics.
    method : "variational" EM, or collapsed "gibbs" sampling, which needs whole counts that fit in memory.
    doc_topic_prior : α, the same for each topic. "auto" learns one for each.
    topic_word_prior : η, the pseudo-count of each word in each topic. "auto" learns it.
    init : "tempered" starts from a default `PLSA` fit, "random" without one.
    max_iter : the most iterations after the start. The sampler makes this many sweeps, and averages the later half.
    tol : variational EM stops when its bound per token gains less than this an iteration. 0 runs all of `max_iter`.
        None stops early after a tempered start, since the bound's last gains overfit, and converges after a random one.
    accelerate : extrapolate variational EM.
    n_init, random_state, n_jobs, backend : as in `PLSA`.

    Attributes
    ----------
    doc_topic_prior_ : (topics,), α.
    topic_word_prior_ : η.

    The others are those of `TopicModel` and `AspectModel`.
    """

    _arrays = AspectModel._arrays | {"doc_topic_prior_": "K"}
    _values = (*AspectModel._values, "topic_word_prior_")
    _rules = RULES | {
        "doc_topic_prior": learnt_or(LEAST),
        "topic_word_prior": learnt_or(1e-8),
        "tol": optional(NOT_NEGATIVE),
    }

    def __init__(
        self,
        n_components: int = 20,
        *,
        method: str = "variational",
        doc_topic_prior: Prior = "auto",
        topic_word_prior: Prior = "auto",
        init: str = "tempered",
        max_iter: int = 200,
        tol: float | None = None,
        accelerate: bool = True,
        n_init: int = 1,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        backend: Any = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.accelerate = accelerate
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.backend = backend

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        model = super().from_state(meta, arrays)
        require(model.doc_topic_prior_.min() > 0, "its prior is not positive")
        return model

    def _run(self, job: Job, attempt: int) -> Run:
        if self.method == "gibbs":
            return self._run_sampler(job, attempt)
        start = aspects_start(job, self.n_components, self.init, attempt).word_counts
        equations = Variational(job.backend, job.census, self.n_components, given(self.doc_topic_prior), job.word_prior)
        tol = _TOLERANCES[self.init] if self.tol is None else self.tol
        loop = job.run(equations, Fixed(Betas()), lambda: equations.start(start), self.max_iter, tol, self.accelerate)
        more = {"doc_prior": equations.doc_prior, "word_prior": equations.word_prior}
        gammas = job.backend.gather("counts")
        return Run(loop.history[-1].objective, equations.counts, gammas, loop.history, loop.converged, more)

    def _run_sampler(self, job: Job, attempt: int) -> Run:
        job.refuse_checkpoint("the Gibbs sampler")
        backend, priors = job.backend, (self.doc_topic_prior, self.topic_word_prior)
        is_limited = isinstance(self.backend, Disk) and self.backend.memory is not None
        check_tokens(backend.rows(), backend.n_words, self.n_components, self.backend.limit if is_limited else math.inf)
        sampler = started_sampler(
            backend.rows(), backend.n_words, self.n_components, priors, self.init, job.seed + attempt, backend.threads
        )
        history = sampler.run(self.max_iter, (priors[0] == "auto", priors[1] == "auto"), job.progress)
        more = {"doc_prior": sampler.doc_prior, "word_prior": sampler.word_prior}
        return Run(history[-1].objective, *sampler.estimate(), history, True, more)

    def _finish(self, run: Run) -> np.ndarray:
        order = super()._finish(run)
        self.doc_topic_prior_, self.topic_word_prior_ = run.more["doc_prior"][order], float(run.more["word_prior"])
        return order

    def _learn(self, batch: Batch) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        prior = self.doc_topic_prior_
        if self.method == "gibbs":
            mixtures, expected = expect_aspects(batch, self.topic_shares_, Betas(), prior)
            return expected, {"doc_topic_": mixtures}
        mixtures = fold_in_dirichlets(batch.rows, batch.topics, prior, batch.threads)
        totals = batch.lengths[:, None] + prior.sum()
        logs = digamma(mixtures * totals) - digamma(totals)
        if self.doc_topic_prior == "auto" and batch.n_added:
            self.doc_topic_prior_ = newton_prior(
                prior, batch.blend(digamma(prior) - digamma(prior.sum()), batch.mean(logs))
            )
        factor = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -40))  # clear of float32's denormals
        return batch.expected_words(factor, tables.as_table(batch.topics.T)), {"doc_topic_": mixtures}

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        if self.method == "gibbs":  # the sampler's conditional, with expected counts in place of drawn ones
            return fold_in(rows, self.components_, self.topic_shares_, Betas(), threads, self.doc_topic_prior_)
        mixtures = fold_in_dirichlets(rows, self.components_, self.doc_topic_prior_, threads)
        mixtures[np.diff(rows.indptr) == 0] = self.topic_shares_
        return mixtures

    def _draw_mixtures(self, rows: slice | np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.doc_topic_ if isinstance(rows, slice) else rng.dirichlet(self.doc_topic_prior_, len(rows))

"""The Bayesian topic mixture model (Wu, Hsu and Chien, 2007)."""

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.folding import fold_in
from plsakit.inference.gibbs import NO_PRIOR, check_tokens
from plsakit.inference.loop import Betas, Progress
from plsakit.models.probabilities import AspectModel
from plsakit.models.settings import RULES, Prior, learnt_or
from plsakit.models.starts import started_sampler


class BTMM(AspectModel):
    """PLSA with each topic drawn from Dirichlet(η) and integrated out, and no prior on the mixtures.

    It is fitted by collapsed Gibbs sampling, P(z_i = z | rest) ∝ (n_zw + η) / (n_z + Vη) · n_dz. A topic that leaves a
    document can never return, so the result depends on the start, and a long chain ends with few topics in each.

    Parameters
    ----------
    n_components : the number of topics.
    topic_word_prior : η. "auto" learns it.
    init : "tempered" draws the tokens' first topics from a default `PLSA` fit. "random" is the paper's start.
    max_iter : the sweeps, of which the later half are averaged.
    random_state, n_jobs : as in `PLSA`.

    Attributes
    ----------
    topic_word_prior_ : η.

    The others are those of `TopicModel` and `AspectModel`.
    """

    _values = (*AspectModel._values, "topic_word_prior_")
    _rules = RULES | {"topic_word_prior": learnt_or(1e-8)}

    def __init__(
        self,
        n_components: int = 20,
        *,
        topic_word_prior: Prior = "auto",
        init: str = "tempered",
        max_iter: int = 30,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.topic_word_prior = topic_word_prior
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, rows: Rows, seed: int, threads: Threads, progress: Progress | None) -> None:
        check_tokens(rows, self.n_features_in_, self.n_components)
        priors = NO_PRIOR, self.topic_word_prior
        sampler = started_sampler(rows, self.n_features_in_, self.n_components, priors, self.init, seed, threads)
        self.history_ = sampler.run(self.max_iter, (False, self.topic_word_prior == "auto"), progress)
        self.doc_lengths_, self.word_counts_ = rows.margins(self.n_features_in_)
        self.topic_word_prior_, self.converged_ = float(sampler.word_prior), True
        self._set_topics(*sampler.estimate())

    def _fold_in(self, rows: Rows, threads: Threads) -> np.ndarray:
        return fold_in(rows, self.components_, self.topic_shares_, Betas(), threads)

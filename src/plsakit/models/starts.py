"""Where the Gibbs samplers begin. From random starts they end in far worse optima than from a tempered fit."""

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.inference.gibbs import Sampler
from plsakit.inference.priors import FIRST_DOC_PRIOR, FIRST_WORD_PRIOR
from plsakit.models.plsa import PLSA
from plsakit.models.settings import Prior, given


def started_sampler(
    rows: Rows, n_words: int, n_topics: int, priors: tuple[Prior, Prior], init: str, seed: int, threads: Threads
) -> Sampler:
    """A chain on checked tokens, whose topics are drawn from a tempered fit's posterior, or for "random" evenly."""
    factors = None
    if init == "tempered":
        model = PLSA(n_topics, random_state=seed, n_jobs=threads.count).fit(rows.matrix(n_words))
        factors = model.doc_topic_, model.components_.T
    doc_prior, word_prior = np.full(n_topics, given(priors[0]) or FIRST_DOC_PRIOR), given(priors[1]) or FIRST_WORD_PRIOR
    sampler = Sampler(rows, n_words, doc_prior, word_prior, seed, threads)
    sampler.start(factors)
    return sampler

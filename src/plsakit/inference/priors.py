"""Learning Dirichlet priors, by the methods of Minka's "Estimating a Dirichlet distribution"."""

import numpy as np
from scipy.special import digamma, gammaln, polygamma

from plsakit.backends.rows import split_table
from plsakit.backends.threads import Threads
from plsakit.kernels import tables
from plsakit.kernels.dirichlet import digamma_rises

# Without bounds, a prior runs off to 0 on one-word documents and to infinity on documents that are all alike.
LEAST, MOST = 1e-4, 1e4
FIRST_DOC_PRIOR, FIRST_WORD_PRIOR = 0.1, 0.01  # where learning begins
_NEWTON_STEPS, _NEWTON_TOLERANCE, _FIXED_POINT_STEPS = 50, 1e-6, 30


def dirichlet_score(prior: np.ndarray, mean_logs: np.ndarray) -> float:
    """The part of the mean log Dirichlet density that depends on α: log Γ(Σα) − Σ log Γ(α) + Σ α E[log θ]."""
    return float(gammaln(prior.sum()) - gammaln(prior).sum() + prior @ mean_logs)


def newton_prior(prior: np.ndarray, mean_logs: np.ndarray) -> np.ndarray:
    """The α that maximises `dirichlet_score`, by Newton-Raphson from `prior`.

    The Hessian is a diagonal plus a constant, so a step takes linear time. It is halved until it gains.
    """
    for _ in range(_NEWTON_STEPS if len(prior) > 1 else 0):
        gradient = digamma(prior.sum()) - digamma(prior) + mean_logs
        free = ~((prior <= LEAST) & (gradient < 0) | (prior >= MOST) & (gradient > 0))
        inverse = free / polygamma(1, prior)
        step = inverse * (gradient + gradient @ inverse / (1 / polygamma(1, prior.sum()) - inverse.sum()))
        before = dirichlet_score(prior, mean_logs)
        while (np.abs(step) > _NEWTON_TOLERANCE * prior).any():
            moved = np.clip(prior + step, np.maximum(prior / 4, LEAST), MOST)
            if dirichlet_score(moved, mean_logs) > before:
                break
            step /= 2
        else:
            break
        prior = moved
    return prior


def rises(counts: np.ndarray, prior: np.ndarray, threads: Threads) -> np.ndarray:
    """Σ_i ψ(counts[i, z] + prior[z]) − ψ(prior[z]) for each topic z."""
    row = tables.as_row(prior, len(prior))

    def task(run: slice) -> np.ndarray:
        digamma_rises(counts[run], row, sums := np.zeros(len(row)))
        return sums

    return np.sum(threads.map(task, split_table(counts)), axis=0)[: len(prior)]


def next_document_prior(prior: np.ndarray, counts: np.ndarray, lengths: np.ndarray, threads: Threads) -> np.ndarray:
    """A fixed-point step toward the α under which the table of counts (documents, topics) is likeliest."""
    whole = (digamma(lengths + prior.sum()) - digamma(prior.sum())).sum()
    return np.clip(prior * rises(counts, prior, threads) / whole, LEAST, MOST)


def next_word_prior(prior: float, counts: np.ndarray, totals: np.ndarray, n_words: int, threads: Threads) -> float:
    """The same for one η and the table (words, topics), of which `n_words` rows are in use."""
    whole = n_words * (digamma(totals + n_words * prior) - digamma(n_words * prior)).sum()
    return float(np.clip(prior * rises(counts, np.full(len(totals), prior), threads).sum() / whole, LEAST, MOST))


def fitted_word_prior(counts: np.ndarray, n_topics: int, threads: Threads) -> float:
    """The η under which a table of counts (words, topics) is likeliest, to within a few percent."""
    prior, totals = FIRST_WORD_PRIOR, counts.sum(axis=0, dtype=np.float64)[:n_topics]
    for _ in range(_FIXED_POINT_STEPS):
        before, prior = prior, next_word_prior(prior, counts, totals, len(counts), threads)
        if abs(prior - before) < 0.01 * before:
            break
    return prior

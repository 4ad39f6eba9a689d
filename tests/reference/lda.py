"""LDA and BTMM in dense float64: n is (documents, words), γ is (documents, topics) and φ is (topics, words)."""

import itertools

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, gammaln, softmax


def expected_logs(gamma):
    return digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))


def expected_counts(n, gamma, phi):
    """n(d,w) q(z|d,w), (documents, topics, words)."""
    q = np.exp(digamma(gamma))[:, :, None] * phi
    return n[:, None] * q / q.sum(axis=1, keepdims=True)


def best_alpha(gamma):
    logs = expected_logs(gamma).mean(axis=0)

    def loss(log_alpha):
        alpha = np.exp(log_alpha)
        gradient = alpha * (digamma(alpha) - digamma(alpha.sum()) - logs)
        return gammaln(alpha).sum() - gammaln(alpha.sum()) - alpha @ logs, gradient

    return np.exp(minimize(loss, np.zeros(len(logs)), jac=True, tol=1e-12).x)


def step(n, gamma, phi, alpha, eta):
    """The next γ, and then the next φ."""
    gamma = alpha + expected_counts(n, gamma, phi).sum(axis=2)
    counts = eta + expected_counts(n, gamma, phi).sum(axis=0)
    return gamma, counts / counts.sum(axis=1, keepdims=True)


def bound(n, gamma, phi, alpha, eta):
    """The lower bound on the log-likelihood at the best q, plus the pseudo-counts' part."""
    logs = expected_logs(gamma)
    prior = gammaln(alpha.sum()) - gammaln(alpha).sum() + logs @ (alpha - 1)
    own = gammaln(gamma.sum(axis=1)) - gammaln(gamma).sum(axis=1) + (logs * (gamma - 1)).sum(axis=1)
    return (n * np.log(np.exp(logs) @ phi)).sum() + (prior - own).sum() + eta * np.log(phi).sum()


def fold_in(n, phi, alpha):
    gamma = np.ones((len(n), len(phi)))
    for _ in range(500):
        gamma = alpha + expected_counts(n, gamma, phi).sum(axis=2)
    return gamma / gamma.sum(axis=1, keepdims=True)


def count(rows, topics, n_topics, n_rows):
    counts = np.zeros((n_rows, n_topics))
    np.add.at(counts, (rows, topics), 1)
    return counts


def log_evidence(counts, prior):
    """log P(the draws behind each row of counts), with the row's distribution drawn from Dirichlet(prior)."""
    whole = gammaln(prior.sum()) - gammaln(prior.sum() + counts.sum(axis=1))
    return whole.sum() + (gammaln(counts + prior) - gammaln(prior)).sum()


def posterior(documents, words, alpha, eta):
    """P(all tokens' topics | words) for every assignment, in the order of `itertools.product`."""
    n_topics, n_words = len(alpha), words.max() + 1
    logs = [
        log_evidence(count(documents, topics, n_topics, documents.max() + 1), alpha)
        + log_evidence(count(words, topics, n_topics, n_words).T, np.full(n_words, eta))
        for topics in map(list, itertools.product(range(n_topics), repeat=len(words)))
    ]
    return softmax(logs)


def btmm_conditional(documents, words, topics, token, n_topics, eta):
    """P(z_i = z | rest) ∝ (n_zw + η) / (n_z + Vη) · n_dz. In a one-token document the last factor is left out."""
    rest, n_words = np.arange(len(words)) != token, words.max() + 1
    by_word = count(words[rest], topics[rest], n_topics, n_words)
    in_document = count(documents[rest], topics[rest], n_topics, documents.max() + 1)[documents[token]]
    weights = (by_word[words[token]] + eta) / (by_word.sum(axis=0) + n_words * eta)
    weights = weights * in_document if in_document.any() else weights
    return weights / weights.sum()

"""The mixture of unigrams and TTMM in dense float64: n is (documents, words), φ (topics, words), τ (themes, topics)."""

import numpy as np
from scipy.special import logsumexp, softmax


def normalised(table):
    return table / table.sum(axis=-1, keepdims=True)


def posteriors(n, pi, class_words):
    return softmax(np.log(pi) + n @ np.log(class_words).T, axis=1)


def log_likelihood(n, pi, class_words):
    return logsumexp(np.log(pi) + n @ np.log(class_words).T, axis=1).sum()


def mixture_step(n, pi, phi, eta):
    r = posteriors(n, pi, phi)
    return r.mean(axis=0), normalised(r.T @ n + eta)


def ttmm_step(n, pi, tau, phi, eta):
    r = posteriors(n, pi, tau @ phi)
    q = tau[:, :, None] * phi / (tau @ phi)[:, None]
    expected = (r.T @ n)[:, None] * q
    return r.mean(axis=0), normalised(expected.sum(axis=2)), normalised(expected.sum(axis=0) + eta)

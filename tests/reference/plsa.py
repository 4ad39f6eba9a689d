"""PLSA's equations in dense float64. theta is (documents, topics) and phi is (topics, words)."""

import numpy as np


def normalised(table):
    return table / table.sum(axis=-1, keepdims=True)


def posterior(theta, phi, betas=(1, 1), weights=1):
    """q(z|d,w), shape (documents, words, topics)."""
    return normalised(theta[:, None, :] ** betas[0] * phi.T[None] ** betas[1] * weights)


def step(n, theta, phi, betas=(1, 1), priors=(0, 0)):
    """One textbook iteration."""
    expected = n[:, :, None] * posterior(theta, phi, betas)
    return normalised(expected.sum(axis=1) + priors[0]), normalised(expected.sum(axis=0).T + priors[1])


def fold_in(n, phi, betas, weights=1, prior=0):
    theta = np.full((len(n), len(phi)), 1 / len(phi))
    for _ in range(2000):
        theta = normalised((n[:, :, None] * posterior(theta, phi, betas, weights)).sum(axis=1) + prior)
    return theta


def log_likelihood(n, theta, phi):
    return (n * np.log(theta @ phi)).sum()


def free_energy(n, theta, phi, beta):
    joint = (n.sum(axis=1) / n.sum())[:, None] * theta
    return -(n * np.log(joint**beta @ phi**beta)).sum()


def planted(n_documents=600, n_words=200, n_topics=5, length=60, seed=0):
    """Counts drawn from the aspect model, with its theta and phi."""
    rng = np.random.default_rng(seed)
    theta, phi = rng.dirichlet(np.full(n_topics, 0.2), n_documents), rng.dirichlet(np.full(n_words, 0.1), n_topics)
    return rng.multinomial(length, theta @ phi), theta, phi

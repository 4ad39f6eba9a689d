"""Each ranker's equation for one query, in dense float64. `counts` is (documents, words); `query` lists columns."""

import itertools

import numpy as np


def unit(rows):
    rows = np.asarray(rows, float)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-300)


def idf(counts):
    n, holders = np.count_nonzero(counts.sum(axis=1)), (counts > 0).sum(axis=0)
    return np.log(1 + (n - holders + 0.5) / (holders + 0.5))


def norms(counts):
    lengths = counts.sum(axis=1)
    return 0.25 + 0.75 * lengths / lengths[lengths > 0].mean()


def bm25(counts, query):
    return (idf(counts) * counts / (counts + 1.2 * norms(counts)[:, None]))[:, query].sum(axis=1)


def cosine(counts, query):
    return unit(counts) @ unit(np.bincount(query, minlength=counts.shape[1]))


def likelihood(counts, query, weight, topical):
    """`topical` is the topics' P(w|d) for the first words."""
    unigram = counts.sum(axis=0) / counts.sum()
    own = (counts + 300 * unigram) / (counts.sum(axis=1, keepdims=True) + 300)
    expected = np.hstack([topical, np.tile(unigram[topical.shape[1] :], (len(counts), 1))])
    return np.exp(np.log((weight * own + (1 - weight) * expected) / unigram)[:, query].mean(axis=1))


def hybrid(counts, tokens, query, models, settings):
    """With every document a candidate. `models` holds P(z|d), P(w|z) as (words, topics), and P(z) of each."""
    n_modelled = len(models[0][1])
    posteriors = [(words * shares / (words @ shares)[:, None], shares) for _, words, shares in models]
    specificity = 0.05 + np.mean([(p * np.log(p / shares)).sum(axis=1) for p, shares in posteriors], axis=0)
    importance, norm = idf(counts), norms(counts)
    importance[:n_modelled] *= np.sqrt(specificity / specificity.mean())

    t = np.zeros(counts.shape)
    for d, text in enumerate(tokens):
        np.add.at(t[d], text, (1 + settings.opening * np.exp(-np.arange(len(text)) / 10)) / norm[d])
    expected = np.mean([documents @ words.T for documents, words, _ in models], axis=0)
    t[:, :n_modelled] += settings.smoothing * counts.sum(axis=1).mean() * expected
    matched = (importance * t / (t + 1.2))[:, query].sum(axis=1)
    for pair in itertools.pairwise(query):
        n = np.array([sum(sorted(other) == sorted(pair) for other in itertools.pairwise(text)) for text in tokens])
        matched += settings.pairs * idf(counts)[list(pair)].min() * n / (n + 1.2 * norm)
    matched /= matched.max()

    roots = np.sqrt(np.hstack([documents for documents, _, _ in models]))
    profiles = unit(roots - roots.mean(axis=0))
    likeness = np.maximum(profiles @ (matched**settings.sharpness @ profiles), 0)
    return settings.term_weight * matched + (1 - settings.term_weight) * likeness / likeness.max()

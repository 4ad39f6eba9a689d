"""Each ranker's equation for one query, in dense float64. `counts` is (documents, words); `query` lists columns."""

from collections import Counter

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


def grams(terms):
    text = f" {' '.join(terms)} "
    return Counter(text[at : at + 4] for at in range(len(text) - 3))


def hybrid(counts, texts, terms, asked, models, settings):
    """With every document a candidate. `texts` and `asked` list terms, and `terms` names the columns.

    `models` holds P(z|d), P(w|z) as (words, topics), and P(z) of each.
    """
    query = [terms.index(term) for term in asked if term in terms]
    n_modelled = len(models[0][1])
    posteriors = [(words * shares / (words @ shares)[:, None], shares) for _, words, shares in models]
    specificity = 0.05 + np.mean([(p * np.log(p / shares)).sum(axis=1) for p, shares in posteriors], axis=0)
    importance, norm = idf(counts), norms(counts)
    importance[:n_modelled] *= (specificity / specificity.mean()) ** 0.7

    t = np.zeros(counts.shape)
    for d, text in enumerate(texts):
        columns = [terms.index(term) for term in text]
        np.add.at(t[d], columns, (1 + settings.opening * np.exp(-np.arange(len(text)) / 10)) / norm[d])
    expected = np.mean([documents @ words.T for documents, words, _ in models], axis=0)
    t[:, :n_modelled] += settings.smoothing * counts.sum(axis=1).mean() * expected
    cosines = unit(counts.T > 0) @ unit(counts.T > 0).T * (1 - np.eye(len(terms)))
    for word in sorted(dict.fromkeys(query), key=lambda word: -query.count(word) * importance[word])[:8]:
        t[:, word] += settings.association * (cosines[word] * (counts > 0)).max(axis=1)
    matched = (importance * t / (t + 1.2))[:, query].sum(axis=1)
    matched /= matched.max()

    best = np.argsort(-matched)[: settings.n_spelt]
    n = np.array([[grams(texts[d])[gram] for gram in grams(asked)] for d in best])
    spelt = n / (n + 1.2 * norm[best, None]) @ np.log((len(best) + 1) / ((n > 0).sum(axis=0) + 0.5))
    matched[best] += settings.spelling * (spelt - spelt.min()) / spelt.max()
    matched /= matched.max()

    roots = np.sqrt(np.hstack([documents for documents, _, _ in models]))
    blend = settings.term_weight * matched
    for profiles in unit(roots - roots.mean(axis=0)), unit(np.log1p(counts) * idf(counts)):
        likeness = np.maximum(profiles @ (matched**settings.sharpness @ profiles), 0)
        blend += (1 - settings.term_weight) / 2 * likeness / likeness.max()
    return blend

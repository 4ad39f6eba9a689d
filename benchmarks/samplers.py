"""The Gibbs samplers that we are compared with, on two threads and otherwise at their defaults.

Each returns the seconds spent fitting, without loading the documents, and its (topics, words) matrix.
"""

import time
import warnings

import numpy as np

THREADS = 2


def token_lists(counts):
    """Each row of counts as a list of tokens, a token being its column's number."""
    names = np.array([str(word) for word in range(counts.shape[1])], dtype=object)
    rows = (slice(start, stop) for start, stop in zip(counts.indptr, counts.indptr[1:], strict=False))
    return [names[np.repeat(counts.indices[row], counts.data[row].astype(int))].tolist() for row in rows]


def in_column_order(topic_word, vocabulary):
    return np.asarray(topic_word)[:, np.argsort([int(word) for word in vocabulary])]


def tomotopy(counts, n_topics, sweeps=1000, seed=1):
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, seed=seed)
    for tokens in token_lists(counts):
        model.add_doc(tokens)
    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        model.train(sweeps, workers=THREADS)
    seconds = time.perf_counter() - started
    return seconds, in_column_order([model.get_topic_word_dist(z) for z in range(n_topics)], model.used_vocabs)


def topica(counts, n_topics, sweeps=1000, seed=1):
    import topica

    corpus = topica.Corpus.from_documents(token_lists(counts))
    model = topica.LDA(n_topics, seed=seed, num_threads=THREADS)
    started = time.perf_counter()
    model.fit(corpus, iters=sweeps, progress=False, keep_theta_draws=False)
    return time.perf_counter() - started, in_column_order(model.topic_word, model.vocabulary)

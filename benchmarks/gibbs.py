"""One Gibbs sweep of LDA on 20 Newsgroups, beside tomotopy and topica.

Every chain starts at random with α = 0.1 and η = 0.01 held fixed. Sweeps are timed after a burn-in, which sparse
samplers gain from. Quality is that of the last sample, so it says how far each chain has come in the same number of
sweeps: the log P(words, topics) that a chain climbs, and perplexity on unseen documents and on the training tokens.
Numbers of topics may be given as arguments.
"""

import sys
import time
import warnings

import numpy as np
from scipy.special import gammaln

from benchmarks.corpora import yardstick
from benchmarks.samplers import THREADS, in_column_order, token_lists
from plsakit.backends.checking import checked_rows
from plsakit.backends.threads import Threads
from plsakit.inference.gibbs import Sampler
from plsakit.inference.loop import Betas
from plsakit.inference.scoring import score_documents

ALPHA, ETA, BURN_IN, TIMED = 0.1, 0.01, 60, 20


def ours(counts, n_topics):
    with Threads(THREADS) as threads:
        sampler = Sampler(checked_rows(counts), counts.shape[1], np.full(n_topics, ALPHA), ETA, 1, threads)
        sampler.start()
        for sweep in range(BURN_IN + TIMED):
            if sweep == BURN_IN:
                started = time.perf_counter()
            sampler.iterate(Betas(), 0.0)
        seconds = time.perf_counter() - started
        sampler.iterate(Betas(), 0.0)  # topica takes its sample a sweep after those that it is asked for
        sampler.record()
    word_counts, doc_counts = sampler.estimate()
    return seconds, doc_counts, word_counts.T


def tomotopy(counts, n_topics):
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=ALPHA, eta=ETA, seed=1)
    model.optim_interval = 0
    for tokens in token_lists(counts):
        model.add_doc(tokens)
    with warnings.catch_warnings(action="ignore"):
        model.train(BURN_IN, workers=THREADS)
        started = time.perf_counter()
        model.train(TIMED, workers=THREADS)
        seconds = time.perf_counter() - started
        model.train(1, workers=THREADS)
    topics = in_column_order([model.get_topic_word_dist(z) for z in range(n_topics)], model.used_vocabs)
    return seconds, np.array([document.get_topic_dist() for document in model.docs]), topics


def topica(counts, n_topics):
    import topica

    model = topica.LDA(n_topics, alpha_sum=ALPHA * n_topics, beta=ETA, optimize_interval=0, num_threads=THREADS)
    times = {}
    model.fit(
        topica.Corpus.from_documents(token_lists(counts)),
        iters=BURN_IN + TIMED,
        num_samples=1,
        sample_interval=1,
        keep_theta_draws=False,
        check_every=0,
        progress=lambda sweep, *_: times.setdefault(sweep, time.perf_counter()),
        progress_interval=TIMED,
    )
    return (
        times[BURN_IN + TIMED] - times[BURN_IN],
        model.doc_topic,
        in_column_order(model.topic_word, model.vocabulary),
    )


def log_evidence(counts, prior):
    """log P of the sequences that the rows count, each under a symmetric Dirichlet prior."""
    whole = prior * counts.shape[1]
    return (gammaln(counts + prior) - gammaln(prior)).sum() - (
        gammaln(counts.sum(axis=1) + whole) - gammaln(whole)
    ).sum()


def quality(test, mixtures, topics):
    counts, n_tokens = test.train, test.train.sum(dtype=float)
    mixtures, topics = (table / table.sum(axis=1, keepdims=True, dtype=float) for table in (mixtures, topics))
    by_document = np.rint(mixtures * (np.asarray(counts.sum(axis=1)).reshape(-1, 1) + ALPHA * len(topics)) - ALPHA)
    by_topic = np.rint(topics * (by_document.sum(axis=0)[:, None] + ETA * counts.shape[1]) - ETA)
    assert by_document.sum() == by_topic.sum() == n_tokens, "the estimates are not those of one sample"
    with Threads(THREADS) as threads:
        training = np.exp(-score_documents(checked_rows(counts), mixtures, topics, threads).sum() / n_tokens)
    joint = (log_evidence(by_document, ALPHA) + log_evidence(by_topic, ETA)) / n_tokens
    return f"{joint:.3f} | {test.score(topics).perplexity:,.0f} | {training:,.0f}"


def main():
    test = yardstick("20ng")
    ours(test.train[:100], 2)  # load the kernels
    print("| K | sampler | ms a sweep | against plsakit | log P a token | unseen perplexity | training perplexity |")
    print("|---" * 7 + "|")
    for n_topics in map(int, sys.argv[1:] or (20, 200)):
        own = None
        for name, run in (("plsakit", ours), ("tomotopy", tomotopy), ("topica", topica)):
            seconds, *estimate = run(test.train, n_topics)
            own = own or seconds
            cells = f"{1000 * seconds / TIMED:.0f} | {seconds / own:.1f}x | {quality(test, *estimate)}"
            print(f"| {n_topics} | {name} | {cells} |", flush=True)

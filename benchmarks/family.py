"""The models beside each other: the cost of an iteration, default fits, and BTMM's start.

Any of "iterations", "fits" and "btmm" as arguments picks those tables.
"""

import sys
import time

import numpy as np

from benchmarks.corpora import yardstick
from benchmarks.samplers import THREADS
from plsakit import BTMM, LDA, LSA, PLSA, TTMM, MixtureOfUnigrams, Unigram


def split(name):
    """A corpus's counts as training documents and an unseen tenth."""
    counts = yardstick(name).train
    return counts[counts.shape[0] // 10 :], counts[: counts.shape[0] // 10]


def per_iteration(model, counts, n_iter=14):
    times = []
    model.set_params(tol=0, max_iter=n_iter, n_jobs=THREADS).fit(
        counts, progress=lambda _: times.append(time.perf_counter())
    )
    return np.median(np.diff(times[-n_iter:]))


def iterations():
    print("| corpus | K | plain PLSA, ms | LDA | mixture | TTMM, J = K |\n" + "|---" * 6 + "|")
    for name, n_rounds in (("ap", 5), ("20ng", 1)):
        for k in (20, 64, 128, 256):
            counts = yardstick(name).train
            models = [
                PLSA(k, beta=1.0, accelerate=False),
                *(m(k, init="random") for m in (LDA, MixtureOfUnigrams, TTMM)),
            ]
            # The models take turns, so that a drift in the machine's speed reaches all alike.
            times = np.array([[per_iteration(model, counts) for model in models] for _ in range(n_rounds)])
            ratios = (f"{ratio:.2f}x |" for ratio in np.median(times[:, 1:] / times[:, :1], axis=0))
            print(f"| {name} | {k} | {1000 * np.median(times[:, 0]):.1f} |", *ratios, flush=True)


def fits():
    models = {
        "Unigram": Unigram(),
        "LSA": LSA(),
        "MixtureOfUnigrams": MixtureOfUnigrams(),
        "TTMM": TTMM(),
        "PLSA": PLSA(),
        "LDA": LDA(),
        "LDA, variational to convergence": LDA(tol=1e-4),
        "LDA, variational from a random start": LDA(init="random"),
        "LDA, Gibbs": LDA(method="gibbs"),
        "BTMM": BTMM(),
    }
    cases = [("short", 16), ("ap", 64), ("20ng", 20)]
    print("| model |", *(f"{name}, K = {k} | seconds |" for name, k in cases), "\n" + "|---" * 7 + "|")
    for label, model in models.items():
        model.fit(split("short")[0][:100])  # load the kernels
        cells = []
        for name, k in cases:
            train, test = split(name)
            started = time.perf_counter()
            model.set_params(n_components=k, n_jobs=THREADS).fit(train)
            seconds = time.perf_counter() - started
            cells.append(f"{model.perplexity(test):,.0f} | {seconds:.2f} |")
        print(f"| {label} |", *cells, flush=True)


def btmm():
    train, test = split("ap")
    models = {
        "plain PLSA, stopped early": PLSA(64, beta=1.0, early_stopping=True),
        "the start alone: default PLSA": PLSA(64),
        "BTMM, 1 sweep": BTMM(64, max_iter=1),
        "BTMM, 30 sweeps: the default": BTMM(64),
        "BTMM, 300 sweeps": BTMM(64, max_iter=300),
        "BTMM from a random start, 30 sweeps": BTMM(64, init="random"),
        "BTMM from a random start, 300 sweeps": BTMM(64, init="random", max_iter=300),
    }
    print("| AP, K = 64 | perplexity | topics a document |\n|---|---|---|")
    for label, model in models.items():
        tokens = model.fit(train).doc_topic_ * model.doc_lengths_[:, None]
        print(f"| {label} | {model.perplexity(test):,.0f} | {(tokens >= 0.5).sum(axis=1).mean():.1f} |", flush=True)


def main():
    for table in (iterations, fits, btmm):
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table()
            print()

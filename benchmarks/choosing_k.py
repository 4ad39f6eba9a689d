"""Whether `select` finds a planted number of topics, and what it says of 20 Newsgroups."""

import time

import numpy as np
from scipy.sparse import csr_array

from benchmarks.corpora import yardstick
from plsakit import PLSA
from plsakit.evaluation.selection import sweep

SIZES = [8, 12, 16, 24, 32, 48, 64, 96]
# Each kind's documents, words, tokens in a document, and the Dirichlet parameters of mixtures and of topics.
KINDS = {
    "distinct topics": (2000, 2000, 100, 0.1, 0.02),
    "short documents": (4000, 1000, 25, 0.05, 0.05),
    "uneven topics, shared words": (2000, 3000, 150, 0.1, None),
}


def planted(n_topics, n_documents, n_words, length, alpha, eta, seed=0):
    """Counts drawn from known topics. With no `eta`, topics vary one Zipf law, and the largest is 4x the smallest."""
    rng = np.random.default_rng(seed)
    zipf = 1 / np.arange(10, n_words + 10)
    topics = rng.dirichlet(np.full(n_words, eta) if eta else 300 * zipf / zipf.sum(), n_topics)
    mixtures = rng.dirichlet(alpha * (np.ones(n_topics) if eta else np.geomspace(0.5, 2, n_topics)), n_documents)
    return csr_array(rng.multinomial(rng.poisson(length, n_documents), mixtures @ topics))


def newsgroups_sweep():
    """Eight numbers of topics with three seeds each, on the counts that the samplers are given."""
    return sweep(PLSA(n_jobs=2), yardstick("20ng").train, SIZES, n_seeds=3)


def main():
    sizes = (5, 13, 20, 37, 50)
    print("| planted topics |", *(f"{k} |" for k in sizes), "\n|---|" + "---|" * len(sizes))
    for kind, shape in KINDS.items():
        found = [sweep(PLSA(n_jobs=2), planted(k, *shape)).n_topics for k in sizes]
        print(f"| {kind} |", *(f"{k} |" for k in found), flush=True)
    yardstick("20ng")
    started = time.perf_counter()
    selection = newsgroups_sweep()
    print(f"\n20 Newsgroups, {3 * len(SIZES)} fits in {time.perf_counter() - started:.1f} s:\n\n```\n{selection}\n```")

"""One plain EM iteration, beside enstop, scikit-learn's KL-NMF and BigARTM.

An iteration's time is a long fit's less a short fit's, divided by the extra iterations, so nobody pays for setting up.
BigARTM needs an environment of its own: set BIGARTM_PYTHON to its interpreter (`make benchmarks` does).
"""

import os
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numba
import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from benchmarks.corpora import yardstick
from benchmarks.samplers import THREADS
from plsakit import PLSA


def per_iteration(fit, extra, repeat):
    def seconds(n_iter):
        started = time.perf_counter()
        fit(n_iter)
        return time.perf_counter() - started

    return (min(seconds(1 + extra) for _ in range(repeat)) - min(seconds(1) for _ in range(repeat))) / extra


def ours(counts, n_topics, **settings):
    def fit(n_iter):
        PLSA(n_topics, tol=0, max_iter=n_iter, n_jobs=THREADS, **settings).fit(counts)

    return per_iteration(fit, 30, 3)


def enstop(counts, n_topics, extra, repeat):
    from enstop.plsa import plsa_fit

    weights = np.ones(counts.shape[0], np.float32)
    return per_iteration(lambda n: plsa_fit(counts, n_topics, weights, n_iter=n, tolerance=0), extra, repeat)


def nmf(counts, n_topics, extra, repeat):
    from sklearn.decomposition import NMF

    settings = {"beta_loss": "kullback-leibler", "solver": "mu", "init": "random", "tol": 0}
    return per_iteration(lambda n: NMF(n_topics, max_iter=n, **settings).fit(counts), extra, repeat)


def bigartm(counts, n_topics):
    with tempfile.TemporaryDirectory() as folder:
        sp.save_npz(Path(folder) / "counts.npz", counts, compressed=False)
        command = [os.environ["BIGARTM_PYTHON"], Path(__file__).with_name("_bigartm.py"), str(n_topics), str(THREADS)]
        return float(subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout)


def main():
    warnings.simplefilter("ignore")
    numba.set_num_threads(THREADS)
    threadpool_limits(THREADS)
    enstop(yardstick("ap").train[:50], 2, 1, 1)  # compile
    print("| corpus | non-zeros | K | enstop | KL-NMF | BigARTM | plsakit | ratio | tempered and extrapolated |")
    print("|---" * 9 + "|")
    for name, extra, repeat in (("20ng", 4, 2), ("imdb", 3, 1)):
        counts = yardstick(name).train
        for n_topics in (20, 128):
            peers = [enstop(counts, n_topics, extra, repeat), nmf(counts, n_topics, extra, repeat)]
            peers.append(bigartm(counts, n_topics) if name == "20ng" and "BIGARTM_PYTHON" in os.environ else None)
            plain, tempered = ours(counts, n_topics, beta=1.0, accelerate=False), ours(counts, n_topics, beta=0.85)
            cells = " | ".join(f"{1000 * seconds:,.0f}" if seconds else "" for seconds in peers)
            ratio = min(filter(None, peers)) / plain
            print(
                f"| {name} | {counts.nnz / 1e6:.1f}M | {n_topics} | {cells} | {1000 * plain:.1f} | {ratio:.0f}x "
                f"| {1000 * tempered:.1f} |",
                flush=True,
            )

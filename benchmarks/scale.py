"""Past memory and past one machine: a 5-million-document fit on disk, Dask beside threads, and online EM."""

import argparse
import threading
import time
from contextlib import contextmanager

import numpy as np
import psutil
import scipy.sparse as sp

from benchmarks import corpora
from benchmarks.samplers import THREADS
from plsakit import PLSA, Disk, DiskCounts

TOPICS, WORDS, POOL, LENGTH, CHUNK = 64, 50_000, 200_000, 80, 100_000
TURNS = 5


def generated(n_documents):
    """Chunks of documents drawn from a pool, each of which mixes three topics whose words follow Zipf's law."""
    rng = np.random.default_rng(0)
    ranks = (WORDS ** rng.random((POOL, LENGTH), np.float32)).astype(np.int32).clip(1, WORDS) - 1
    topics = np.take_along_axis(rng.integers(TOPICS, size=(POOL, 3), dtype=np.int8), ranks % 3, axis=1)
    orders = np.array([np.argsort(np.arange(1, WORDS + 1) * rng.lognormal(0, 2, WORDS)) for _ in range(TOPICS)], "i4")
    starts = np.arange(POOL + 1, dtype=np.int32) * LENGTH
    pool = sp.csr_array((np.ones(ranks.size, "f"), orders[topics, ranks].ravel(), starts), shape=(POOL, WORDS))
    pool.sum_duplicates()
    for start in range(0, n_documents, CHUNK):
        yield pool[rng.integers(POOL, size=min(CHUNK, n_documents - start))]


@contextmanager
def anonymous_memory():
    """Yields a list of this process's anonymous memory in bytes, sampled a hundred times a second."""
    samples, done, process = [], threading.Event(), psutil.Process()

    def watch():
        while not done.wait(0.01):
            used = process.memory_info()
            samples.append(used.rss - used.shared)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def timed(model, counts):
    """The seconds of a whole fit, and of its median iteration."""
    started, times = time.perf_counter(), []
    model.fit(counts, progress=lambda _: times.append(time.perf_counter()))
    return time.perf_counter() - started, float(np.median(np.diff(times)))


def disk(n_documents=5_000_000):
    PLSA(2).fit(np.ones((60, 60)))  # so that the kernels are loaded
    print("| documents | non-zeros | back end | peak anonymous MB | s an iteration | ns a non-zero | s in all |")
    print("|---|---|---|---|---|---|---|")
    for size, memory in [(n_documents, "2GB"), (n_documents // 10, "200MB"), (n_documents // 10, None)]:
        with anonymous_memory() as samples:
            counts = DiskCounts(generated(size)) if memory else sp.vstack(list(generated(size)), format="csr")
            model = PLSA(TOPICS, max_iter=14, n_jobs=THREADS, backend=Disk(memory or "1TB"))
            whole, iteration = timed(model, counts)
        entries = len(counts.rows.counts) if memory else counts.nnz
        print(
            f"| {size:,} | {entries / 1e6:.0f}M | {f'disk, {memory}' if memory else 'memory'} "
            f"| {max(samples) / 1e6:,.0f} | {iteration:.2f} | {iteration / entries * 1e9:.1f} | {whole:.0f} |",
            flush=True,
        )
        del counts, model


def _timed_with_traffic(model, counts):
    """The seconds of the whole fit and of an iteration, and the megabytes sent for each iteration."""
    before = psutil.net_io_counters().bytes_sent
    seconds = timed(model, counts)
    return *seconds, (psutil.net_io_counters().bytes_sent - before) / len(model.history_) / 1e6


def dask():
    from distributed import LocalCluster

    counts = corpora.yardstick("imdb").train
    train, unseen = counts[2000:], counts[:2000]
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    print(f"IMDB: {train.shape[0]:,} documents, {train.shape[1]:,} words, {train.nnz:,} non-zeros\n")
    print("| K | back end | iterations | ms each | MB sent in each | s in all | speed | perplexity |")
    print("|---|---|---|---|---|---|---|---|")
    with (
        LocalCluster(n_workers=THREADS, threads_per_worker=1, dashboard_address=None, **loopback) as cluster,
        cluster.get_client() as client,
    ):
        backends = {f"{THREADS} threads": None, f"{THREADS} one-thread workers": client}
        for n_topics in (20, TOPICS):
            for backend in backends.values():
                PLSA(n_topics, max_iter=6, backend=backend).fit(train[:500])  # so that the kernels are loaded
            models = {name: PLSA(n_topics, n_jobs=THREADS, backend=backend) for name, backend in backends.items()}
            turns = [[_timed_with_traffic(model, train) for model in models.values()] for _ in range(TURNS)]
            medians = np.median(turns, axis=0)
            local = medians[0, 0]
            for (name, model), (whole, iteration, sent) in zip(models.items(), medians, strict=True):
                print(
                    f"| {n_topics} | {name} | {len(model.history_)} | {iteration * 1e3:.0f} | {sent:.0f} | {whole:.1f} "
                    f"| {local / whole:.0%} | {model.perplexity(unseen):.1f} |",
                    flush=True,
                )


def _passes(model, counts, size):
    for start in [*range(0, counts.shape[0], size)] * 3:
        model.partial_fit(counts[start : start + size])
    return model.components_


def online():
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel
    from sklearn.decomposition import LatentDirichletAllocation

    test = corpora.yardstick("20ng")
    counts, words = test.train, {word: str(word) for word in range(test.train.shape[1])}
    corpus = list(Sparse2Corpus(counts, documents_columns=False))
    _passes(PLSA(2), counts[:200], 100)

    def ours(size):
        return _passes(PLSA(TOPICS, n_jobs=THREADS), counts, size)

    def scikit_learn(size):
        settings = {"batch_size": size, "total_samples": counts.shape[0], "random_state": 0}
        # Its worker processes repay their cost only on large batches.
        return _passes(
            LatentDirichletAllocation(TOPICS, n_jobs=THREADS if size > 1000 else 1, **settings), counts, size
        )

    def gensim(size):
        return LdaModel(corpus, TOPICS, words, chunksize=size, passes=3, eval_every=None, random_state=0).get_topics()

    print("| library | batch | seconds | perplexity | NPMI | diversity |\n|---|---|---|---|---|---|")
    runs = [("plsakit", ours, 2000), ("gensim", gensim, 2000), ("scikit-learn", scikit_learn, 2000)]
    for name, fit, size in [*runs, ("plsakit", ours, 128), ("scikit-learn", scikit_learn, 128)]:
        started = time.perf_counter()
        topics = fit(size)
        seconds, (perplexity, npmi, diversity) = time.perf_counter() - started, test.score(topics)
        print(f"| {name} | {size:,} | {seconds:.1f} | {perplexity:.0f} | {npmi:.3f} | {diversity:.2f} |", flush=True)


def main():
    parts = {"disk": disk, "dask": dask, "online": online}
    parser = argparse.ArgumentParser("python -m benchmarks scale", description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        parts[name]()
        print()

"""Compilation on the first run, peak memory, and how near the kernel comes to the machine's limits."""

import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from benchmarks.corpora import yardstick
from plsakit.backends.rows import Rows
from plsakit.kernels import tables
from plsakit.kernels.group import stream
from plsakit.kernels.jit import Floats, Indices, Table, TableOut, kernel
from plsakit.kernels.products import expected_counts
from plsakit.kernels.vector import load, splat, store

FIRST_FIT = """
import time, numpy as np
from plsakit import PLSA
counts, started = np.random.default_rng(0).poisson(1, (100, 100)), time.perf_counter()
PLSA(5).fit(counts).transform(counts)
print(time.perf_counter() - started)
"""
PEAK = """
import sys, scipy.sparse as sp
from plsakit import PLSA
def kilobytes(name):
    return int(open("/proc/self/status").read().split(name)[1].split()[0])
PLSA(2).fit([[999, 2], [3, 999]])
before = kilobytes("VmRSS:")
PLSA(int(sys.argv[2]), max_iter=15).fit(sp.load_npz(sys.argv[1]))
print(1024 * (kilobytes("VmHWM:") - before))
"""


def run(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return float(subprocess.run(command, env=os.environ | environment, check=True, capture_output=True).stdout)


@kernel
def read_rows(indices: Indices, counts: Floats, table: Table, out: TableOut) -> None:
    """Touch every cache line of the rows that the EM kernel reads, in its order, and compute next to nothing."""
    width, sums = table.shape[1], splat(0.0)
    for at in range(len(indices)):
        stream(indices, at + 256)
        stream(counts, at + 256)
        first = np.int64(indices[at]) * width
        row = load(table, first + width - 8)
        for k in range(0, width - 8, 16):
            row += load(table, first + k)
        sums += row
    store(out, 0, sums)


def limits(counts, n_topics):
    """Seconds on one core for: both passes, fetching their rows alone, and their arithmetic at the BLAS's best rate."""
    from threadpoolctl import threadpool_limits

    def best(job):
        return min(timeit.repeat(job, number=1, repeat=7))

    a, b = (tables.zeros(n, n_topics, gathered=True) for n in counts.shape)
    a[:], b[:] = 1, 1
    passes = [(Rows.of(counts), a, b, a.copy()), (Rows.of(counts.tocsc()), b, a, b.copy())]
    scale, square = tables.as_row(1, n_topics), np.ones((1024, 1024), np.float32)
    whole = best(
        lambda: [expected_counts(*x, own, scale, other, out, False, own is a) for x, own, other, out in passes]
    )
    fetching = best(
        lambda: [read_rows(x.indices, x.counts, other, tables.zeros(1, n_topics)) for x, _, other, _ in passes]
    )
    with threadpool_limits(1):
        per_flop = best(lambda: square @ square) / (2 * 1024**3)
    return whole, fetching, 8 * counts.nnz * n_topics * per_flop


def main():
    with tempfile.TemporaryDirectory() as folder:
        first, second = (run(FIRST_FIT, NUMBA_CACHE_DIR=folder) for _ in range(2))
        print(f"A small fit and transform take {first:.1f} s with an empty cache, and then {second:.1f} s.\n")
        print("| corpus | K | peak MB, the counts included | 3 copies and 8 tables, MB |\n|---|---|---|---|")
        for name, n_topics in (("20ng", 8), ("20ng", 128), ("imdb", 20)):
            counts, path = yardstick(name).train, Path(folder) / "counts.npz"
            sp.save_npz(path, counts, compressed=False)
            allowed = 3 * 8 * counts.nnz + 8 * sum(counts.shape) * n_topics * 4
            print(f"| {name} | {n_topics} | {run(PEAK, path, n_topics) / 1e6:.0f} | {allowed / 1e6:.0f} |", flush=True)

    print("\n| K | kernel, ms | fetching its rows alone | its arithmetic at the BLAS's rate |\n|---|---|---|---|")
    for n_topics in (24, 128):
        whole, *bounds = limits(yardstick("20ng").train, n_topics)
        print(
            f"| {n_topics} | {1000 * whole:.0f} |", *(f"{1000 * bound:.0f} ({bound / whole:.0%}) |" for bound in bounds)
        )

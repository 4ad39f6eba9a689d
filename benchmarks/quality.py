"""The default fit beside 1,000 Gibbs sweeps of tomotopy and topica, by the yardstick. All of it takes about an hour."""

import argparse
import statistics
import time
from functools import partial

import numpy as np

import plsakit
from benchmarks import samplers
from benchmarks.choosing_k import newsgroups_sweep
from benchmarks.corpora import yardstick

CORPORA = ["short", "ap", "sotu", "20ng", "imdb"]
SEEDS = {"short": 5}  # on single sentences, every library's NPMI moves by .01 or more with the seed


def default_fit(model, counts, n_topics, seed=0):
    """The median seconds of three fits, which all give the same topics, and those topics."""
    times = []
    for _ in range(3 if model == "PLSA" else 1):
        started = time.perf_counter()
        fitted = getattr(plsakit, model)(n_topics, random_state=seed, n_jobs=samplers.THREADS).fit(counts)
        times.append(time.perf_counter() - started)
    return statistics.median(times), fitted.components_


def compare(name, n_topics, peers):
    judge, n_seeds = yardstick(name), SEEDS.get(name, 1)
    fits = {model: partial(default_fit, model) for model in (["PLSA", "LDA"] if name in ("20ng", "ap") else ["PLSA"])}
    fits |= {peer: getattr(samplers, peer) for peer in peers}
    ours = None
    for model, fit in fits.items():
        runs = [fit(judge.train, n_topics, seed=seed + (model in peers)) for seed in range(n_seeds)]
        scores = np.array([(seconds, *judge.score(topics)) for seconds, topics in runs])
        seconds, perplexity, npmi, diversity = scores.mean(axis=0)
        ours = ours or seconds
        spread = f" ({scores[:, 2].min():.3f} to {scores[:, 2].max():.3f})" if n_seeds > 1 else ""
        print(
            f"| {name} | {n_topics} | {model} | {seconds:.2f} | {seconds / ours:.0f}x "
            f"| {perplexity:,.0f} | {npmi:.3f}{spread} | {diversity:.2f} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks quality", description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=CORPORA, choices=CORPORA)
    parser.add_argument("--no-topica", nargs="+", default=[], choices=CORPORA, help="corpora to skip topica on")
    arguments = parser.parse_args()
    for model in ("PLSA", "LDA"):
        default_fit(model, yardstick("short").train, 2)  # compile
    print("| corpus | K | model | seconds | against PLSA | perplexity | NPMI | diversity |\n" + "|---" * 8 + "|")
    for name in arguments.corpora:
        for n_topics in (16, 64):
            compare(name, n_topics, ["tomotopy"] if name in arguments.no_topica else ["tomotopy", "topica"])
    if "20ng" in arguments.corpora:
        started = time.perf_counter()
        newsgroups_sweep()
        print(f"\nEight values of K with three seeds each on 20ng: {time.perf_counter() - started:.1f} s")

"""The default fit beside 1,000 Gibbs sweeps of tomotopy and topica, by the yardstick. All of it takes about an hour."""

import argparse
import statistics
import time

import plsakit
from benchmarks import samplers
from benchmarks.choosing_k import newsgroups_sweep
from benchmarks.corpora import yardstick

CORPORA = ["short", "ap", "sotu", "20ng", "imdb"]


def default_fit(model, counts, n_topics):
    """The median seconds of three fits, which all give the same topics, and those topics."""
    times = []
    for _ in range(3 if model == "PLSA" else 1):
        started = time.perf_counter()
        fitted = getattr(plsakit, model)(n_topics, n_jobs=samplers.THREADS).fit(counts)
        times.append(time.perf_counter() - started)
    return statistics.median(times), fitted.components_


def compare(name, n_topics, peers):
    judge = yardstick(name)
    results = {"PLSA": default_fit("PLSA", judge.train, n_topics)}
    if name in ("20ng", "ap"):
        results["LDA"] = default_fit("LDA", judge.train, n_topics)
    results |= {peer: getattr(samplers, peer)(judge.train, n_topics) for peer in peers}
    for model, (seconds, topics) in results.items():
        score = judge.score(topics)
        print(
            f"| {name} | {n_topics} | {model} | {seconds:.2f} | {seconds / results['PLSA'][0]:.0f}x "
            f"| {score.perplexity:,.0f} | {score.npmi:.3f} | {score.diversity:.2f} |",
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

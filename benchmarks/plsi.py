"""Hofmann's table of retrieval precision on MED, CRAN, CACM and CISI, with ours beside his."""

import numpy as np

import plsakit
from benchmarks import judged
from plsakit.evaluation.ranking import measure

SEEDS = range(5)
DIMENSIONS = (32, 64, 128, 256)
TERM_WEIGHTS = {"med": 1 / 2, "cran": 1 / 2, "cacm": 2 / 3, "cisi": 2 / 3}
HOFMANN = {
    "cos+tf": (44.3, 29.9, 17.9, 12.7),
    "LSI": (51.7, 28.7, 16.0, 12.8),
    "PLSI": (63.9, 35.1, 22.9, 18.8),
    "PLSI*": (66.3, 37.5, 26.8, 20.1),
}


def reproduce(name):
    """Each method's precision in %. Where the paper takes the best size of model, it is the best by mean over seeds."""
    collection = judged.load(name)
    indexes = [plsakit.Index.build(collection.documents, random_state=seed) for seed in SEEDS]

    def precision(index, ranker, **options):
        options |= {} if ranker == "cosine" else {"term_weight": TERM_WEIGHTS[name]}
        run = index.run(collection.queries, ranker=ranker, **options)
        return 100 * measure(run, collection.judgements).mean_precision

    first = indexes[0]
    by_size = np.mean([[precision(index, "plsi", model=model) for model in index.models] for index in indexes], axis=0)
    return {
        "cos+tf": precision(first, "cosine"),
        "LSI": max(precision(first, "lsi", model=plsakit.LSA(size).fit(first.counts)) for size in DIMENSIONS),
        "PLSI": by_size.max(),
        "PLSI*": np.mean([precision(index, "plsi-star") for index in indexes]),
        "PLSI, K = 64": by_size[2],
    }


def cells(values, baselines):
    pairs = zip(values, baselines, strict=True)
    return " | ".join(
        f"{value:.1f}" + (f" ({value / base - 1:+.0%})" if value != base else "") for value, base in pairs
    )


def main():
    results = [reproduce(name) for name in TERM_WEIGHTS]
    ours = {method: [result[method] for result in results] for method in results[0]}
    print(f"| precision % (gain over cos+tf) | | {' | '.join(map(str.upper, TERM_WEIGHTS))} |\n{'|---' * 6}|")
    for method, values in ours.items():
        if method in HOFMANN:
            print(f"| {method} | Hofmann | {cells(HOFMANN[method], HOFMANN['cos+tf'])} |")
        print(f"| {'' if method in HOFMANN else method} | plsakit | {cells(values, ours['cos+tf'])} |")

"""MAP of the rankers beside BM25 and MiniLM, and of hybrid with its settings chosen without the collection at hand."""

import itertools

import numpy as np

import plsakit
from benchmarks import embedding, judged
from plsakit.corpus.readers import read
from plsakit.evaluation.ranking import measure
from plsakit.retrieval.hybrid import Hybrid

NAMES = list(judged.COLLECTIONS)
CLASSIC = NAMES[:4]
GRID = [
    Hybrid(term_weight, association=association, spelling=spelling, n_spelt=n_spelt, opening=opening)
    for term_weight, association, (spelling, n_spelt), opening in itertools.product(
        (0.5, 0.65), (0.0, 1.0, 2.0), ((0.0, 1), (0.2, 8), (0.2, 16)), (1.5, 3.0)
    )
]
SEEDS = range(3)
SHORT = 3


def shorten(index, queries):
    """Each query as someone in a hurry would type it: its three rarest words, of those in at least three documents."""
    holders = dict(zip(index.words, (index.counts > 0).sum(axis=0), strict=True))
    usable = {name: [w for w in index.known_words(text) if holders[w] >= 3] for name, text in queries.items()}
    kept = {name: sorted(words, key=holders.get)[:SHORT] for name, words in usable.items()}
    return {name: " ".join(word for word in words if word in kept[name]) for name, words in usable.items()}


def mean_precision(name, run):
    return 100 * measure(run, judged.load(name).judgements).map


def with_embeddings(name, index):
    """MAP of MiniLM's cosine, alone and added to BM25 with each scaled by its maximum."""
    collection, ids = judged.load(name), index.ids
    vectors = embedding.remembered(read(collection.documents).texts.to_list())
    queries, lexical = collection.queries, index.run(collection.queries, len(index), ranker="bm25")
    runs = {}, {}
    for query, vector in zip(queries, embedding.remembered(list(queries.values())), strict=True):
        cosines, bm25 = vectors @ vector, np.array([lexical[query].get(document, 0) for document in ids])
        for run, scores in zip(runs, (cosines, cosines / cosines.max() + bm25 / (bm25.max() or 1)), strict=True):
            run[query] = {ids[row]: float(scores[row]) for row in np.argsort(-scores)[:1000]}
    return [mean_precision(name, run) for run in runs]


def show(title, values, baseline=None):
    """One row: the four classic collections, their mean, and SciFact."""
    values, baseline = (row if row is None else [*row[:4], np.mean(row[:4]), *row[4:]] for row in (values, baseline))
    cells = [f"{v:.1f}" + (f" ({v / baseline[at] - 1:+.0%})" if baseline else "") for at, v in enumerate(values)]
    print(f"| {title} | {' | '.join(cells)} |{' |' * (6 - len(cells))}", flush=True)


def main():
    indexes = {
        name: [plsakit.Index.build(judged.load(name).documents, random_state=seed) for seed in SEEDS] for name in NAMES
    }
    long = {name: judged.load(name).queries for name in NAMES}
    short = {name: shorten(indexes[name][0], long[name]) for name in NAMES}

    def score(name, ranker, queries=long):
        return np.mean([mean_precision(name, index.run(queries[name], ranker=ranker)) for index in indexes[name]])

    def scores(ranker, queries=long):
        return [score(name, ranker, queries) for name in NAMES]

    header = f" | MED | CRAN | CACM | CISI | mean | SciFact |\n{'|---' * 7}|"
    print("| MAP %" + header)
    for ranker in plsakit.retrieval.RANKERS:
        show(f"`{ranker}`", scores(ranker))
    peers = np.array([with_embeddings(name, indexes[name][0]) for name in CLASSIC]).T.tolist()
    show("all-MiniLM-L6-v2", peers[0])
    show("BM25 + MiniLM", peers[1])

    bm25, bm25_short = scores("bm25"), scores("bm25", short)
    grid = np.array([scores(setting) for setting in GRID])
    chosen = [np.delete(grid / bm25, left_out, axis=1).mean(axis=1).argmax() for left_out in range(len(NAMES))]
    print("\n| MAP % (gain over BM25)" + header)
    show("whole queries, left out", [grid[row, column] for column, row in enumerate(chosen)], bm25)
    show("whole queries, worst of the grid", grid.min(axis=0).tolist(), bm25)
    show("three words, BM25", bm25_short)
    show("three words, default", scores("hybrid", short), bm25_short)
    show(
        "three words, left out", [score(n, GRID[row], short) for n, row in zip(NAMES, chosen, strict=True)], bm25_short
    )
    claims = judged.further_claims()
    runs = [[index.run(claims.queries, ranker=r) for index in indexes["scifact"]] for r in ("bm25", "hybrid")]
    plain, ours = (100 * np.mean([measure(run, claims.judgements).map for run in each]) for each in runs)
    print(f"\nSciFact's {len(claims.queries)} further claims with evidence: bm25 {plain:.1f}, hybrid {ours:.1f}\n")
    for name, row in zip([*NAMES, "none"], [*chosen, (grid / bm25).mean(axis=1).argmax()], strict=True):
        print(f"Leaving out {name}: {GRID[row]}")

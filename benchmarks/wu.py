"""The experiments of the BTMM paper (Wu, Hsu and Chien, 2007), on open collections in place of its licensed ones."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.corpora import CACHE, texts
from benchmarks.judged import load
from plsakit import BTMM, LDA, PLSA, Index, Unigram
from plsakit.evaluation.ranking import RECALLS, measure, plot_precision

COLLECTIONS = ("med", "cran", "cacm", "cisi")


def models(n_topics):
    return {
        "LM": Unigram(),
        "PLSA, plain": PLSA(n_topics, beta=1.0, early_stopping=True),
        "PLSA, tempered": PLSA(n_topics),
        "LDA": LDA(n_topics),
        "BTMM": BTMM(n_topics),
        "BTMM, random start": BTMM(n_topics, init="random", max_iter=200),
    }


def print_table(corner, columns, rows, form):
    print(f"| {corner} |", *(f"{column} |" for column in columns), "\n|---|" + "---|" * len(columns))
    for name, cells in rows.items():
        print(f"| {name} |", *(f"{cell:{form}} |" for cell in cells))
    print(flush=True)


def rank(name):
    """Each model's measures under query likelihood. LM is the smoothed document alone."""
    collection, results = load(name), {}
    index = Index.build(collection.documents, n_topics=1)
    for label, model in models(16).items():
        ranking = {"term_weight": 1.0} if label == "LM" else {"model": model.fit(index.counts)}
        results[label] = measure(index.run(collection.queries, ranker="likelihood", **ranking), collection.judgements)
    return results


def perplexities(documents, n_topics, n_words):
    """On a held-out third of the documents, with the commonest words of the rest."""
    words = CountVectorizer(stop_words="english", max_features=n_words, token_pattern=r"(?u)\b[^\W\d_]{2,}\b")
    train, test = (
        words.fit_transform(documents[len(documents) // 3 :]),
        words.transform(documents[: len(documents) // 3]),
    )
    assert train.shape[1] == n_words
    return [model.fit(train).perplexity(test) for model in models(n_topics).values()]


def main():
    results, labels = [rank(name) for name in COLLECTIONS], list(models(16))
    maps = {label: [each[label].map for each in results] for label in labels}
    print_table(
        "mAP, K = 16", [*map(str.upper, COLLECTIONS), "mean"], {k: [*v, np.mean(v)] for k, v in maps.items()}, ".3f"
    )
    curves = {label: np.mean([each[label].precision for each in results], axis=0) for label in labels}
    print_table("mean precision at recall", RECALLS, curves, ".3f")

    stories, posts = (list(np.random.default_rng(0).permutation(np.array(texts(n), object))) for n in ("ap", "20ng"))
    cases = {"AP, K = 16, 20,000 words": (stories, 16, 20_000)}
    cases |= {f"20 Newsgroups, K = 8, {n:,} words": (posts, 8, n) for n in (10_000, 20_000, 30_000)}
    print_table("perplexity", labels, {name: perplexities(*case) for name, case in cases.items()}, ",.0f")

    CACHE.mkdir(parents=True, exist_ok=True)
    for name, each in zip(COLLECTIONS, results, strict=True):
        plot_precision(each).savefig(CACHE / f"precision-{name}.png")
    print(f"Each collection's curves are drawn in {CACHE}/precision-*.png")

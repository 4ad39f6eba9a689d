"""Hofmann's perplexity curves on MED and on Brown's noun-adjective pairs, and his aspects against clusters.

A tenth of the tokens is held out for testing. No model sees them: β and early stopping use tokens of their own.
"""

import numpy as np
import polars as pl
import scipy.sparse as sp
from scipy.stats import entropy

from benchmarks.corpora import DATA
from plsakit import LSA, PLSA, Index, MixtureOfUnigrams, Unigram

SIZES = (8, 32, 128, 512, 1024, 2048)


def med():
    """Stems without stop words."""
    return Index.build(DATA / "med" / "MED.ALL", n_topics=1).counts


def brown():
    """Nouns with 10 or more pairs, then adjectives with 5 or more."""
    pairs = pl.read_csv(DATA / "brown" / "noun_adjective.csv", infer_schema=False)
    pairs = pairs.filter(pl.len().over("noun") >= 10).filter(pl.len().over("adjective") >= 5)
    places = pairs.select(pl.all().rank("dense") - 1).to_numpy().T
    return sp.csr_array((np.ones(len(pairs)), tuple(places)))


def hold_out(counts):
    test = counts.copy()
    test.data = np.random.default_rng(0).binomial(counts.data.astype(int), 0.1).astype(counts.dtype)
    return counts - test, test


def curves(name, counts):
    train, test = hold_out(counts)
    unigram = Unigram().fit(train).token_perplexity(test)
    print(f"{name}, {counts.shape[0]:,} × {counts.shape[1]:,}: the unigram model has {unigram:,.0f}.\n")
    print("| K | clusters | LSA | EM, stopped early | tempered EM | β | topics a row: clusters, aspects |")
    print("|---" * 7 + "|")
    for k in SIZES:
        clusters, aspects = MixtureOfUnigrams(k) if k <= 512 else None, PLSA(k)
        models = clusters, LSA(k) if k <= min(counts.shape) else None, PLSA(k, beta=1.0, early_stopping=True), aspects
        scores = [model and model.fit(train).token_perplexity(test) for model in models]
        cells = [f"{score:,.0f} ({unigram / score:.2f}x)" if score else "" for score in scores]
        spreads = [
            f"{np.exp(entropy(each.doc_topic_, axis=1)).mean():.1f}" if each else "–" for each in (clusters, aspects)
        ]
        print(f"| {k} |", *(f"{cell} |" for cell in cells), f"{aspects.beta_:.2f} | {', '.join(spreads)} |", flush=True)
    print()


def main():
    curves("MED", med())
    curves("Brown", brown())

"""Precision@10 on Last.fm with a fifth of the pairs held out, beside popularity and implicit's ALS."""

import time

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import plsakit
from benchmarks.corpora import DATA

TOP = 10
SEEDS = (0, 1, 2)


def ours(train, n_topics=20, **options):
    topics = plsakit.fit(train, n_topics, pairs=("userID", "artistID"), count="weight", n_jobs=2, **options)
    return {int(user): [int(item) for item, _ in found] for user, found in topics.recommend_all(top=TOP).items()}


def popularity(train):
    ranked = train["artistID"].value_counts().sort("count", "artistID", descending=True)["artistID"].to_list()
    return {user: [item for item in ranked[: TOP + len(had)] if item not in had][:TOP] for user, had in lists(train)}


def als(train, damp=True, **settings):
    weights = train["weight"].to_numpy().astype(np.float32)
    plays = csr_matrix((np.log2(1 + weights) if damp else weights, train["userID", "artistID"].to_numpy().T))
    with threadpool_limits(1, "blas"):  # as implicit asks; it runs threads of its own
        model = AlternatingLeastSquares(random_state=0, num_threads=2, **settings)
        model.fit(plays, show_progress=False)
        users = np.unique(train["userID"].to_numpy())
        return dict(zip(users, model.recommend(users, plays[users], TOP)[0].tolist(), strict=True))


def lists(pairs):
    return [(user, set(items)) for user, items in pairs.group_by("userID").agg("artistID").rows()]


def split(seed):
    pairs = pl.read_csv(DATA / "lastfm" / "user_artists.dat", separator="\t")
    is_hidden = np.random.default_rng(seed).random(len(pairs)) < 0.2
    return pairs.filter(~is_hidden), pairs.filter(is_hidden)


def precision(recommended, test):
    return np.mean([len(hidden.intersection(recommended.get(user, ()))) / TOP for user, hidden in lists(test)])


METHODS = {
    "popularity": popularity,
    "plsakit, defaults (K = 20)": ours,
    "plsakit, K = 64": lambda train: ours(train, 64),
    "plsakit, K = 20, not damped": lambda train: ours(train, damp=False),
    "ALS, defaults, raw plays": lambda train: als(train, damp=False),
    "ALS, 20 factors, log plays": lambda train: als(train, factors=20),
    "ALS, 64 factors, log plays, regularisation 50": lambda train: als(train, factors=64, regularization=50),
}


def main():
    splits = [split(seed) for seed in SEEDS]
    ours(splits[0][0])  # loads the compiled kernels
    print("| method | precision@10 | over popularity | seconds |\n|---|---|---|---|")
    baseline = None
    for name, method in METHODS.items():
        started = time.perf_counter()
        found = [method(train) for train, _ in splits]
        seconds = (time.perf_counter() - started) / len(splits)
        score = np.mean([precision(each, test) for each, (_, test) in zip(found, splits, strict=True)])
        baseline = baseline or score
        print(f"| {name} | {score:.3f} | {score / baseline - 1:+.0%} | {seconds:.2f} |", flush=True)

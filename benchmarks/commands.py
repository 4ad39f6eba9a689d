"""Whole processes and single calls, on tiny, usual and large inputs, beside the same job in scikit-learn."""

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from benchmarks.corpora import DATA, texts, yardstick
from plsakit.models import MODELS

# Each peer script gets the input and a folder. It reads, fits, prints and saves, as `plsakit fit` does.
READ = """
import sys, joblib, pandas as pd
path, folder = sys.argv[1:]
rows = pd.read_json(path, lines=True) if ".jsonl" in path else pd.read_csv(path, sep=";", encoding="cp1252")
texts = rows["text" if "text" in rows else "body"]
"""
FIT = f"""{READ}
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
counter = CountVectorizer(stop_words="english", min_df=5 if len(texts) > 1000 else 2, max_df=0.5)
model = make_pipeline(counter, LatentDirichletAllocation(20, n_jobs=2 if len(texts) > 1000 else 1)).fit(texts)
for topic in model[1].components_:
    print(counter.get_feature_names_out()[topic.argsort()[:-11:-1]])
joblib.dump(model, folder + "/model.joblib")
"""
TRANSFORM = f"""{READ}
rows.join(pd.DataFrame(joblib.load(folder + "/model.joblib").transform(texts))).to_csv(folder + "/theirs.csv")
"""
TOPICS = """
import sys, joblib
model = joblib.load(sys.argv[2] + "/model.joblib")
for topic in model[1].components_:
    print(model[0].get_feature_names_out()[topic.argsort()[:-11:-1]])
"""
UPDATE = f"""{READ}
model = joblib.load(folder + "/model.joblib")
model[1].partial_fit(model[0].transform(texts))
joblib.dump(model, folder + "/updated.joblib")
"""
PAIRS = """
import sys, joblib, numpy as np, pandas as pd, scipy.sparse as sp
from sklearn.decomposition import NMF
plays = pd.read_csv(sys.argv[1], sep="\\t")
(rows, users), (columns, artists) = plays["userID"].factorize(), plays["artistID"].factorize()
counts, model = sp.csr_array((np.log2(1 + plays["weight"]), (rows, columns))), NMF(20, random_state=0)
joblib.dump((model.fit_transform(counts), model, counts, users, artists), sys.argv[2] + "/pairs.joblib")
"""
RECOMMEND = """
import sys, joblib, numpy as np, pandas as pd
tastes, model, counts, users, artists = joblib.load(sys.argv[2] + "/pairs.joblib")
scores = tastes @ model.components_
scores[counts.nonzero()] = -1
best = np.argpartition(-scores, 10)[:, :10].ravel()
pd.DataFrame({"row": users.repeat(10), "item": artists[best]}).to_csv(sys.argv[2] + "/theirs.csv")
"""
INPUTS = {"60 articles": "tables/guardian_merkel.csv", "20ng": "20ng/20ng.jsonl.gz", "imdb": "imdb/imdb.jsonl.gz"}


def process(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def best(job, number=1, repeat=3):
    return min(timeit.repeat(job, number=number, repeat=repeat)) / number


def row(job, size, ours, theirs=None):
    cells = f"{theirs:.3g} | {theirs / ours:.1f}x" if theirs else " | "
    print(f"| {job} | {size} | {ours:.3g} | {cells} |", flush=True)


def compare(job, size, arguments, peer=None, repeat=1):
    """Time a command, and in turn with it the arguments of a peer's script."""
    if repeat > 1:
        process("-m", "plsakit", *arguments)  # compile
    runs = [(process("-m", "plsakit", *arguments), process("-c", *peer) if peer else 0) for _ in range(repeat)]
    row(f"`plsakit {job}`", size, *np.min(runs, axis=0))


def processes(size, path, folder, with_peer):
    model, index, repeat = folder / "model.plsakit", folder / "index.plsakit", 3 if size == "60 articles" else 1
    for arguments, peer in (
        (["fit", path, "-o", model], FIT),
        (["topics", model], TOPICS),
        (["transform", model, path, "-o", folder / "ours.csv"], TRANSFORM),
        (["update", model, path, "-o", folder / "updated.plsakit"], UPDATE if size != "imdb" else None),
        (["report", model, path, "-o", folder / "page.html"], None),
        (["explain", model, "the government and the war"], None),
        (["index", path, "-o", index], None),
        (["search", index, "government war"], None),
    ):
        compare(arguments[0], size, arguments, peer and with_peer and [peer, path, folder], repeat)
    for name in MODELS if size != "imdb" else ():
        if name != "plsa":
            compare(f"fit --model {name}", size, ["fit", path, "--model", name], repeat=min(repeat, 2))


def pairs(folder, with_peer):
    """Ten artists for each of Last.fm's users, beside NMF."""
    path, model = DATA / "lastfm/user_artists.dat", folder / "pairs.plsakit"
    for job, arguments, peer in (
        ("fit --pairs", ["fit", path, "--pairs", "userID", "artistID", "--count", "weight", "-o", model], PAIRS),
        ("recommend", ["recommend", model, "-o", folder / "ours.csv"], RECOMMEND),
    ):
        compare(job, "Last.fm", arguments, with_peer and [peer, path, folder], 2)


def calls(folder):
    """One call at a time, with the models that were last fitted into `folder`."""
    import joblib

    import plsakit

    load_ours, load_theirs = (
        lambda: plsakit.load(folder / "model.plsakit"),
        lambda: joblib.load(folder / "model.joblib"),
    )
    row("load a model", "20ng", best(load_ours), best(load_theirs))
    ours, theirs, story = load_ours(), load_theirs().set_params(latentdirichletallocation__n_jobs=1), texts("ap")[:1]
    row("one text's mixture", "20ng", best(lambda: ours.mixtures(story), 20), best(lambda: theirs.transform(story), 20))


def extremes():
    """Five iterations against five, from counts, at very few and very many topics and with a million words."""
    from sklearn.decomposition import LatentDirichletAllocation

    from plsakit import PLSA

    rng = np.random.default_rng(0)
    words = (10 ** rng.uniform(0, 6, 500_000)).astype(np.int32) - 1
    wide = sp.csr_array((np.ones(len(words), np.float32), (rng.integers(5000, size=len(words)), words)), (5000, 10**6))
    news = yardstick("ap").train
    for size, counts, n_topics in (("ap, K = 5", news, 5), ("ap, K = 1000", news, 1000), ("1,000,000 words", wide, 20)):
        ours, theirs = PLSA(n_topics, max_iter=5), LatentDirichletAllocation(n_topics, max_iter=5, n_jobs=2)
        row(
            "five iterations",
            size,
            *(best(lambda m=m, x=counts: m.fit(x), repeat=n) for m, n in ((ours, 2), (theirs, 1))),
        )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks commands", description=__doc__)
    parser.add_argument("--alone", action="store_true", help="time our commands only")
    with_peer = not parser.parse_args().alone
    print("| job | input | plsakit, s | scikit-learn, s | ratio |\n|---|---|---|---|---|")
    row("`plsakit --help`", "", best(lambda: process("-m", "plsakit", "--help")))
    with tempfile.TemporaryDirectory() as folder:
        for size, name in INPUTS.items():
            processes(size, DATA / name, Path(folder), with_peer)
            if size == "20ng" and with_peer:
                calls(Path(folder))
        pairs(Path(folder), with_peer)
    if with_peer:
        extremes()

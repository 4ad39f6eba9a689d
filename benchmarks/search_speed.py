"""Searching IMDB's 100,000 reviews beside bm25s, and indexing SciFact beside embedding it with MiniLM."""

import re
import subprocess
import sys
import time
from functools import partial

import bm25s
import numpy as np
import Stemmer

import plsakit
from benchmarks import corpora, embedding, judged
from plsakit.corpus import languages
from plsakit.corpus.readers import read

THREADS, TOP, N_QUERIES, REPEATS = 2, 10, 500, 3
EMBEDDED_ONE_IN = 20  # embedding costs the same for each document of a length, so a sample is timed and scaled up
OURS, THEIRS = corpora.CACHE / "imdb.index", corpora.CACHE / "imdb.bm25s"
STOP_WORDS, STEMMER = sorted(languages.stop_words("en")), Stemmer.Stemmer("english")
THEIR_PROCESS = """import sys, bm25s, Stemmer
index = bm25s.BM25.load(sys.argv[1], mmap=True, load_corpus=True)
words = bm25s.tokenize(sys.argv[2], stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False)
print(index.retrieve(words, k=10, show_progress=False))"""


def seconds(task, repeats=REPEATS):
    """The least of a few times."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        task()
        times.append(time.perf_counter() - started)
    return min(times)


def their_words(texts, **options):
    return bm25s.tokenize(texts, stopwords=STOP_WORDS, stemmer=STEMMER, show_progress=False, **options)


def their_index(texts):
    index = bm25s.BM25(k1=1.2, b=0.75)
    index.index(their_words(texts), show_progress=False)
    return index


def building(small, large):
    """The indexes of the large collection are left on disk."""
    corpora.CACHE.mkdir(parents=True, exist_ok=True)
    plsakit.Index.build(large[:1000])  # imports and loads
    tasks = {
        "plsakit": lambda texts: plsakit.Index.build(texts, n_jobs=THREADS).save(OURS),
        "bm25s": lambda texts: their_index(texts).save(THEIRS, corpus=texts, show_progress=False),
    }
    print("| seconds to index and save | 20 Newsgroups | IMDB |\n|---|---|---|")
    for name, task in tasks.items():
        print(f"| {name} | {' | '.join(f'{seconds(partial(task, t), 1):.1f}' for t in (small, large))} |", flush=True)


def make_queries(texts):
    """A few words in a row from some reviews, and whole sentences from others."""
    rng = np.random.default_rng(0)
    sentences = [rng.choice(re.split(r"[.!?]|<br />", texts[row])) for row in rng.choice(len(texts), 5 * N_QUERIES)]
    contents = [
        [word for word in re.findall(r"[a-z]{3,}", each.lower()) if word not in STOP_WORDS] for each in sentences
    ]
    long = [str(sentence) for sentence, words in zip(sentences, contents, strict=True) if len(words) >= 8]
    return {
        "3 words": [" ".join(words[:3]) for words in contents if len(words) > 2][:N_QUERIES],
        "sentence": long[:N_QUERIES],
    }


def searching(queries):
    ours = plsakit.Index.load(OURS)
    methods = {}
    for backend in ("numpy", "numba"):
        theirs = bm25s.BM25.load(THEIRS, override_params={"backend": backend})

        def ask(texts, n_threads, theirs=theirs):
            return theirs.retrieve(
                their_words(texts, return_ids=False), k=TOP, show_progress=False, n_threads=n_threads
            )

        methods[f"bm25s, {backend}"] = lambda text, ask=ask: ask([text], 0), lambda texts, ask=ask: ask(texts, THREADS)
    for ranker in ("bm25", "hybrid"):
        methods[ranker] = (
            lambda text, ranker=ranker: ours.search(text, TOP, ranker=ranker),
            lambda texts, ranker=ranker: ours.run(texts, TOP, ranker=ranker, n_jobs=THREADS),
        )
    columns = [f"{kind}, {how}" for kind in queries for how in ("one by one", "batch")]
    print(f"\n| µs per query | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for name, (one, many) in methods.items():
        one("good film"), many(["good film"] * 100)  # compiles
        times = []
        for texts in queries.values():
            times += [seconds(lambda: [one(text) for text in texts]), seconds(lambda: many(texts))]  # noqa: B023
        print(f"| {name} | {' | '.join(f'{1e6 * each / N_QUERIES:,.0f}' for each in times)} |", flush=True)


def processes():
    print("\n| one query on IMDB, as a whole process | seconds |\n|---|---|")
    commands = {
        "plsakit search": ["-m", "plsakit", "search", OURS, "haunted house"],
        "bm25s, memory-mapped": ["-c", THEIR_PROCESS, THEIRS, "haunted house"],
    }
    for name, command in commands.items():
        taken = seconds(lambda: subprocess.run([sys.executable, *command], check=True, capture_output=True))  # noqa: B023
        print(f"| {name} | {taken:.2f} |", flush=True)


def indexing():
    texts = read(judged.load("scifact").documents).texts.to_list()
    plsakit.Index.build(texts[:600]), embedding.embed(texts[:2], THREADS)  # imports and loads
    sample = sorted(texts, key=len)[EMBEDDED_ONE_IN // 2 :: EMBEDDED_ONE_IN]
    times = {
        "plsakit, default index": seconds(lambda: plsakit.Index.build(texts, n_jobs=THREADS), 1),
        "bm25s": seconds(lambda: their_index(texts), 1),
        "all-MiniLM-L6-v2": seconds(lambda: embedding.embed(sample, THREADS), 1) * len(texts) / len(sample),
    }
    print("\n| indexing SciFact | seconds | times ours |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken:.1f} | {taken / times['plsakit, default index']:.1f} |")


def main():
    texts = corpora.texts("imdb")
    building(corpora.texts("20ng"), texts)
    searching(make_queries(texts))
    processes()
    indexing()

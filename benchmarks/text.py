"""From texts to a pruned table of counts, beside scikit-learn's CountVectorizer."""

import timeit

from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.corpora import DATA, texts
from plsakit.corpus.encoder import Encoder, TextOptions
from plsakit.corpus.readers import read


def best(job, repeat, number=1):
    return min(timeit.repeat(job, repeat=repeat, number=number)) / number


def compare(name, documents, repeat):
    vectorizer = CountVectorizer(stop_words="english", min_df=5, max_df=0.5)
    theirs = best(lambda: vectorizer.fit_transform(documents), repeat)
    ours = best(lambda: Encoder.learn(read(documents), TextOptions(), n_jobs=2), repeat)
    stemmed = best(lambda: Encoder.learn(read(documents), TextOptions(stem=True), n_jobs=2), repeat)
    size = sum(map(len, documents)) / 1e6
    print(f"| {name} | {size:.1f} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.1f}x | {stemmed:.3f} |", flush=True)
    return vectorizer


def main():
    Encoder.learn(read(["warm—café " * 100_000]), TextOptions())
    print("| corpus | MB | CountVectorizer, s | plsakit, s | ratio | with stems, s |\n|---|---|---|---|---|---|")
    compare("German news", read(DATA / "tables" / "10kgnad_test.csv").texts.to_list(), 3)
    for name, repeat in [("imdb", 1), ("20ng", 2), ("sotu", 2), ("short", 3), ("ap", 3)]:
        documents = texts(name)
        vectorizer = compare(name, documents, repeat)
    encoder, _ = Encoder.learn(read(documents), TextOptions())
    print("\n| one text, AP's vocabulary | CountVectorizer, µs | plsakit, µs |\n|---|---|---|")
    for name, text in [("a query", "soviet troops leave afghanistan"), ("a story", documents[0])]:
        jobs = (lambda text=text: vectorizer.transform([text]), lambda text=text: encoder.count_few([text]))
        print(f"| {name} |", *(f"{best(job, 3, 100) * 1e6:.0f} |" for job in jobs))

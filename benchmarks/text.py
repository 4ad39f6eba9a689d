"""From texts to a pruned table of counts, beside scikit-learn's CountVectorizer."""

import timeit

from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.corpora import DATA, texts
from plsakit.corpus.encoder import Encoder, TextOptions
from plsakit.corpus.readers import read


def best(job, repeat, number=1):
    return min(timeit.repeat(job, repeat=repeat, number=number)) / number


def compare(name, documents):
    size = sum(map(len, documents)) / 1e6
    vectorizer = CountVectorizer(stop_words="english", min_df=5, max_df=0.5)

    def learn(**options):
        return lambda: Encoder.learn(read(documents), TextOptions(**options), n_jobs=2)

    jobs = [lambda: vectorizer.fit_transform(documents), learn(), learn(language="en"), learn(stem=True)]
    rounds = [[best(job, 1) for job in jobs] for _ in range(1 if size > 20 else 3 if size > 3 else 7)]
    theirs, ours, told, stemmed = map(min, zip(*rounds, strict=True))
    ratios = " | ".join(f"{theirs / seconds:.1f}x" for seconds in (ours, told, stemmed))
    print(f"| {name} | {size:.2f} | {theirs:.3f} | {ours:.3f} | {ratios} |", flush=True)
    return vectorizer


def main():
    Encoder.learn(read(["warm—café酒店 " * 100_000]), TextOptions())
    print("| Corpus | MB | CountVectorizer, s | plsakit, s | Ratio | Told the language | With stems |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in ("imdb", "20ng", "sotu"):
        compare(name, texts(name))
    vectorizer = compare("ap", documents := texts("ap"))
    for name in ("tables/10kgnad_test.csv", "cran", "cacm", "med", "tables/all-data.csv", "tables/guardian_merkel.csv"):
        compare(name, read(DATA / name).texts.to_list())
    for n in (100, 20):
        compare(f"{n} of ap", documents[:n])
    encoder, _ = Encoder.learn(read(documents), TextOptions())
    print("\n| one text, AP's vocabulary | CountVectorizer, µs | plsakit, µs |\n|---|---|---|")
    for name, text in [("a query", "soviet troops leave afghanistan"), ("a story", documents[0])]:
        jobs = (lambda text=text: vectorizer.transform([text]), lambda text=text: encoder.count_few([text]))
        print(f"| {name} |", *(f"{best(job, 3, 100) * 1e6:.0f} |" for job in jobs))

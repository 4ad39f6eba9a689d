"""Coherence of 20 topics on 20 Newsgroups, beside gensim's."""

import re
import time

import numpy as np
from gensim.corpora import Dictionary
from gensim.matutils import corpus2csc
from gensim.models import CoherenceModel

from benchmarks.corpora import texts
from plsakit import PLSA, coherence
from plsakit.corpus.languages import stop_words
from plsakit.evaluation.ranks import top_words


def timed(job):
    started = time.perf_counter()
    return job(), time.perf_counter() - started


def main():
    stops = stop_words("en")
    tokens = [[word for word in re.findall(r"[a-z]{2,}", text.lower()) if word not in stops] for text in texts("20ng")]
    dictionary = Dictionary(tokens)
    dictionary.filter_extremes()
    bags = [dictionary.doc2bow(document) for document in tokens]
    counts = corpus2csc(bags, len(dictionary)).T
    top = top_words(PLSA(20, n_jobs=2).fit(counts).components_)
    words = [[dictionary[column] for column in topic] for topic in top]
    coherence(top, counts)

    def gensim(measure, **data):
        model = CoherenceModel(topics=words, dictionary=dictionary, coherence=measure, topn=10, processes=2, **data)
        return model.get_coherence_per_topic()

    # gensim miscounts a word that is repeated within a sliding window, which cannot happen in a window this long.
    whole = 1 + max(map(len, tokens))
    cases = {
        "UMass, from counts": (lambda: gensim("u_mass", corpus=bags), lambda: coherence(top, counts, "umass")),
        "NPMI, window of 10, from token lists": (
            lambda: gensim("c_npmi", texts=tokens, window_size=10),
            lambda: coherence(words, tokens, window=10),
        ),
        "NPMI, whole documents, from token lists": (
            lambda: gensim("c_npmi", texts=tokens, window_size=whole),
            lambda: coherence(words, tokens),
        ),
    }
    print("| measure | gensim, s | plsakit, s | ratio | median difference |\n|---|---|---|---|---|")
    for name, jobs in cases.items():
        (theirs, slow), (ours, fast) = map(timed, jobs)
        print(f"| {name} | {slow:.2f} | {fast:.3f} | {slow / fast:.0f}x | {np.median(np.abs(ours - theirs)):.1g} |")

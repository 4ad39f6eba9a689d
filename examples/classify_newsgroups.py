"""Classify 20 Newsgroups by topic mixtures, in a scikit-learn pipeline.

Give it a JSON Lines file with the fields text, group and split, or nothing to let scikit-learn download the posts.
"""

import sys

import numpy as np
import polars as pl
from sklearn.datasets import fetch_20newsgroups
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from plsakit import PLSA


def posts(split):
    if len(sys.argv) > 1:
        rows = pl.read_ndjson(sys.argv[1]).filter(split=split)
        return rows["text"].to_list(), rows["group"].to_list()
    fetched = fetch_20newsgroups(subset=split)
    return fetched.data, fetched.target


classifier = make_pipeline(
    CountVectorizer(stop_words="english", min_df=5, max_df=0.5),
    PLSA(n_components=100),
    FunctionTransformer(np.sqrt),  # small shares then count for more
    LogisticRegression(C=10, max_iter=1000),
)
classifier.fit(*posts("train"))
print(f"Accuracy on the test posts, from 100 topics: {classifier.score(*posts('test')):.1%}")
